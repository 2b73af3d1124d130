#include "extract/dag/dag_problem.h"

#include <algorithm>

namespace roe::dag {
namespace {

void append_as_set(std::span<Class> items, Buffer<Class>& list) {
  std::ranges::sort(items);
  list.append(items.first(items.size() - std::ranges::unique(items).size()));
}

}  // namespace

void Problem::add_node(double cost, std::span<Class> children) {
  append_as_set(children, children_);
  first_children_.push_back(to_u32(children_.size()));
  owners_.push_back(class_count());
  costs_.push_back(cost);
}

void Problem::finish(std::span<Class> roots) {
  append_as_set(roots, roots_);
  users_ = Groups(class_count(), [this](const auto& add) {
    for (const Node node : nodes()) {
      for (const Class child : children(node)) {
        add(child, node);
      }
    }
  });
}

std::vector<Class> used_classes(const Problem& problem, const Selection& selection) {
  return post_order(problem.class_count(), problem.roots(),
                    [&](Class index) { return problem.children(selection[index]); });
}

std::vector<bool> nodes_in(const Problem& problem, const Selection& selection) {
  std::vector<bool> needed(problem.node_count());
  for (const Class index : used_classes(problem, selection)) {
    needed[selection[index]] = true;
  }
  return needed;
}

double cost_of(const Problem& problem, const Selection& selection) {
  double total = 0;
  for (const Class index : used_classes(problem, selection)) {
    total += problem.cost(selection[index]);
  }
  return total;
}

}  // namespace roe::dag
