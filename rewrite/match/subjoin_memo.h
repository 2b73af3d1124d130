#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "rewrite/match/plan.h"

namespace roe {

/// Remembers the costly parts of one search, so that none is done twice.
///
/// What lies below a plan's node depends only on the bound variables that later steps read. If it
/// had no match, it has none the next time that those have the same values. If it had matches, and
/// the bound outputs are the same too, it can only repeat them.
class SubjoinMemo {
 public:
  bool is_empty() const { return nodes_.empty(); }
  void clear();

  /// `conflict` is what the sub-join ended with; see `Cursor`. `work` is the rows that it looked
  /// at.
  void record(const Plan& plan, const PlanNode& node, const Word* bindings, std::uint64_t conflict,
              std::uint64_t work);

  /// The conflict of an equal sub-join that was recorded.
  std::optional<std::uint64_t> recall(const PlanNode& node, const Word* bindings);

  std::uint64_t work_saved() const { return work_saved_; }

  /// Changes whenever an outcome is kept or recalled.
  std::uint32_t uses() const { return uses_; }

 private:
  struct Outcome {
    std::uint64_t conflict;
    std::uint64_t work;
  };

  struct Outcomes {
    std::vector<Var> key;
    bool key_can_repeat = false;
    std::uint64_t lookups_left = 0;  // Earned by work, so that looking costs a small part of it.
    std::unordered_map<std::vector<Word>, Outcome, WordsHash> by_values = {};
  };

  // By node: of the sub-joins that had no match, and of those that had.
  std::vector<std::array<std::unique_ptr<Outcomes>, 2>> nodes_;
  std::size_t count_ = 0;
  std::uint64_t work_saved_ = 0;
  std::uint32_t uses_ = 0;
  std::vector<Word> values_;
};

}  // namespace roe
