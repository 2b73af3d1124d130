#pragma once

#include <span>
#include <unordered_map>

#include "rewrite/engine.h"
#include "rewrite/matcher.h"
#include "rewrite/schedule.h"

namespace roe {

/// Holds back the rules that match too much, for a time that doubles with each ban.
class BackOff {
 public:
  struct RuleState {
    RuleProgress progress;
    MatchList waiting;
    bool held_back = false;  ///< In the step before; it then does not search.
    std::uint64_t steps = 0;
    std::uint64_t bans = 0;
    std::uint64_t banned_until = 0;
  };

  explicit BackOff(BackOffSettings settings) : settings_(settings) {}

  RuleState& state(RuleId rule) { return states_[rule]; }

  /// Counts a step of the rule, and says whether its waiting matches are to be applied in it.
  bool admit(RuleState& state) const;

  /// Shortens the bans on `rules` by the shortest one. Returns false if there is none.
  bool shorten_bans(std::span<const RuleId> rules);

 private:
  BackOffSettings settings_;
  std::unordered_map<RuleId, RuleState> states_;
};

}  // namespace roe
