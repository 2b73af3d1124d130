#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// Schedules are run by recursion, so whoever builds one from input keeps it this shallow.
inline constexpr unsigned kMaxScheduleDepth = 200;

struct BackOffSettings {
  std::uint64_t match_limit = 1000;
  std::uint64_t ban_length = 5;
  /// No rule is applied while the graph has this many nodes.
  std::optional<std::uint64_t> node_limit = {};
};

enum class SchedulerId : std::uint64_t {};

struct Schedule {
  enum class Kind : std::uint8_t {
    Run,           ///< One iteration of `ruleset`, unless `until` holds.
    Loop,          ///< Runs `parts` in order, `passes` times or until nothing changes any more.
    LetScheduler,  ///< Starts a back-off scheduler, which lasts to the end of the enclosing pass.
    Command,       ///< Calls `command`. Its changes do not count as progress for a loop.
  };

  struct Until {
    Query query;
    std::string text;  ///< Of its facts.
  };

  static constexpr std::uint64_t kForever = ~std::uint64_t{0};

  Kind kind = Kind::Loop;
  RulesetId ruleset = kDefaultRuleset;
  std::optional<Until> until = {};
  std::optional<std::size_t> scheduler = {};  ///< An index into those in scope, outermost first.
  std::optional<SchedulerId> lasting_scheduler = {};  ///< Or one that outlives the schedule.
  std::uint64_t passes = 1;
  std::uint64_t idle_passes = 1;  ///< A loop ends after this many in a row have changed nothing.
  bool has_commands = false;      ///< It contains a `Command`, at any depth.
  std::vector<Schedule> parts = {};
  BackOffSettings back_off = {};
  /// May run actions and queries on the runner, and restore an engine with the same tables and
  /// rules.
  std::function<void()> command = {};

  static Schedule run(RulesetId ruleset) { return {.kind = Kind::Run, .ruleset = ruleset}; }
  static Schedule repeat(std::uint64_t passes, Schedule part) {
    Schedule loop{.passes = passes};
    loop.parts.push_back(std::move(part));
    return loop;
  }
};

}  // namespace roe
