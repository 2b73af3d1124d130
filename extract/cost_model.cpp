#include "extract/cost_model.h"

#include <fmt/core.h>

#include "support/source.h"

namespace roe {

double checked_cost(const LiveGraph& live, LiveGraph::NodeIndex node, double cost) {
  if (cost >= 0) {
    return cost;
  }
  const EGraph& graph = live.source();
  throw Error(fmt::format(
      "a {} of `{}` costs {}; a cost must be 0 or more", live.is_row(node) ? "row" : "value",
      abbreviate(live.is_row(node) ? graph.schema(live.row_of(node).table).name
                                   : graph.values().sort(live.value_of(node).sort).name),
      cost));
}

Buffer<double> CostModel::node_costs(const LiveGraph& live) const {
  if (!(base_value >= 0)) {
    throw Error(fmt::format("base values cost {}; a cost must be 0 or more", base_value));
  }
  const Buffer<std::uint64_t> declared = live.declared_costs();
  Buffer<double> costs;
  costs.resize(declared.size());
  for (ExtractionGraph::NodeIndex node = 0; node < costs.size(); ++node) {
    if (!live.is_row(node)) {
      costs[node] = declared[node] == 0 ? 0 : base_value;
      continue;
    }
    const LiveGraph::Row row = live.row_of(node);
    auto cost = static_cast<double>(declared[node]);
    if (index_of(row.table) < by_table.size()) {
      cost = by_table[index_of(row.table)].value_or(cost);
    }
    costs[node] = checked_cost(live, node, by_row ? by_row(row, cost) : cost);
  }
  return costs;
}

void CostModel::require_sums() const {
  if (total) {
    throw Error(
        "a total cost chooses one best tree; variants, top terms, samples, `keep-best` and DAG "
        "extraction need costs that add up");
  }
}

}  // namespace roe
