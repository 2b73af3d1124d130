#include "extract/tree/term_space.h"

namespace roe {

TermSpace::TermSpace(const ExtractionGraph& graph, std::span<const double> costs, WorkMeter* meter)
    : graph_(graph),
      node_costs_(costs),
      meter_(meter),
      trees_(graph, costs),
      best_(graph.class_count(), kNone) {}

TermSpace::Id TermSpace::add(NodeIndex node, std::span<const Id> children, double cost) {
  constexpr std::size_t kWorkOfATerm = 32;
  if (meter_ != nullptr) {
    meter_->charge(kWorkOfATerm + children.size());
  }
  for (const Id child : children) {
    terms_.add_child(child);
  }
  costs_.push_back(cost);
  return terms_.add_node(node, 0);
}

std::vector<TermSpace::Id> TermSpace::subterms(std::span<const Id> roots) const {
  std::vector<bool> is_needed(size());
  for (const Id root : roots) {
    is_needed[root] = true;
  }
  std::vector<Id> needed;
  for (Id term = to_u32(size()); term-- != 0;) {
    if (is_needed[term]) {
      std::ranges::for_each(children(needed.emplace_back(term)),
                            [&](Id child) { is_needed[child] = true; });
    }
  }
  std::ranges::reverse(needed);
  return needed;
}

TermSpace::Id TermSpace::best(ClassIndex index) {
  if (trees_.solve(index)) {
    trees_.build_term(
        index, [this](ClassIndex part) { return best_[part] != kNone; },
        [this](ClassIndex part) { best_[part] = add_over_best(trees_.choice(part)); });
  }
  return best_[index];
}

std::vector<TermSpace::NodeIndex> TermSpace::nodes(ClassIndex index, std::size_t most) {
  if (!nodes_by_class_) {
    nodes_by_class_ = graph_.nodes_by_class();
  }
  return trees_.best_first((*nodes_by_class_)[index], most);
}

double TermSpace::least_cost(NodeIndex node) const {
  double cost = node_costs_[node];
  for (const ClassIndex child : graph_.children(node)) {
    cost = add_costs(cost, trees_.cost(child));
  }
  return cost;
}

TermSpace::Id TermSpace::with_best_children(NodeIndex node) {
  for (const ClassIndex child : graph_.children(node)) {
    best(child);
  }
  return add_over_best(node);
}

TermSpace::Id TermSpace::add_over_best(NodeIndex node) {
  for (const ClassIndex child : graph_.children(node)) {
    terms_.add_child(best_[child]);
  }
  costs_.push_back(least_cost(node));
  return terms_.add_node(node, 0);
}

}  // namespace roe
