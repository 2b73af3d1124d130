#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "extract/tree/live_graph.h"

namespace roe {

/// The rows that may be in the terms of some roots.
struct Reach {
  std::vector<LiveGraph::Row> rows;
  std::size_t steps = 0;  ///< About one for each row.
};

/// Gives the one row to take from a class that is no root, or nothing to take them all.
using OnlyRow = std::function<std::optional<LiveGraph::Row>(Word id)>;

/// Follows the committed rows down from the roots, through the tables' indexes of their results.
/// Gives nothing if that takes over `most_steps`.
std::optional<Reach> find_reach(EGraph& graph, std::span<const Value> roots, std::size_t most_steps,
                                const OnlyRow& only_row = {});

/// The steps after which it is better to read the whole graph in order.
std::size_t steps_worth_taking(const EGraph& graph);

/// The part that the roots reach; or all, if that is quicker and `is_exact` is false.
LiveGraph reached_part(EGraph& graph, std::span<const Value> roots, bool is_exact = false);

}  // namespace roe
