#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "extract/tree/wandering_trees.h"
#include "roe/lang/graph.h"

namespace roe::search {

struct PricedTerm {
  Term term;
  double cost;
  double weight = cost;  ///< See `WanderingTrees`.
};

/// For each root a tree that `WanderingTrees` chooses, if it has any. A `total_cost` does not add
/// up, so the declared costs stand in for it.
std::vector<std::optional<PricedTerm>> wander(const Graph& graph, std::span<const Term> roots,
                                              const Options& options, std::uint32_t seed,
                                              std::span<const Role> roles);

}  // namespace roe::search
