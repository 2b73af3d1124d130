#include "rewrite/match/host_matcher.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "support/matching.h"

namespace roe::test {
namespace {

TEST(HostMatcher, AgreesWithTheReference) {
  Workers workers;
  expect_agreement_with_reference(300, [&] { return std::make_unique<HostMatcher>(workers); });
}

// Takes every path that otherwise needs a large graph.
class Eager final : public Matcher {
 public:
  Eager(unsigned threads, HostMatcher::Counts& totals) : workers_(threads), totals_(totals) {}

  std::string_view name() const override { return "eager"; }

  void search(EGraph& graph, const Search& search, MatchSink& sink) override {
    HostMatcher host(workers_);
    host.search(
        graph,
        {search.plan, search.givens, search.since, search.poll, false, false, kEagerThresholds},
        sink);
    totals_.splits += host.counts().splits;
    totals_.cache_hits += host.counts().cache_hits;
  }

 private:
  Workers workers_;
  HostMatcher::Counts& totals_;
};

TEST(HostMatcher, AgreesWithTheReferenceInTinyBlocksWithTheCacheAndOnThreads) {
  for (const unsigned threads : {1U, 3U}) {
    HostMatcher::Counts totals;
    expect_agreement_with_reference(200, [&] { return std::make_unique<Eager>(threads, totals); });
    EXPECT_GT(totals.cache_hits, 0);
    EXPECT_EQ(totals.splits > 0, threads > 1);
  }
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
    MatchList found =
        run_search(matcher, graph, std::move(builder).finish(vars), 0, [this] { ++polls; });
    counts = matcher.counts();
    return found;
  }

  Workers alone;
  EGraph graph;
  SortId sort = graph.values().add_sort({"Row"});
  std::size_t polls = 0;
  HostMatcher::Counts counts;
};

TEST_F(Joins, MatchesComeInTheSameOrderOnAnyThreads) {
  const TableId edges = star(400);
  const std::vector<Edge> path = {{edges, 0, 1}, {edges, 1, 2}, {edges, 2, 3}};
  const MatchList expected = search(path);
  ASSERT_EQ(expected.count, 2 * 400 * 400);
  for (const unsigned threads : {2U, 5U}) {
    EXPECT_TRUE(std::ranges::equal(search(path, threads).words, expected.words));
    EXPECT_GT(counts.splits, 0);
  }
}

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

TEST_F(Joins, ALongPathHasAllItsMatches) {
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
  EXPECT_LE(polls, 1);
}

// There are more branches than a node of the plan offers.
TEST_F(Joins, ALastBranchWithNoRowIsFoundBeforeTheOthersMultiply) {
  const TableId root = relation({{0, 0}});
  const TableId two = relation({{0, 1}, {0, 2}});
  std::vector<Edge> tree = {{root, 0, 0}};
  for (std::size_t leaf = 1; leaf < 80; ++leaf) {
    tree.push_back({two, 0, leaf});
  }
  tree.push_back({relation({{1, 1}, {1, 2}, {1, 3}}), 0, 80});
  EXPECT_EQ(search(tree).count, 0);
  EXPECT_LE(polls, 1);
  EXPECT_GT(counts.cache_hits, 0);
}

TEST_F(Joins, AQueryThatHasNeverMatchedIsSearchedOnceAndNotOnceForEachAtom) {
  const TableId edges = relation({{0, 1}, {1, 2}});
  const Epoch since = graph.epoch();
  graph.transact(alone, [&] { graph.add(edges, std::array<Word, 2>{2, 3}); });
  QueryBuilder builder;
  std::vector<Var> vars = {builder.fresh()};
  while (vars.size() < 4) {
    vars.push_back(builder.fresh());
    builder.atom(edges, {vars.end()[-2], vars.back()});
  }
  const Query query = std::move(builder).finish(vars);
  for (const bool had_no_match : {false, true}) {
    Plan plan(query);
    HostMatcher matcher(alone);
    MatchList found;
    matcher.search(graph, {plan, {}, since, {}, false, had_no_match}, found);
    EXPECT_TRUE(std::ranges::equal(found.words, std::array<Word, 4>{0, 1, 2, 3}));
    EXPECT_EQ(matcher.counts().variants, had_no_match ? 1 : 3);
    EXPECT_EQ(matcher.counts().plain_searches, had_no_match ? 1 : 0);
  }
}

TEST_F(Joins, AnOldGroundAtomHasNoVariantThoughItsTableHasGrown) {
  const TableId edges = relation({{0, 1}});
  const TableId others = relation({{5, 6}});
  const Epoch since = graph.epoch();
  graph.transact(alone, [&] { graph.add(edges, std::array<Word, 2>{2, 3}); });
  QueryBuilder builder;
  builder.atom(edges, {builder.given(Word{0}), builder.given(Word{1})});
  builder.atom(others, {builder.fresh(), builder.fresh()});
  const Query query = std::move(builder).finish({});
  HostMatcher matcher(alone);
  EXPECT_EQ(run_search(matcher, graph, query, since).count, 0);
  EXPECT_EQ(matcher.counts().variants, 0);
  EXPECT_EQ(run_search(matcher, graph, query, since - 1).count, 1);
}

}  // namespace
}  // namespace roe::test
