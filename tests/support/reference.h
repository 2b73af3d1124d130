#pragma once

// Small, slow and plainly right. Every fast path is compared with these.

#include <map>
#include <set>
#include <vector>

#include "rewrite/rule/query.h"

namespace roe::test {

/// Congruence closure by comparing every pair of terms until nothing changes.
class ReferenceEGraph {
 public:
  using Term = std::size_t;

  Term add(std::uint32_t op, std::vector<Term> children);
  void unite(Term a, Term b);
  bool equal(Term a, Term b) const { return classes_[a] == classes_[b]; }

  /// How many distinct rows the op has.
  std::size_t row_count(std::uint32_t op) const;

 private:
  std::vector<std::size_t> key_of(Term term) const;
  void relabel(std::size_t from, std::size_t to);
  void close();

  std::vector<std::pair<std::uint32_t, std::vector<Term>>> terms_;
  std::vector<std::size_t> classes_;
};

/// Each match's outputs, as often as it is found.
using MatchSet = std::multiset<std::vector<Word>>;

/// Tries every row for every atom. Keeps the matches that use a row stamped after `since`.
MatchSet reference_matches(EGraph& graph, const Query& query, Epoch since);

}  // namespace roe::test
