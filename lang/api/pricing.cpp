#include "lang/api/pricing.h"

namespace roe {

TermPrinter::Pricing pricing_of(detail::Session& session, const Graph& graph,
                                const Options& options, const std::atomic<bool>* cancel) {
  if (options.cost && options.total_cost) {
    throw Error("the options have both a `cost` and a `total_cost`; give one");
  }
  CostModel costs{.base_value = options.cost || options.total_cost ? 0.0 : 1.0};
  if (options.cost) {
    costs.by_row = [&](LiveGraph::Row row, double /*declared*/) {
      const Term node = session.handles().node_of(row.table, row.row);
      return call_embedder([&] { return options.cost(graph, node); });
    };
  }
  if (options.total_cost) {
    costs.total = [&](const LiveGraph& live, LiveGraph::NodeIndex node, double /*own*/,
                      std::span<const double> children) {
      if (!live.is_row(node) &&
          !live.source().values().sort(live.value_of(node).sort).is_container()) {
        return 0.0;
      }
      const Term term = live.is_row(node) ? session.handles().node_of(live.row_of(node).table,
                                                                      live.row_of(node).row)
                                          : session.handles().term_of(live.value_of(node));
      // A function value has its name as a first argument.
      std::vector<double> arguments(term.args().size() - children.size());
      arguments.insert(arguments.end(), children.begin(), children.end());
      return call_embedder([&] { return options.total_cost(graph, term, arguments); });
    };
  }
  return {std::move(costs),
          {.method = options.extraction,
           .time_limit = options.extraction_time_limit.count(),
           .cancel = cancel,
           .only_bottom_up = session.stands_for_egglog()}};
}

}  // namespace roe
