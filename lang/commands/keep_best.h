#pragma once

#include <set>

#include "egraph/egraph.h"
#include "extract/cost_model.h"
#include "extract/extraction.h"

namespace roe {

/// Leaves only the rows of `tables`, and the best terms of their values and of those of `globals`.
/// Every row that stays is new to every rule, and other named globals lose their values. Throws
/// `Error`, and changes nothing, if one of the values has no term.
void keep_best_terms(EGraph& graph, const std::set<TableId>& tables,
                     const std::set<GlobalId>& globals, const CostModel& costs,
                     const ExtractionOptions& options, Workers& workers);

}  // namespace roe
