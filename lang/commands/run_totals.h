#pragma once

#include <vector>

#include "lang/commands/printed.h"
#include "rewrite/run/iteration_report.h"
#include "support/framed_file.h"

namespace roe {

/// Adds up the iterations of a whole program, by ruleset and by rule, for `print-stats`.
class RunTotals {
 public:
  void add(const IterationReport& report);

  /// Before a `pop` that leaves only the first `kept` rules. Those that matched are still listed.
  void retire_rules(const RuleBook& rules, std::size_t kept);

  printed::Statistics statistics(const RuleBook& rules) const;

  /// For checkpoints.
  void write(ByteWriter& out) const;
  void read(ByteReader& in, const RuleBook& rules);

 private:
  struct Tally {
    std::uint64_t matches = 0;
    double seconds = 0;
  };

  void list_rule(const Rule& rule, std::size_t id, printed::Statistics& statistics) const;

  printed::Statistics totals_;  // Its rules are the retired ones.
  std::vector<Tally> tallies_;  // By rule.
};

}  // namespace roe
