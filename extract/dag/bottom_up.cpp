#include "extract/dag/bottom_up.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>

#include "extract/tree/tree_extractor.h"

namespace roe::dag {
namespace {

// All that a pass needs of a node, in one place, because nodes are visited in no order.
struct Waiting {
  std::uint32_t children;  // Those that are not settled.
  Class owner;
  double below;  // The costs of those that are, combined.
};

// `judge(node, below, terms)` is asked when the node's children are settled, and gives at least the
// cost of each of them.
template <class Combine, class Judge>
Terms settle_upwards(const Problem& problem, const Combine& combine, const Judge& judge) {
  Terms terms{Selection(problem.class_count(), kNone),
              std::vector(problem.class_count(), std::numeric_limits<double>::infinity())};
  Buffer<Waiting> waiting;
  waiting.resize(problem.node_count());
  std::vector<bool> settled(problem.class_count());
  using Offer = std::pair<double, Class>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](Node node) {
    const auto [children, owner, below] = waiting[node];
    if (children == 0 && !settled[owner]) {
      if (const double cost = judge(node, below, terms); cost < terms.costs[owner]) {
        terms.costs[owner] = cost;
        terms.selection[owner] = node;
        offers.emplace(cost, owner);
      }
    }
  };
  for (const Node node : problem.nodes()) {
    waiting[node] = {to_u32(problem.children(node).size()), problem.owner(node), 0};
    offer(node);
  }
  while (!offers.empty()) {
    const auto [cost, index] = offers.top();
    offers.pop();
    if (!settled[index]) {
      settled[index] = true;
      for (const Node user : problem.users(index)) {
        --waiting[user].children;
        waiting[user].below = combine(waiting[user].below, cost);
      }
      std::ranges::for_each(problem.users(index), offer);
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

Terms cheapest_dags(const Problem& problem, Effort& effort) {
  std::vector<Node> counted_for(problem.class_count(), kNone);
  std::vector<Node> pending;
  return settle_upwards(problem, std::plus(), [&](Node node, double below, const Terms& terms) {
    const double rival = terms.costs[problem.owner(node)];
    if (problem.children(node).size() < 2 || effort.is_used_up()) {
      return add_costs(problem.cost(node), below);
    }
    if (std::ranges::any_of(problem.children(node), [&](Class child) {
          return problem.cost(node) + terms.costs[child] >= rival;
        })) {
      return rival;
    }
    double total = 0;
    for (pending.assign(1, node); !pending.empty() && total < rival;) {
      const Node next = pending.back();
      pending.pop_back();
      total = add_costs(total, problem.cost(next));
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
