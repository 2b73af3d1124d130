#pragma once

#include <map>

#include "lang/diagnose/probe.h"

namespace roe {

/// Follows one run, to tell afterwards which rules kept each other going.
class Feeding {
 public:
  /// After each iteration, with its detailed report.
  void add(const IterationReport& report, Epoch epoch);

  /// The cycles in which each rule makes what the next one matches. The first adds the most rows.
  std::vector<std::vector<RuleId>> cycles(const Probe& probe) const;

 private:
  struct Firing {
    RuleId rule;
    std::size_t iteration;
    std::size_t rows;
    Word first_class;
    Word end_class;
  };
  using RowsByRule = std::map<RuleId, std::size_t>;

  std::optional<RuleId> maker_of(Word a_class) const;
  std::optional<RuleId> feeder_of(const Probe& probe, RuleId rule, const RowsByRule& active,
                                  Epoch since) const;

  std::vector<Firing> firings_;  // Those that added rows, in the order of their classes.
  std::vector<Epoch> epochs_;    // After each iteration.
};

}  // namespace roe
