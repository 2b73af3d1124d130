#include "extract/bottom_up.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "extract/tree_extractor.h"

namespace roe::dag {
namespace {

// `judge(node, terms)` is asked when the node's children are settled, and gives at least the cost
// of each of them.
template <class Judge>
Terms settle_upwards(const Problem& problem, const Judge& judge) {
  Terms terms{Selection(problem.class_count(), kNone),
              std::vector(problem.class_count(), std::numeric_limits<double>::infinity())};
  std::vector<std::uint32_t> waiting(problem.node_count());
  std::vector<std::uint8_t> settled(problem.class_count());
  using Offer = std::pair<double, Class>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](Node node) {
    const Class owner = problem.owner(node);
    if (settled[owner] == 0) {
      if (const double cost = judge(node, terms); cost < terms.costs[owner]) {
        terms.costs[owner] = cost;
        terms.selection[owner] = node;
        offers.emplace(cost, owner);
      }
    }
  };
  for (const Node node : problem.nodes()) {
    waiting[node] = to_u32(problem.children(node).size());
    if (waiting[node] == 0) {
      offer(node);
    }
  }
  while (!offers.empty()) {
    const Class index = offers.top().second;
    offers.pop();
    if (std::exchange(settled[index], 1) == 0) {
      for (const Node user : problem.users(index)) {
        if (--waiting[user] == 0) {
          offer(user);
        }
      }
    }
  }
  return terms;
}

double tree_cost(const Problem& problem, Node node, double own, const Terms& terms) {
  double below = 0;
  for (const Class child : problem.children(node)) {
    below += terms.costs[child];
  }
  return own == std::numeric_limits<double>::infinity() ? own : add_costs(own, below);
}

}  // namespace

Terms cheapest_trees(const Problem& problem, std::span<const double> node_costs) {
  return settle_upwards(problem, [&](Node node, const Terms& terms) {
    return tree_cost(problem, node, node_costs[node], terms);
  });
}

Terms cheapest_paths(const Problem& problem, std::span<const double> node_costs) {
  return settle_upwards(problem, [&](Node node, const Terms& terms) {
    double below = 0;
    for (const Class child : problem.children(node)) {
      below = std::max(below, terms.costs[child]);
    }
    return add_costs(node_costs[node], below);
  });
}

Terms cheapest_dags(const Problem& problem, Effort& effort) {
  std::vector<Node> counted_for(problem.class_count(), kNone);
  std::vector<Node> pending;
  return settle_upwards(problem, [&](Node node, const Terms& terms) {
    const double rival = terms.costs[problem.owner(node)];
    if (problem.children(node).size() < 2 || effort.is_used_up()) {
      return tree_cost(problem, node, problem.cost(node), terms);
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
