#pragma once

#include <cstdint>
#include <vector>

#include "extract/tree/term_space.h"

namespace roe {

/// Random terms of a class that cost at most `cost_limit`, with repeats; none if its best costs
/// more. From the root down, each class takes with equal chance any node that the limit still
/// allows. The result depends on the seed, and not on the machine or the graph's numbering.
std::vector<TermSpace::Id> sample_terms(TermSpace& space, ExtractionGraph::ClassIndex root,
                                        std::size_t count, std::uint64_t seed, double cost_limit);

}  // namespace roe
