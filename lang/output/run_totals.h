#pragma once

#include <map>
#include <vector>

#include "lang/diagnose/why_not.h"
#include "roe/lang/printed.h"
#include "support/framed_file.h"

namespace roe {

/// The most matches that are counted for each rule, to tell what its conditions refuse.
inline constexpr std::size_t kMostRefusedCounted = 100'000;

/// Adds up the iterations of a whole program, by ruleset and by rule, for `print-stats` and
/// `why-not`.
class RunTotals {
 public:
  void add(const IterationReport& report, const RuleBook& rules);

  /// Before a `pop` that leaves only the first `kept` rules. Those that matched are still listed,
  /// once for each name.
  void retire_rules(const RuleBook& rules, std::size_t kept);

  /// It searches the graph for what the rules' conditions refuse.
  printed::Statistics statistics(const Probe& probe, const Journal& journal) const;

  RuleActivity activity_of(const Engine& engine, RuleId id) const;

  std::uint64_t matches_of(RuleId id) const {
    return index_of(id) < tallies_.size() ? tallies_[index_of(id)].matches : 0;
  }

  /// For checkpoints.
  void write(ByteWriter& out) const;
  void read(ByteReader& in, const RuleBook& rules);

 private:
  struct Tally {
    std::uint64_t matches = 0;
    double seconds = 0;
  };

  struct Visits {
    std::uint64_t searches = 0;
    std::uint64_t is_held_back = 0;
  };

  printed::Statistics::Rule listed_rule(const Rule& rule, std::size_t id) const;

  printed::Statistics totals_;                  // Its rules are the retired ones.
  std::map<std::string, std::size_t> retired_;  // Their positions, by name.
  std::vector<Tally> tallies_;                  // By rule.
  std::vector<Visits> visits_;                  // By rule.
  std::vector<std::uint64_t>
      rules_when_run_;  // By ruleset: how many rules there were when it last ran.
};

}  // namespace roe
