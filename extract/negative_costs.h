#pragma once

#include <string>

#include "egraph/egraph.h"

namespace roe {

/// Extraction ignores a negative `set-cost`, as egglog does. If a row has one, this gives a warning
/// that names the first such row and counts the others. Otherwise it gives "".
std::string negative_cost_warning(const EGraph& graph);

}  // namespace roe
