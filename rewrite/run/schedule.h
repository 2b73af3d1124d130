#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// Schedules are run by recursion, so whoever builds one from input keeps it this shallow.
inline constexpr unsigned kMaxScheduleDepth = 200;

struct BackOffSettings {
  std::uint64_t match_limit = 1000;
  std::uint64_t ban_length = 5;
};

struct Schedule {
  enum class Kind : std::uint8_t {
    Run,           ///< One iteration of `ruleset`, unless `until` holds.
    Loop,          ///< Runs `parts` in order, `passes` times or until a pass changes nothing.
    LetScheduler,  ///< Starts a back-off scheduler, which lasts to the end of the enclosing pass.
  };

  static constexpr std::uint64_t kForever = ~std::uint64_t{0};

  Kind kind = Kind::Loop;
  RulesetId ruleset = kDefaultRuleset;
  std::optional<Query> until = {};
  std::optional<std::size_t> scheduler = {};  ///< Counted among those in scope, outermost first.
  std::uint64_t passes = 1;
  std::vector<Schedule> parts = {};
  BackOffSettings back_off = {};

  static Schedule run(RulesetId ruleset) { return {.kind = Kind::Run, .ruleset = ruleset}; }
  static Schedule repeat(std::uint64_t passes, Schedule part) {
    Schedule loop{.passes = passes};
    loop.parts.push_back(std::move(part));
    return loop;
  }
};

}  // namespace roe
