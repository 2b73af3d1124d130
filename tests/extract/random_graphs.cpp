#include "random_graphs.h"

#include <algorithm>
#include <random>

namespace roe::test {
namespace {

// The cost of the chosen nodes, unless they form a cycle.
std::optional<double> cost_if_acyclic(const CostedGraph& problem,
                                      const std::vector<std::uint32_t>& chosen) {
  std::vector<bool> done(problem.graph.class_count());
  std::size_t left = chosen.size();
  double cost = 0;
  for (std::size_t pass = 0; pass < chosen.size(); ++pass) {
    for (const std::uint32_t node : chosen) {
      if (!done[problem.graph.owner(node)] &&
          std::ranges::all_of(problem.graph.children(node), [&](auto c) { return done[c]; })) {
        done[problem.graph.owner(node)] = true;
        cost += problem.costs[node];
        --left;
      }
    }
  }
  return left == 0 ? std::optional(cost) : std::nullopt;
}

// A class that is needed and has no node yet.
std::optional<std::uint32_t> open_class(const CostedGraph& problem,
                                        const std::vector<std::uint32_t>& chosen) {
  std::vector<std::uint32_t> needed = problem.roots;
  for (const std::uint32_t node : chosen) {
    std::ranges::copy(problem.graph.children(node), std::back_inserter(needed));
  }
  for (const std::uint32_t node : chosen) {
    std::erase(needed, problem.graph.owner(node));
  }
  return needed.empty() ? std::nullopt : std::optional(needed[0]);
}

}  // namespace

std::uint32_t CostedGraph::add(std::uint32_t owner, double cost,
                               const std::vector<std::uint32_t>& children) {
  for (const std::uint32_t child : children) {
    graph.add_child(child);
  }
  while (graph.class_count() <= owner) {
    graph.add_class();
  }
  costs.push_back(cost);
  return graph.add_node(owner, graph.node_count());
}

Extraction CostedGraph::extract(ExtractionMethod method, double time_limit) const {
  return roe::extract(graph, costs, roots, {method, time_limit});
}

CostedGraph random_costed_graph(Choices& choices, std::uint32_t most_classes) {
  CostedGraph problem;
  const std::uint32_t classes = most_classes - choices.below(most_classes) / 2;
  const double unit = choices.pick<double>({1, 1, 0.37, 1e-7, 1e9});
  const std::uint32_t costs = choices.pick<std::uint32_t>({2, 4, 30});
  for (std::uint32_t owner = 0; owner < classes; ++owner) {
    for (std::uint32_t count = 1 + choices.below(3); count != 0; --count) {
      // Mostly downwards, so that most classes have a term.
      const std::uint32_t reach = choices.one_in(3) ? classes : owner;
      std::vector<std::uint32_t> children(reach == 0 ? 0 : choices.below(4));
      std::ranges::generate(children, [&] { return choices.below(reach); });
      const double cost = choices.below(costs) * (children.empty() ? 4 : 1) * unit;
      problem.add(owner, choices.one_in(30) ? kLeftOut : cost, children);
    }
  }
  problem.roots.resize(1 + choices.below(4));
  std::ranges::generate(problem.roots, [&] { return classes - 1 - choices.below(classes) / 2; });
  return problem;
}

CostedGraph tangled_graph(unsigned seed, std::uint32_t classes) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t bound) {
    return static_cast<std::uint32_t>(random() % bound);
  };
  const double unit = seed % 2 == 0 ? 1 : 0.37;
  CostedGraph problem;
  std::vector<bool> is_child(classes);
  for (std::uint32_t owner = 0; owner < classes; ++owner) {
    const bool is_leaf = owner < classes / 3;
    for (std::uint32_t node = 0, count = 2 + below(2); node < count; ++node) {
      std::vector<std::uint32_t> children(is_leaf && node == 0 ? 0 : 1 + below(2));
      for (std::uint32_t& child : children) {
        const bool goes_down = !is_leaf && (node == 0 || below(3) != 0);
        child = goes_down ? below(owner * 2 / 3 + 1) : (owner + 1 + below(classes - 1)) % classes;
        is_child[child] = true;
      }
      problem.add(owner, unit * (children.empty() ? 6 + below(4) : below(3)), children);
    }
  }
  for (std::uint32_t index = 0; index < classes; ++index) {
    if (!is_child[index] || index >= classes * 3 / 4) {
      problem.roots.push_back(index);
    }
  }
  return problem;
}

std::optional<double> least_dag_cost(const CostedGraph& problem) {
  std::optional<double> least;
  std::vector<std::vector<std::uint32_t>> pending(1);
  while (!pending.empty()) {
    const std::vector<std::uint32_t> chosen = std::move(pending.back());
    pending.pop_back();
    if (const std::optional<std::uint32_t> open = open_class(problem, chosen)) {
      for (std::uint32_t node = 0; node < problem.graph.node_count(); ++node) {
        if (problem.graph.owner(node) == *open && problem.costs[node] != kLeftOut) {
          pending.emplace_back(chosen).push_back(node);
        }
      }
    } else if (const std::optional<double> cost = cost_if_acyclic(problem, chosen)) {
      least = std::min(least.value_or(*cost), *cost);
    }
  }
  return least;
}

void expect_valid(const CostedGraph& problem, const Extraction& result) {
  std::vector<double> trees(problem.graph.class_count(), -1);
  double dag = 0;
  for (const std::uint32_t index : result.order) {
    const std::uint32_t node = result.choices[index];
    ASSERT_EQ(problem.graph.owner(node), index);
    ASSERT_EQ(trees[index], -1) << "a class is listed twice";
    double tree = problem.costs[node];
    for (const std::uint32_t child : problem.graph.children(node)) {
      ASSERT_GE(trees[child], 0) << "a child is missing, or in a cycle";
      tree += trees[child];
    }
    trees[index] = tree;
    dag += problem.costs[node];
  }
  double tree = 0;
  for (const std::uint32_t root : problem.roots) {
    ASSERT_GE(trees[root], 0);
    tree += trees[root];
  }
  EXPECT_DOUBLE_EQ(result.tree_cost, std::min(tree, std::numeric_limits<double>::max()));
  EXPECT_DOUBLE_EQ(result.dag_cost, std::min(dag, std::numeric_limits<double>::max()));
  EXPECT_LE(result.lower_bound, result.dag_cost);
  EXPECT_EQ(result.optimal, result.lower_bound == result.dag_cost);
}

}  // namespace roe::test
