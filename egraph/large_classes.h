#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "egraph/container_forwarding.h"
#include "egraph/table/union_find.h"

namespace roe {

/// Lets a class that many rows hold keep its id when it is united with an older, smaller one, so
/// that the smaller one's rows are rewritten. Without this, a chain of unions from the youngest
/// class to the oldest takes quadratic time.
///
/// A class's size is taken to be the rows that have been rewritten to hold it. So a row moves once
/// uncounted, and after that only to a class that is at least as large.
class LargeClasses {
 public:
  /// A round that displaces more classes than this is not looked into.
  static constexpr std::size_t kMostDisplaced = 1024;
  /// Fewer rows that move to a class together are not counted.
  static constexpr std::size_t kLeastCounted = 32;
  /// A smaller class never passes over an older one.
  static constexpr std::size_t kLeastRows = 256;

  bool may_lead() const { return may_lead_; }
  void let_lead(bool may) { may_lead_ = may; }

  void count_rows(Word leader, std::size_t rows) { rows_[leader] += rows; }

  /// Reverses each of a transaction's latest unions that displaced the larger class. The outcome
  /// does not depend on their order.
  void reverse_unions(UnionFind& classes, std::span<Displaced> latest);

  /// The older ids that have given way. The oldest id of every class is its leader or one of them.
  std::vector<Displaced>& passed_over() { return passed_over_; }
  const std::vector<Displaced>& passed_over() const { return passed_over_; }

 private:
  std::size_t rows_of(Word id) const;

  bool may_lead_ = false;
  std::unordered_map<Word, std::size_t> rows_;
  std::vector<Displaced> passed_over_;
};

}  // namespace roe
