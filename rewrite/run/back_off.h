#pragma once

#include <span>
#include <unordered_map>

#include "rewrite/run/rule_scheduler.h"
#include "rewrite/run/schedule.h"

namespace roe {

/// Holds back the rules that match too much, for a time that doubles with each ban.
class BackOff : public RuleScheduler {
 public:
  explicit BackOff(BackOffSettings settings) : settings_(settings) {}

  std::size_t admit(RuleId rule, RuleState& state) override;

  /// Shortens the bans on `rules` by the shortest one. Returns false if there is none.
  bool goes_on(std::span<const RuleId> rules) override;

 private:
  struct Record {
    std::uint64_t steps = 0;
    std::uint64_t bans = 0;
    std::uint64_t banned_until = 0;
  };

  BackOffSettings settings_;
  std::unordered_map<RuleId, Record> records_;
};

}  // namespace roe
