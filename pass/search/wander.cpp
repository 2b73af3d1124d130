#include "pass/search/wander.h"

#include <cmath>

#include "extract/tree/reach.h"
#include "lang/api/limits.h"
#include "lang/output/regrouping.h"

namespace roe::search {
namespace {

// The weights of a product's operands multiply, so their logarithms add up.
void lighten(detail::Session& session, const CostModel& model, std::span<const Role> roles) {
  const EGraph& graph = session.store();
  const LiveGraph live(graph, {});
  const Buffer<double> costs = model.node_costs(live);
  WanderingTrees trees(live, costs, 0, roles);
  const auto weight = [&](TableId table, Word id) {
    const LiveGraph::ClassIndex index = live.find_class(id);
    if (index == ExtractionGraph::kNone || !trees.solve(index)) {
      return kLeftOut;
    }
    if (roles.empty()) {
      return trees.cost(index) + static_cast<double>(graph.schema(table).cost);
    }
    const bool adds = index_of(table) < roles.size() && roles[index_of(table)] == Role::Adds;
    return adds ? trees.weight(index) + 1 : std::log2(trees.weight(index));
  };
  lighten_sums(session.runner().laws(), weight, {});
}

}  // namespace

std::vector<std::optional<PricedTerm>> wander(const Graph& graph, std::span<const Term> roots,
                                              const Options& options, std::uint32_t seed,
                                              std::span<const Role> roles) {
  detail::Session& session = detail::Access::session(graph.rules());
  const CostModel model =
      options.total_cost ? CostModel() : pricing_of(session, graph, options, nullptr).costs;
  const auto busy = session.doing(detail::Session::Activity::Busy);
  // A callback is asked only about rows that the roots reach, so it has no say in this.
  if (session.runner().laws().is_abridged()) {
    passing_failures([&] { lighten(session, {}, roles); });
  }
  std::vector<Value> values(roots.size());
  std::ranges::transform(roots, values.begin(), [&](const Term& root) {
    return session.interpreter().printer().redirect(session.find(root));
  });
  const LiveGraph live = model.has_callback() ? reached_part(session.store(), values, true)
                                              : LiveGraph(session.store(), values);
  const Buffer<double> costs = passing_failures([&] { return model.node_costs(live); });
  WanderingTrees trees(live, costs, seed, roles);

  std::vector<LiveGraph::ClassIndex> solved;
  for (const Value value : values) {
    if (trees.solve(live.find(value))) {
      solved.push_back(live.find(value));
    }
  }
  std::vector<Term> terms(live.terms().class_count());
  for (const LiveGraph::ClassIndex index : trees.classes_of(solved)) {
    const auto children = live.terms().children(trees.choice(index));
    std::vector<Term> arguments(children.size());
    std::ranges::transform(children, arguments.begin(), [&](auto child) { return terms[child]; });
    terms[index] = session.handles().term_of(live, trees.choice(index), std::move(arguments));
  }
  std::vector<std::optional<PricedTerm>> chosen(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const LiveGraph::ClassIndex index = live.find(values[i]); trees.solve(index)) {
      chosen[i] = {terms[index], trees.cost(index), trees.weight(index)};
    }
  }
  return chosen;
}

}  // namespace roe::search
