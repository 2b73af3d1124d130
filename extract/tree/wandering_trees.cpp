#include "extract/tree/wandering_trees.h"

#include <array>

#include "extract/dag/dag_problem.h"
#include "extract/tree/tree_extractor.h"
#include "support/hash.h"

namespace roe {
namespace {

// What a node adds to its tree's place among those of equal cost.
constexpr std::uint64_t kForEachLeafSpanned = 64;
constexpr std::uint64_t kForAChildOutOfOrder = 48;
constexpr std::uint64_t kMostByChance = 16;

bool has_class_arguments(const EGraph& graph, TableId table) {
  const Schema& schema = graph.schema(table);
  return std::any_of(schema.columns.begin(), schema.columns.end() - 1,
                     [&](SortId sort) { return graph.values().holds_classes(sort); });
}

}  // namespace

WanderingTrees::WanderingTrees(const LiveGraph& live, std::span<const double> costs,
                               std::uint32_t seed, std::span<const Role> roles)
    : live_(live),
      graph_(live.terms()),
      roles_(roles),
      costs_(costs),
      seed_(seed),
      classes_(graph_.class_count()),
      parents_(graph_.nodes_by_child()),
      search_(graph_) {
  const std::vector<bool> is_input = live.nodes_among(live.source().input_rows());
  std::uint32_t leaves = 0;
  for (NodeIndex node = 0; live.is_row(node); ++node) {
    if (is_input[node] && !has_class_arguments(live.source(), live.row_of(node).table)) {
      Best& leaf = classes_[graph_.owner(node)];
      leaf.first_leaf = leaf.last_leaf = ++leaves;
    }
  }
  std::ranges::for_each(search_.ready(), [this](NodeIndex node) { offer(node); });
}

bool WanderingTrees::solve(ClassIndex root) {
  while (!search_.is_settled(root) && search_.settle_next(parents_)) {
    std::ranges::for_each(search_.ready(), [this](NodeIndex node) { offer(node); });
  }
  return search_.is_settled(root);
}

// Any other operator weighs more than a product, so it is not used to hide one.
double WanderingTrees::polynomial_weight(NodeIndex node) const {
  double sum = 0;
  double product = 1;
  for (const ClassIndex child : graph_.children(node)) {
    sum = add_costs(sum, weight(child));
    product = add_costs(product * std::max(1.0, weight(child)), 0);
  }
  if (!live_.is_row(node)) {
    return sum;
  }
  const TableId table = live_.row_of(node).table;
  switch (index_of(table) < roles_.size() ? roles_[index_of(table)] : Role::None) {
    case Role::Adds:
      // A difference weighs more than a sum with a negated operand.
      return add_costs(
          sum, live_.source().schema(table).law ? 1 : weight(graph_.children(node).back()) + 1.5);
    case Role::Multiplies:
      return product;
    default:
      return sum == 0 ? 2 : add_costs(2 * product, 0.25);
  }
}

void WanderingTrees::offer(NodeIndex node) {
  if (search_.is_settled(graph_.owner(node)) || costs_[node] == kLeftOut) {
    return;
  }
  Best offered{.cost = costs_[node], .node = node};
  std::uint64_t tie = hash_words(std::array{seed_, node}) % kMostByChance;
  for (const ClassIndex child : graph_.children(node)) {
    const Best& part = classes_[child];
    const bool is_out_of_order = part.last_leaf != 0 && part.last_leaf < offered.last_leaf;
    offered.cost = add_costs(offered.cost, part.cost);
    tie += part.level.tie + (is_out_of_order ? kForAChildOutOfOrder : 0);
    offered.first_leaf = std::min(offered.first_leaf, part.first_leaf);
    offered.last_leaf = std::max(offered.last_leaf, part.last_leaf);
  }
  Best& best = classes_[graph_.owner(node)];
  if (offered.last_leaf != 0) {
    tie += kForEachLeafSpanned * (offered.last_leaf - offered.first_leaf);
  } else {
    offered.first_leaf = best.first_leaf;
    offered.last_leaf = best.last_leaf;
  }
  offered.level.cost = roles_.empty() ? offered.cost : polynomial_weight(node);
  offered.level.tie = to_u32(std::min<std::uint64_t>(tie, ~0U));
  if (offered.level < best.level) {
    best = offered;
    search_.offer(graph_.owner(node), best.level);
  }
}

std::vector<ExtractionGraph::ClassIndex> WanderingTrees::classes_of(
    std::span<const ClassIndex> roots) const {
  return dag::post_order(graph_.class_count(), roots,
                         [this](ClassIndex index) { return graph_.children(choice(index)); });
}

}  // namespace roe
