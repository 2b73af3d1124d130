#include "extract/live_extraction.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/source.h"

namespace roe {
namespace {

Buffer<double> node_costs(const EGraph& graph, const LiveGraph& live, const CostModel& model) {
  if (!(model.base_value >= 0)) {
    throw Error(fmt::format("base values cost {}; a cost must be 0 or more", model.base_value));
  }
  const Buffer<std::uint64_t> declared = live.declared_costs();
  Buffer<double> costs;
  costs.resize(declared.size());
  for (ExtractionGraph::NodeIndex node = 0; node < costs.size(); ++node) {
    if (!live.is_row(node)) {
      costs[node] = declared[node] == 0 ? 0 : model.base_value;
      continue;
    }
    const LiveGraph::Row row = live.row_of(node);
    auto cost = static_cast<double>(declared[node]);
    if (index_of(row.table) < model.by_table.size()) {
      cost = model.by_table[index_of(row.table)].value_or(cost);
    }
    costs[node] = model.by_row ? model.by_row(row, cost) : cost;
    if (!(costs[node] >= 0)) {
      throw Error(fmt::format("a row of `{}` costs {}; a cost must be 0 or more",
                              abbreviate(graph.schema(row.table).name), costs[node]));
    }
  }
  return costs;
}

}  // namespace

LiveExtraction::LiveExtraction(const EGraph& graph, std::span<const Value> roots,
                               const CostModel& costs, const ExtractionOptions& options,
                               const Excerpt* excerpt)
    : live_(graph, roots, excerpt), roots_(roots.size()) {
  std::ranges::transform(roots, roots_.begin(), [this](Value root) { return live_.find(root); });
  result_ = extract(live_.terms(), node_costs(graph, live_, costs), roots_, options);
}

std::vector<LiveGraph::Row> LiveExtraction::rows() const {
  std::vector<LiveGraph::Row> rows;
  for (const ExtractionGraph::ClassIndex index : result_.order) {
    if (live_.is_row(result_.choices[index])) {
      rows.push_back(live_.row_of(result_.choices[index]));
    }
  }
  return rows;
}

LiveExtraction::Terms LiveExtraction::terms() const { return terms_of(live_, result_, roots_); }

LiveExtraction::Terms terms_of(const LiveGraph& live, const Extraction& result,
                               std::span<const ExtractionGraph::ClassIndex> roots) {
  LiveExtraction::Terms terms;
  auto ids = Buffer<TermDag::Id>::zeroed(live.terms().class_count());
  const auto ids_of = [&](std::span<const ExtractionGraph::ClassIndex> classes,
                          std::vector<TermDag::Id>& found) {
    found.resize(classes.size());
    std::ranges::transform(classes, found.begin(), [&](auto index) { return ids[index]; });
  };
  std::vector<TermDag::Id> children;
  for (const ExtractionGraph::ClassIndex index : result.order) {
    ids_of(live.terms().children(result.choices[index]), children);
    ids[index] = live.add_term(result.choices[index], children, terms.dag);
  }
  ids_of(roots, terms.roots);
  return terms;
}

}  // namespace roe
