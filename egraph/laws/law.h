#pragma once

// The laws folder keeps an e-graph closed under commutativity and associativity without listing
// every order and grouping. Rows stay binary, and all else in roe reads them as it reads any row.
//
//   sums      trees of rows, each known by the multiset of its operands
//   closure   adds each row's other order, and unites the classes that have equal sums
//   grouping  adds the rows of a grouping that something needs
//   carrying  takes what is known of a few operands into the longer sums that hold them
//
// The code says "sum" for any constructor that has both laws.

#include <cstdint>
#include <vector>

#include "egraph/values/word.h"

namespace roe {

/// A constructor's two operands commute. Its other arguments are attributes.
struct Law {
  std::uint32_t first = 0;  ///< The columns of the operands.
  std::uint32_t second = 0;
  bool is_associative = false;
  bool is_declared = false;  ///< Otherwise it was taken from rules, and goes when they do.
  /// Some rule makes or looks for a node that holds its own class, so such nodes are not subsumed.
  bool keeps_cycles = false;

  bool operator==(const Law&) const = default;

  bool is_operand(std::size_t column) const { return column == first || column == second; }

  std::vector<Word> swapped(Key key) const {
    std::vector<Word> other(key.begin(), key.end());
    std::swap(other[first], other[second]);
    return other;
  }
};

}  // namespace roe
