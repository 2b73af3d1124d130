#pragma once

#include <span>
#include <vector>

#include "extract/live_extraction.h"

namespace roe {

/// For each root, up to `most` terms that start with different rows of its class, lowest DAG cost
/// first. Each is alone in its `Terms`, and does not hold that class again. The rows that are tried
/// are the one that `options` chooses for the class, and those of least tree cost.
std::vector<std::vector<LiveExtraction::Terms>> dag_variants(EGraph& graph,
                                                             std::span<const Value> roots,
                                                             std::size_t most,
                                                             const CostModel& costs,
                                                             const ExtractionOptions& options);

}  // namespace roe
