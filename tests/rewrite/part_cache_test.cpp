#include <fmt/core.h>

#include "rewrite/match/host_matcher.h"
#include "support/dialogue.h"
#include "support/matching.h"
#include "support/programs.h"

namespace roe::test {
namespace {

// Relations that are dense over a few numbers, so that sub-joins are large and recur.
class DenseWorld {
 public:
  explicit DenseWorld(Choices& choices) : choices_(choices) {
    const SortId own = graph.values().add_sort({"Row"});
    for (std::uint32_t table = 0; table < kTables; ++table) {
      graph.add_table({"R", TableKind::Relation, {kI64Sort, kI64Sort, own}});
    }
    for (int round = 0; round < 2; ++round) {
      graph.transact(workers_, [&] {
        for (int row = 0; row < 60; ++row) {
          // Most rows lead upwards, so that long paths fail late.
          const Word from = choices.below(9);
          const Word to =
              choices.one_in(30) ? choices.below(9) : from / 3 * 3 + 3 + choices.below(3);
          graph.add(TableId{choices.below(kTables)}, std::array{from, to});
        }
      });
    }
  }

  Query query() {
    QueryBuilder builder;
    std::vector<Var> vars = {builder.fresh()};
    for (std::uint32_t atoms = 3 + choices_.below(4); atoms != 0; --atoms) {
      const Var from = choices_.one_in(3) ? choices_.pick(vars) : vars.back();
      const Var to = choices_.one_in(8) ? choices_.pick(vars) : vars.emplace_back(builder.fresh());
      builder.atom(TableId{choices_.below(kTables)},
                   choices_.one_in(6) ? std::vector{to, from} : std::vector{from, to});
    }
    // Filters, which may span parts, and some of whose results are outputs.
    for (std::uint32_t calls = choices_.below(3); calls != 0; --calls) {
      const auto name = choices_.pick<std::string_view>({"!=", "<", "+", "%"});
      const Overload& overload = catalog_.overloads(name).front();
      const Var result =
          builder.compute(overload.at({kI64Sort, kI64Sort}, overload.primitive.result),
                          {choices_.pick(vars), choices_.pick(vars)}, {});
      if (overload.primitive.result == kI64Sort && choices_.one_in(3)) {
        builder.equate(result, choices_.pick(vars));
      } else if (overload.primitive.result == kI64Sort) {
        vars.push_back(result);
      }
    }
    std::erase_if(vars, [&](Var) { return !choices_.one_in(3); });
    return std::move(builder).finish(vars);
  }

  EGraph graph;

 private:
  static constexpr std::uint32_t kTables = 2;

  Choices& choices_;
  Workers workers_;
  PrimitiveCatalog catalog_;
};

std::vector<Word> words_of(const MatchList& matches) {
  return {matches.words.begin(), matches.words.end()};
}

std::set<std::vector<Word>> distinct_in(const MatchSet& set) { return {set.begin(), set.end()}; }

// Small limits make the cache give up, run out of room, and stop nesting.
MatchThresholds random_thresholds(Choices& choices) {
  MatchThresholds thresholds = kEagerThresholds;
  thresholds.block_rows = choices.pick<std::uint32_t>({1, 3, 16, 256});
  thresholds.cached_growth = choices.pick<double>({0, 0, 3});
  thresholds.first_credit = choices.pick<std::int64_t>({0, 100, 1 << 30, 1 << 30});
  thresholds.cached_words = choices.pick<std::size_t>({0, 1 << 20, 1 << 20});
  thresholds.cached_depth = choices.pick<std::size_t>({1, 100});
  return thresholds;
}

TEST(PartCache, AgreesWithTheReferenceAndGivesOneOrderOnAnyThreads) {
  std::array<int, 2> with_hits{};
  int with_splits = 0;
  check_property(300, [&](Choices& choices) {
    DenseWorld world(choices);
    const Query query = world.query();
    const Epoch since = choices.below(2);
    const MatchSet expected = reference_matches(world.graph, query, since);
    const MatchThresholds thresholds = random_thresholds(choices);
    for (const bool skips : {false, true}) {
      const auto search = [&](unsigned threads, MatchList& found) {
        Workers workers(threads);
        Plan plan(query);
        HostMatcher matcher(workers);
        matcher.search(world.graph, {plan, {}, since, {}, skips, false, thresholds}, found);
        return matcher.counts();
      };
      MatchList alone;
      const HostMatcher::Counts counts = search(1, alone);
      const MatchSet found = as_set(alone);
      ASSERT_EQ(distinct_in(found), distinct_in(expected));
      ASSERT_TRUE(skips ? std::ranges::includes(expected, found) : found == expected);
      with_hits.at(skips ? 1 : 0) += counts.cache_hits != 0 ? 1 : 0;

      MatchList shared;
      const HostMatcher::Counts on_threads = search(3, shared);
      ASSERT_EQ(shared.count, alone.count);
      ASSERT_EQ(words_of(shared), words_of(alone));
      ASSERT_EQ(on_threads.cache_hits, counts.cache_hits);
      with_splits += on_threads.splits != 0 ? 1 : 0;
    }
  });
  EXPECT_GE(with_hits[0], 100);
  EXPECT_GE(with_hits[1], 100);
  EXPECT_GE(with_splits, 100);
}

// Five layers of 30 nodes' edges, each node joined to all of the next layer: 4,500 rows.
std::string layers() {
  return numbers_below(30) + R"((relation e (i64 i64)) (relation out (i64 i64)) (ruleset make)
    (rule ((n x) (n y) (n l) (< l 5)) ((e (+ x (* l 100)) (+ y (* (+ l 1) 100)))) :ruleset make)
    (run make 1))";
}

TEST(PartCache, AnAcyclicQueryCostsAboutItsInputAndItsOutput) {
  const std::string path = "(e a b) (e b c) (e c d) (e d f) (e f g)";
  for (const auto& [rule, rows] :
       std::vector<std::pair<std::string, int>>{{path + " (e g h)) ((out a h)", 0},
                                                {path + ") ((out a 0)", 30},
                                                {path + ") ((out 0 g)", 30},
                                                {path + ") ((out c c)", 30},
                                                {path + ") ((out a g)", 900},
                                                {path + " (e c w)) ((out c w)", 900}}) {
    for (const unsigned threads : {1U, 3U}) {
      int polls = 0;  // One for every 16,384 steps, where trying each path would take 44,000.
      InterpreterOptions options{.runner = {.threads = threads}};
      options.runner.on_progress = [&](const IterationReport&) {
        if (++polls > 60) {
          throw Stop{StopReason::TimeLimit};
        }
      };
      Dialogue roe(options);
      roe(layers());
      polls = 0;
      EXPECT_EQ(roe(fmt::format("(rule ({})) (run 1) (print-size out)", rule)),
                fmt::format("{}\n", rows));
      EXPECT_FALSE(roe.interpreter.cut_short()) << rule;
    }
  }
}

// Each of 3,000 rows of `a` leads to the same 3,000 rows of `b`, and few of those lead to anything
// new.
TEST(PartCache, RowsThatLeadNowhereAreNotTriedForEachMatchAbove) {
  for (const auto& [rule, value] :
       std::vector<std::pair<std::string, int>>{{"(c y 7)) ((out p y)", 3000},
                                                {"(c y l) (> l 6)) ((out p y) (set (f) 1)", 6000},
                                                {"(> y 2997)) ((out p 0)", 3000},
                                                {"(d y l)) ((out p l)", 9000}}) {
    int polls = 0;  // One for every 16,384 steps, where trying each pair would take 550.
    InterpreterOptions options;
    options.runner.on_progress = [&](const IterationReport&) { ++polls; };
    Dialogue roe(options);
    roe(numbers_below(3000) +
        R"((relation a (i64 i64)) (relation b (i64 i64)) (relation c (i64 i64))
      (relation d (i64 i64)) (relation out (i64 i64)) (function f () i64 :merge (+ old new))
      (set (f) 0) (c 5 7) (ruleset make)
      (rule ((n x)) ((a x 0) (b 0 x) (b (- -1 x) -1) (c -1 (+ x 7)) (c (- -2 x) 7) (d x (% x 3))
                     (d -1 x)) :ruleset make) (run make 1))");
    polls = 0;
    roe(fmt::format("(rule ((a p k) (b k y) {})) (run 1)", rule));
    EXPECT_LT(polls, 40) << rule;
    EXPECT_EQ(std::stoi(roe("(print-size out)")) + std::stoi(roe("(extract (f))")), value) << rule;
  }
}

// Each part has 3,000 rows, and the filter joins them.
TEST(PartCache, AFilterAcrossPartsDoesNotMakeEachRowTryTheOtherPartAgain) {
  for (const unsigned threads : {1U, 3U}) {
    int polls = 0;  // One for every 16,384 steps, where trying each pair would take 550.
    InterpreterOptions options{.runner = {.threads = threads}};
    options.runner.on_progress = [&](const IterationReport&) { ++polls; };
    Dialogue roe(options);
    roe(numbers_below(3000) + R"((relation edge (i64 i64)) (relation out (i64 i64)) (ruleset make)
      (rule ((n x)) ((edge x (+ x 1))) :ruleset make) (run make 1) (edge 5 5) (edge 9 9))");
    polls = 0;
    EXPECT_EQ(roe("(rule ((n a) (edge b b) (!= a b)) ((out a b))) (run 1) (print-size out)"),
              "5998\n");
    EXPECT_LT(polls, 40) << threads << " threads";
  }
}

// There are too many pairs for a search without a plan, which skips nothing.
TEST(PartCache, EveryWitnessStillFiresWhereAProgramCanTell) {
  const auto outcome = [](const std::string& merge, const std::string& scheduler = "") {
    std::uint64_t matches = 0;
    InterpreterOptions options;
    options.runner.on_iteration = [&](const IterationReport& report) { matches = report.matches; };
    const std::string value =
        run(fmt::format(R"({} (function f () i64 :merge {}) (rule ((n x) (n y)) ((set (f) x))) {}
                           (extract (f)))",
                        numbers_below(40), merge, scheduler.empty() ? "(run 1)" : scheduler),
            options);
    return fmt::format("{} {}", matches, value);
  };
  EXPECT_EQ(outcome("(+ old new)"), "1600 31200\n");
  EXPECT_EQ(outcome("new"), "1600 39\n");
  EXPECT_EQ(outcome("(max old (+ new 1))"), "1600 40\n");
  EXPECT_EQ(outcome("(max new old)"), "40 39\n");
  EXPECT_EQ(outcome("old"), "40 0\n");
  EXPECT_EQ(outcome("(max old new)",
                    "(run-schedule (let-scheduler s (back-off :match-limit 1600)) (run-with s))"),
            "1600 39\n");
}

}  // namespace
}  // namespace roe::test
