#pragma once

// The small folder searches tables of a few hundred rows, on which planning and hash indexes would
// cost more than the search itself.

#include <cstdint>
#include <vector>

#include "rewrite/rule/query.h"

namespace roe {

/// A query's items in one fixed order, from the root of its pattern downwards.
///
/// A partial match has a "slot" for each item so far, with the number of the row or of the result
/// that the item took. Slot 0 stands for the givens, as if they were a table's one row.
struct SmallQuery {
  static constexpr std::size_t kSlots = 7;

  /// Where a variable is bound.
  struct Source {
    std::uint32_t slot;
    std::uint32_t column;
  };

  struct Step {
    enum class Kind : std::uint8_t {
      Scan,     ///< Goes through an atom's rows.
      Probe,    ///< Goes through those that hold `value` in `column`.
      Compute,  ///< Evaluates a computation.
      Check,    ///< Compares `column` of the newest slot with `value`.
    };

    Kind kind;
    std::uint32_t item = 0;
    std::uint32_t column = 0;
    Source value = {};
    bool is_last_atom = false;
  };

  /// Whether it has few enough items, and calls only what may be called again on old rows.
  static bool suits(const Query& query);

  /// The query must suit, and outlive this.
  explicit SmallQuery(const Query& of);

  const Query& query;
  std::vector<Step> steps;
  std::vector<Source> sources;  ///< By variable.
};

}  // namespace roe
