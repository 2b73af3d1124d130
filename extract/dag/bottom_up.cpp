#include "extract/dag/bottom_up.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "extract/tree/tree_extractor.h"

namespace roe::dag {
namespace {

// `judge(node, below, terms)` prices an e-node whose children are settled. `below` is their costs,
// folded with `combine`. The price must be at least the cost of each child.
template <class Combine, class Judge>
Terms settle_upwards(const Problem& problem, const Combine& combine, const Judge& judge) {
  Terms terms{Selection(problem.class_count(), kNone),
              std::vector(problem.class_count(), std::numeric_limits<double>::infinity())};
  auto below = Buffer<double>::zeroed(problem.node_count());
  CheapestFirst<double> search(problem);
  for (bool more = true; more; more = search.settle_next(problem.users())) {
    for (const Class index : search.settled()) {
      for (const Node user : problem.users(index)) {
        below[user] = combine(below[user], terms.costs[index]);
      }
    }
    for (const Node node : search.ready()) {
      const Class owner = problem.owner(node);
      if (search.is_settled(owner)) {
        continue;
      }
      if (const double cost = judge(node, below[node], terms); cost < terms.costs[owner]) {
        terms.costs[owner] = cost;
        terms.selection[owner] = node;
        search.offer(owner, {cost, owner});
      }
    }
  }
  return terms;
}

template <class Combine>
Terms settle_by_costs(const Problem& problem, std::span<const double> costs,
                      const Combine& combine) {
  return settle_upwards(problem, combine, [costs](Node node, double below, const Terms&) {
    return std::isinf(costs[node]) ? costs[node] : add_costs(costs[node], below);
  });
}

}  // namespace

Terms cheapest_trees(const Problem& problem, std::span<const double> node_costs) {
  return settle_by_costs(problem, node_costs, std::plus());
}

Terms cheapest_paths(const Problem& problem, std::span<const double> node_costs) {
  return settle_by_costs(problem, node_costs, std::ranges::max);
}

Terms cheapest_dags(const Problem& problem, std::span<const double> node_costs, Effort& effort) {
  std::vector<Node> counted_for(problem.class_count(), kNone);
  std::vector<Node> pending;
  return settle_upwards(problem, std::plus(), [&](Node node, double below, const Terms& terms) {
    const double rival = terms.costs[problem.owner(node)];
    if (std::isinf(node_costs[node])) {
      return rival;
    }
    if (problem.children(node).size() < 2 || effort.is_used_up()) {
      return add_costs(node_costs[node], below);
    }
    if (std::ranges::any_of(problem.children(node), [&](Class child) {
          return node_costs[node] + terms.costs[child] >= rival;
        })) {
      return rival;
    }
    double total = 0;
    for (pending.assign(1, node); !pending.empty() && total < rival;) {
      const Node next = pending.back();
      pending.pop_back();
      total = add_costs(total, node_costs[next]);
      effort.spend(1 + problem.children(next).size());
      for (const Class child : problem.children(next)) {
        if (std::exchange(counted_for[child], node) != node) {
          pending.push_back(terms.selection[child]);
        }
      }
    }
    return total;
  });
}

}  // namespace roe::dag
