#pragma once

#include <functional>
#include <span>
#include <vector>

#include "extract/tree/term_space.h"

namespace roe {

/// The cost of a term, from its top node and its children's costs: 0 or more, or `kLeftOut`.
using TotalCost =
    std::function<double(ExtractionGraph::NodeIndex node, std::span<const double> children)>;

struct CheapestByTotal {
  std::vector<TermSpace::Id> terms;  ///< By class; `kNone` for one that has no term.

  /// False if the function was seen not to be monotone, or if costs were still falling when the
  /// work reached its bound. Each term is finite and has its true cost in any case.
  bool is_optimal = true;
};

/// The cheapest terms by a function that never rises when a child's cost falls. Ties go to the
/// smaller term. If no term costs less than its children, each node is priced once.
CheapestByTotal cheapest_by_total(TermSpace& space, const TotalCost& total);

}  // namespace roe
