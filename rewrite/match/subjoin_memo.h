#pragma once

#include "rewrite/match/subjoin_table.h"

namespace roe {

/// Remembers the costly parts of one search that would give nothing new a second time.
///
/// What lies below a plan's node depends only on the bound variables that later steps read. If it
/// had no match, it has none the next time that those have the same values. If it had matches, and
/// the bound outputs are the same too, it can only repeat them.
class SubjoinMemo {
 public:
  struct Outcome {
    std::uint64_t conflict;   ///< What the sub-join ended with; see `Cursor`.
    std::uint64_t work;       ///< The rows that it looked at.
    std::uint64_t recording;  ///< See `SubjoinAnswers::recording`.
  };

  void clear();

  /// Returns false if it is not worth keeping.
  bool record(const Plan& plan, const PlanNode& node, const Word* bindings, const Outcome& outcome);

  /// The outcome of an equal sub-join, or null. During a recording, which needs all its matches,
  /// one that had matches counts only if it is from that recording.
  const Outcome* recall(const PlanNode& node, const Word* bindings, std::uint64_t recording);

 private:
  SubjoinTable<Outcome> failures_{false};
  SubjoinTable<Outcome> successes_{true};
};

}  // namespace roe
