#pragma once

#include <map>
#include <vector>

#include "rewrite/run/iteration_report.h"
#include "roe/lang/printed.h"
#include "support/framed_file.h"

namespace roe {

/// Adds up the iterations of a whole program, by ruleset and by rule, for `print-stats`.
class RunTotals {
 public:
  void add(const IterationReport& report);

  /// Before a `pop` that leaves only the first `kept` rules. Those that matched are still listed,
  /// once for each name.
  void retire_rules(const RuleBook& rules, std::size_t kept);

  printed::Statistics statistics(const RuleBook& rules) const;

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

  printed::Statistics::Rule listed_rule(const Rule& rule, std::size_t id) const;

  printed::Statistics totals_;                  // Its rules are the retired ones.
  std::map<std::string, std::size_t> retired_;  // Their positions, by name.
  std::vector<Tally> tallies_;                  // By rule.
};

}  // namespace roe
