#pragma once

// Lower bounds, and the nodes that they rule out.
//
// Take any set of classes, a zone, and call a node of one of them an exit if none of its children
// is in the zone. A selection that uses the zone at all has no cycle, so it uses an exit.

#include <functional>
#include <span>
#include <vector>

#include "extract/dag/dag_problem.h"
#include "extract/dag/effort.h"

namespace roe::dag {

/// Every selection costs at least `value` plus the `surcharges` of its nodes.
struct DualBound {
  double value = 0;
  std::vector<double> surcharges;
};

/// Dual ascent: finds a zone around a root whose exits all cost something, moves the least of those
/// costs from the exits into the bound, and repeats until every root has a term that costs nothing.
/// It is true whenever it stops. `on_exits`, if given, is told each zone's exits.
DualBound ascend(const Problem& problem, Effort& effort,
                 const std::function<void(std::span<const Node>)>& on_exits = {});

/// By node, a cost that no selection with that node is below.
std::vector<double> bounds_by_node(const Problem& problem, const DualBound& bound);

}  // namespace roe::dag
