#pragma once

#include "egraph/laws/closure.h"

namespace roe {

/// Adds the rows of groupings, within one transaction. Each result has exactly the operands that
/// were asked for, and is in the class of any other sum of those.
class Grouping {
 public:
  Grouping(const LawWork& work, Closure& closure)
      : work_(work), closure_(closure), sums_(closure.sums()) {}

  /// The row over these two sums' classes. Together they must not be too large for a sum.
  SumId join(FamilyId family, SumId left, SumId right);

  /// Some grouping of a multiset that is not empty. A multiset's shape depends only on its ids, so
  /// one that differs from an earlier one in a few operands needs only a few rows for each.
  SumId build(FamilyId family, Operands operands);

  /// The sum that has these operands already, or `kNoSum`.
  SumId find(FamilyId family, Operands operands);

  /// Rows that were added or united, so far.
  std::size_t changes() const { return changes_; }

 private:
  SumId multiply(FamilyId family, SumId sum, std::int64_t count);
  SumId split(FamilyId family, Operands operands);

  const LawWork& work_;
  Closure& closure_;
  Sums& sums_;
  std::size_t changes_ = 0;
  std::vector<Word> key_;
  std::vector<Column> columns_;
};

}  // namespace roe
