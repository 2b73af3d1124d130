#pragma once

#include <functional>
#include <optional>
#include <span>

#include "extract/cost_model.h"
#include "extract/extraction.h"
#include "rewrite/run/law_keeper.h"

namespace roe {

/// Adds the groupings of sums that an extraction could gain from: cheaper parts that the run had no
/// room to carry in, balanced trees for a cost that does not add up, and shared parts for a DAG
/// cost. The extraction then prices real rows, as it always does.
///
/// It makes the roots canonical again. For a DAG cost, it returns the rows to start the search
/// from. If `poll` stops it, what has been added stays.
std::optional<InputRows> regroup_for_extraction(LawKeeper& laws, std::span<Value> roots,
                                                const CostModel& costs,
                                                const ExtractionOptions& options, const Poll& poll);

/// The first of those, by any weights; see `Carrying::Weight`.
void lighten_sums(LawKeeper& laws, const std::function<double(TableId, Word)>& weight,
                  const Poll& poll);

}  // namespace roe
