#pragma once

// Passes that settle classes from the leaves up, cheapest first, and so never choose a cycle.

#include <span>
#include <vector>

#include "extract/dag/dag_problem.h"
#include "extract/dag/effort.h"

namespace roe::dag {

/// By class. A class that has no term under the given costs has `kNone` and an infinite cost.
struct Terms {
  Selection selection;
  std::vector<double> costs;
};

/// What one of these passes is charged, in the steps of an `Effort`.
inline std::uint64_t pass_steps(const Problem& problem) {
  return 2 * problem.size() + 8 * std::uint64_t{problem.class_count()};
}

/// The least tree cost of each class, under other node costs. An infinite one leaves its node out.
Terms cheapest_trees(const Problem& problem, std::span<const double> node_costs);

/// The same, where a term costs only as much as the dearest path from its top to a leaf. No DAG
/// costs less than that.
Terms cheapest_paths(const Problem& problem, std::span<const double> node_costs);

/// Judges each node by the DAG cost of its own term, given the choices below it. Counting that
/// takes a walk, so once the effort is used up, children are taken to share nothing.
Terms cheapest_dags(const Problem& problem, std::span<const double> node_costs, Effort& effort);

}  // namespace roe::dag
