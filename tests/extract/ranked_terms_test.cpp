// The searches for several terms, and for costs that do not add up, against lists of all terms.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <set>

#include "extract/tree/term_sampling.h"
#include "extract/tree/top_terms.h"
#include "extract/tree/total_costs.h"
#include "random_graphs.h"

namespace roe::test {
namespace {

using CostByText = std::map<std::string, double>;

// Cyclic. Costs are whole and positive, so only finitely many terms are below any limit.
CostedGraph ranked_graph(Choices& choices, std::uint32_t classes) {
  CostedGraph problem;
  for (std::uint32_t owner = 0; owner < classes; ++owner) {
    for (std::uint32_t count = 1 + choices.below(3); count != 0; --count) {
      const std::uint32_t reach = choices.one_in(3) ? classes : owner;
      std::vector<std::uint32_t> children(reach == 0 ? 0 : choices.below(3));
      std::ranges::generate(children, [&] { return choices.below(reach); });
      problem.add(owner, choices.one_in(12) ? kLeftOut : 1 + choices.below(3), children);
    }
  }
  return problem;
}

// By class, each term that costs at most `limit`.
std::vector<CostByText> all_terms(const CostedGraph& problem, int limit) {
  std::vector<CostByText> terms(problem.graph.class_count());
  for (int depth = 0; depth < limit; ++depth) {
    for (std::uint32_t node = 0; node < problem.graph.node_count(); ++node) {
      CostByText calls = {{fmt::format("({}", node), problem.costs[node]}};
      for (const std::uint32_t child : problem.graph.children(node)) {
        for (const auto& [start, cost] : std::exchange(calls, {})) {
          for (const auto& [text, more] : terms[child]) {
            if (cost + more <= limit) {
              calls.emplace(start + text, cost + more);
            }
          }
        }
      }
      for (const auto& [text, cost] : calls) {
        if (cost <= limit) {
          terms[problem.graph.owner(node)].emplace(text + ')', cost);
        }
      }
    }
  }
  return terms;
}

std::vector<std::string> spell(const TermSpace& space, std::span<const TermSpace::Id> terms) {
  return space.convert<std::string>(terms, [](std::uint32_t node, const auto& children) {
    return fmt::format("({}{})", node, fmt::join(children, ""));
  });
}

TEST(TopTerms, AreTheCheapestOfAllTermsInOrder) {
  constexpr int kLimit = 9;
  std::size_t compared = 0;
  check_property(150, [&](Choices& choices) {
    const CostedGraph problem = ranked_graph(choices, 4);
    const CostByText all = all_terms(problem, kLimit).back();
    std::vector<double> expected;
    std::ranges::copy(all | std::views::values, std::back_inserter(expected));
    std::ranges::sort(expected);
    const std::size_t most = 1 + choices.below(60);
    expected.resize(std::min(most, expected.size()));

    TermSpace space(problem.graph, problem.costs);
    const std::vector<TermSpace::Id> top = top_terms(space, 3, most, {});
    const std::vector<std::string> texts = spell(space, top);
    ASSERT_LE(top.size(), most);
    ASSERT_GE(top.size(), expected.size());
    ASSERT_EQ(std::set(texts.begin(), texts.end()).size(), top.size());
    for (std::size_t i = 0; i < expected.size(); ++i, ++compared) {
      ASSERT_EQ(space.cost(top[i]), expected[i]);
      ASSERT_THAT(all, testing::Contains(testing::Pair(texts[i], expected[i])));
    }
    ASSERT_TRUE(top.size() == expected.size() || space.cost(top[expected.size()]) > kLimit);
  });
  EXPECT_GT(compared, 500);
}

TEST(TopTerms, EndOnACycleThatCostsNothing) {
  CostedGraph problem;
  problem.add(0, 1, {});
  problem.add(0, 0, {0});
  TermSpace space(problem.graph, problem.costs);
  EXPECT_THAT(spell(space, top_terms(space, 0, 3, {})),
              testing::ElementsAre("(0)", "(1(0))", "(1(1(0)))"));
}

TEST(SampledTerms, AreWithinTheLimitAndReachEveryTermOfASmallClass) {
  check_property(60, [](Choices& choices) {
    const CostedGraph problem = ranked_graph(choices, 3);
    const CostByText all = all_terms(problem, 4).back();
    TermSpace space(problem.graph, problem.costs);
    const std::vector<TermSpace::Id> drawn = sample_terms(space, 2, 600, choices.below(99), 4);
    const std::vector<std::string> texts = spell(space, drawn);
    CostByText seen;
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      seen.emplace(texts[i], space.cost(drawn[i]));
    }
    ASSERT_EQ(seen, all);
  });
}

// By class, every cost that some term has. Costs must be few.
std::vector<std::set<double>> all_totals(const ExtractionGraph& graph, const TotalCost& total) {
  std::vector<std::set<double>> costs(graph.class_count());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      std::vector<std::vector<double>> lists(1);
      for (const std::uint32_t child : graph.children(node)) {
        for (const std::vector<double>& list : std::exchange(lists, {})) {
          for (const double cost : costs[child]) {
            lists.emplace_back(list).push_back(cost);
          }
        }
      }
      for (const std::vector<double>& list : lists) {
        const double cost = total(node, list);
        has_grown |= cost != kLeftOut && costs[graph.owner(node)].insert(cost).second;
      }
    }
  }
  return costs;
}

// Shape 0 is a depth, 1 a weighted sum, 2 can be below its children, and 3 is not monotone.
TotalCost shaped_total(const CostedGraph& problem, std::uint32_t shape) {
  return [&problem, shape](std::uint32_t node, std::span<const double> children) {
    const double own = problem.costs[node];
    const double most = children.empty() ? 0 : std::ranges::max(children);
    const double sum = std::accumulate(children.begin(), children.end(), 0.0);
    const std::array costs = {own + most, own + sum + most,
                              children.empty() ? 5 * own : own + std::floor(sum / 3),
                              own + std::abs(9 - sum)};
    return own == kLeftOut ? own : std::min(costs[shape], 20.0);
  };
}

TEST(TotalCosts, AreTheLeastOfAllTermsIfMonotoneAndTrueInAnyCase) {
  check_property(400, [](Choices& choices) {
    const CostedGraph problem = ranked_graph(choices, 6);
    const std::uint32_t shape = choices.below(4);
    const TotalCost total = shaped_total(problem, shape);
    const std::vector<std::set<double>> all = all_totals(problem.graph, total);
    TermSpace space(problem.graph, problem.costs);
    const CheapestByTotal found = cheapest_by_total(space, total);
    ASSERT_TRUE(found.is_optimal || shape == 3);
    for (std::uint32_t index = 0; index < all.size(); ++index) {
      const TermSpace::Id term = found.terms[index];
      ASSERT_EQ(term == TermSpace::kNone, all[index].empty());
      if (term != TermSpace::kNone) {
        ASSERT_EQ(problem.graph.owner(space.node(term)), index);
        ASSERT_EQ(space.convert<double>({&term, 1}, total).front(), space.cost(term));
        ASSERT_TRUE(shape == 3 || space.cost(term) == *all[index].begin());
      }
    }
  });
}

TEST(TotalCosts, ThatFallForEverEndAndClaimNothing) {
  CostedGraph problem;
  problem.add(0, 1, {});
  problem.add(0, 1, {0});
  TermSpace space(problem.graph, problem.costs);
  const CheapestByTotal found = cheapest_by_total(space, [](std::uint32_t, auto children) {
    return children.empty() ? 1e15 : children[0] - 1;
  });
  EXPECT_FALSE(found.is_optimal);
  EXPECT_LT(space.cost(found.terms[0]), 1e15);
}

}  // namespace
}  // namespace roe::test
