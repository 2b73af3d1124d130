#include "extract/live_extraction.h"

#include <algorithm>

namespace roe {

LiveExtraction::LiveExtraction(LiveGraph live, std::span<const Value> roots, const CostModel& costs,
                               const ExtractionOptions& options,
                               const std::optional<InputRows>& start)
    : live_(std::move(live)), roots_(roots.size()) {
  costs.require_sums();
  std::ranges::transform(roots, roots_.begin(), [this](Value root) { return live_.find(root); });
  result_ = extract(live_.terms(), costs.node_costs(live_), roots_, options, [&] {
    return live_.nodes_among(start ? *start : live_.source().input_rows());
  });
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
