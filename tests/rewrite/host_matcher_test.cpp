#include "rewrite/match/host_matcher.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "rewrite/match/joint_search.h"
#include "support/matching.h"

namespace roe::test {
namespace {

TEST(HostMatcher, AgreesWithTheReference) {
  Workers workers;
  expect_agreement_with_reference(300, [&] { return std::make_unique<HostMatcher>(workers); });
}

// Uses blocks or scouts however little work there is.
class Eager final : public Matcher {
 public:
  explicit Eager(std::uint32_t least_block_rows) : least_block_rows_(least_block_rows) {}

  std::string_view name() const override { return "eager"; }

  void search(EGraph& graph, const Search& search, MatchSink& sink) override {
    Search eager = search;
    eager.least_block_rows = least_block_rows_;
    eager.least_scouted_work = 0;
    host_.search(graph, eager, sink);
  }

 private:
  std::uint32_t least_block_rows_;
  Workers workers_;
  HostMatcher host_{workers_};
};

TEST(BlockJoin, AgreesWithTheReference) {
  expect_agreement_with_reference(300, [] { return std::make_unique<Eager>(1); });
}

TEST(Scout, AgreesWithTheReference) {
  expect_agreement_with_reference(300, [] { return std::make_unique<Eager>(~0U); });
}

// Searches for each query several times at once, so that the searches want the same indexes.
class RepeatedJointly final : public Matcher {
 public:
  std::string_view name() const override { return "joint"; }

  void search(EGraph& graph, const Search& search, MatchSink& sink) override {
    std::deque<Plan> plans;
    std::vector<Search> searches;
    while (searches.size() < 4) {
      searches.push_back(
          {plans.emplace_back(search.plan.query()), search.givens, search.since, search.poll});
    }
    joint_.run(graph, searches, search.poll);
    for (std::size_t i = 0; i < searches.size(); ++i) {
      EXPECT_TRUE(joint_[i].is_whole);
      EXPECT_TRUE(std::ranges::equal(joint_[i].matches.words, joint_[0].matches.words));
    }
    sink.take(joint_[0].matches.words, joint_[0].matches.count);
  }

 private:
  Workers workers_{3};
  JointSearch joint_{workers_};
};

TEST(JointSearch, AgreesWithTheReferenceOnThreads) {
  expect_agreement_with_reference(60, [] { return std::make_unique<RepeatedJointly>(); });
}

// Binary relations over numbers. Work is counted in polls, each some 16,000 steps of search.
class Joins : public testing::Test {
 protected:
  using Pairs = std::vector<std::array<Word, 2>>;
  struct Edge {
    TableId table;
    std::size_t from;
    std::size_t to;
  };

  TableId relation(const Pairs& pairs) {
    const TableId table = graph.add_table({.name = "R", .columns = {kI64Sort, kI64Sort, sort}});
    graph.transact(alone, [&] {
      for (const auto& pair : pairs) {
        graph.add(table, pair);
      }
    });
    return table;
  }

  // Edges between 0 and each of 1 to `size`, both ways: the worst case for joins of two at a time.
  TableId star(Word size) {
    Pairs pairs;
    for (Word i = 1; i <= size; ++i) {
      pairs.insert(pairs.end(), {{0, i}, {i, 0}});
    }
    return relation(pairs);
  }

  MatchList search(const std::vector<Edge>& edges, unsigned threads = 1) {
    QueryBuilder builder;
    std::vector<Var> vars;
    for (const Edge& edge : edges) {
      while (vars.size() <= std::max(edge.from, edge.to)) {
        vars.push_back(builder.fresh());
      }
      builder.atom(edge.table, {vars[edge.from], vars[edge.to]});
    }
    Workers workers(threads);
    HostMatcher matcher(workers);
    polls = 0;
    return run_search(matcher, graph, std::move(builder).finish(vars), 0, [this] { ++polls; });
  }

  Workers alone;
  EGraph graph;
  SortId sort = graph.values().add_sort({"Row"});
  std::size_t polls = 0;
};

TEST_F(Joins, MatchesComeInTheSameOrderOnAnyThreads) {
  const TableId edges = star(400);
  const std::vector<Edge> path = {{edges, 0, 1}, {edges, 1, 2}, {edges, 2, 3}};
  const MatchList expected = search(path);
  ASSERT_EQ(expected.count, 2 * 400 * 400);
  for (const unsigned threads : {2U, 5U}) {
    EXPECT_TRUE(std::ranges::equal(search(path, threads).words, expected.words));
  }
}

// From this size, a search prefetches.
TEST_F(Joins, ALargeGraphHasAllItsTrianglesOnAnyThreads) {
  constexpr Word kSize = 250'000;
  Pairs pairs;
  for (Word i = 0; i < kSize; ++i) {
    pairs.insert(pairs.end(), {{i, i + 1}, {i, i + 2}});
  }
  const TableId edges = relation(pairs);
  for (const unsigned threads : {3U, 1U}) {
    EXPECT_EQ(search({{edges, 0, 1}, {edges, 1, 2}, {edges, 0, 2}}, threads).count, kSize - 1);
  }
}

TEST_F(Joins, APathLongerThanABlockCanFollowHasAllItsMatches) {
  Pairs pairs;
  for (Word i = 0; i < 500; ++i) {
    pairs.push_back({i, i + 1});
  }
  const TableId edges = relation(pairs);
  std::vector<Edge> path;
  while (path.size() < 40) {
    path.push_back({edges, path.size(), path.size() + 1});
  }
  EXPECT_EQ(search(path).count, 500 - 39);
}

// From each root, the step with the fewest rows leads into a triangle that takes 20,000 steps to
// fail, and the other fails at once. The triangle goes through the root, so no sub-join recurs.
TEST_F(Joins, ASearchLearnsWhichStepFailsSoonestOnAnyThreads) {
  Pairs roots;
  Pairs narrow;
  Pairs fan;
  Pairs back;
  Pairs wide;
  for (Word root = 0; root < 200; ++root) {
    roots.push_back({root, root});
    for (Word i = 0; i < 100; ++i) {
      narrow.push_back({root, i});
      fan.push_back({i, 1000 + root});
      back.insert(back.end(), {{2000 + i, root}, {3000 + i, root}, {4000 + i, root}});
      wide.insert(wide.end(), {{root, 5000 + i}, {root, 6000 + i}, {root, 7000 + i}});
    }
  }
  const TableId last = relation(fan);
  const std::vector<Edge> edges = {{relation(roots), 0, 0}, {relation(narrow), 0, 1},
                                   {relation(fan), 1, 2},   {relation(back), 2, 0},
                                   {relation(wide), 0, 3},  {last, 3, 4}};
  for (const unsigned threads : {1U, 3U}) {
    EXPECT_EQ(search(edges, threads).count, 0);
    EXPECT_LT(polls, 40) << threads << " threads";
  }
}

TEST_F(Joins, ASkewedTriangleTakesLinearWork) {
  const TableId edges = star(20'000);  // Pairs of edges alone would be 400 million.
  EXPECT_EQ(search({{edges, 0, 1}, {edges, 1, 2}, {edges, 2, 0}}).count, 0);
  EXPECT_LT(polls, 40);
}

TEST_F(Joins, ASkewedRectangleStaysWithinItsBoundInEveryOrder) {
  constexpr Word kSize = 300;
  const TableId edges = star(kSize);
  Pairs shifted;
  for (Word i = 1; i <= kSize; ++i) {
    shifted.insert(shifted.end(), {{0, kSize + i}, {i, kSize + 1}});
  }
  const std::vector<Edge> cycle = {
      {edges, 0, 1}, {edges, 1, 2}, {edges, 2, 3}, {relation(shifted), 3, 0}};
  std::array<std::size_t, 4> order = {0, 1, 2, 3};
  do {
    EXPECT_EQ(search({cycle[order[0]], cycle[order[1]], cycle[order[2]], cycle[order[3]]}).count,
              0);
    EXPECT_LT(polls * 16384, 4 * (2 * kSize) * (2 * kSize));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Joins, BranchesThatDoNotCauseAFailureDoNotMultiplyIt) {
  const TableId two = relation({{0, 1}, {0, 2}});
  const TableId three = relation({{0, 3}, {0, 4}, {0, 5}});
  const TableId dead_end = relation({{6, 0}, {7, 0}, {8, 0}, {9, 0}});
  std::vector<Edge> tree = {{three, 0, 1}, {dead_end, 1, 2}};
  for (std::size_t leaf = 3; leaf < 33; ++leaf) {
    tree.push_back({two, 0, leaf});
  }
  EXPECT_EQ(search(tree).count, 0);
  EXPECT_EQ(polls, 0);
}

}  // namespace
}  // namespace roe::test
