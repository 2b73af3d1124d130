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
    std::erase_if(vars, [&](Var) { return !choices_.one_in(3); });
    return std::move(builder).finish(vars);
  }

  EGraph graph;

 private:
  static constexpr std::uint32_t kTables = 2;

  Choices& choices_;
  Workers workers_;
};

std::vector<Word> words_of(const MatchList& matches) {
  return {matches.words.begin(), matches.words.end()};
}

std::set<std::vector<Word>> distinct_in(const MatchSet& set) { return {set.begin(), set.end()}; }

std::vector<RowRange> all_rows(const EGraph& graph, const Query& query) {
  std::vector<RowRange> ranges;
  ranges.reserve(query.atoms.size());
  for (const Query::Atom& atom : query.atoms) {
    ranges.push_back({0, graph.table(atom.table).sealed()});
  }
  return ranges;
}

// Splits the search wherever it can. Cursors are used again, with what they remember.
MatchList search_in_pieces(EGraph& graph, const Search& search) {
  const std::vector<RowRange> ranges = all_rows(graph, search.plan.query());
  Workers workers;
  MatchList found;
  std::list<Cursor> cursors(1);
  std::list<Cursor> spares(3);
  search.plan.refresh(graph);
  cursors.front().prepare(graph, search);
  for (cursors.front().start(ranges, kNoAtom, 1); !cursors.empty();) {
    cursors.front().run(3, {}, &workers);
    cursors.front().flush(found);
    if (cursors.front().is_done()) {
      spares.splice(spares.end(), cursors, cursors.begin());
    } else if (!spares.empty() && cursors.front().split_into(spares.front(), 1, 2)) {
      cursors.splice(std::next(cursors.begin()), spares, spares.begin());
    }
  }
  return found;
}

// Searches with so little fuel that the cursor pauses everywhere. Returns the work that it saved.
std::uint64_t search_in_small_steps(EGraph& graph, const Search& search, MatchList& found) {
  const std::vector<RowRange> ranges = all_rows(graph, search.plan.query());
  Workers workers;
  Cursor cursor;
  search.plan.refresh(graph);
  cursor.prepare(graph, search);
  for (cursor.start(ranges, kNoAtom, 1); !cursor.is_done(); cursor.flush(found)) {
    cursor.run(3, {}, &workers);
  }
  return cursor.work_saved();
}

// Returns how many searches saved work by remembering: of those that find every match, and of those
// that skip repeats.
std::array<int, 2> check_remembering(std::uint32_t least_block_rows, std::uint64_t scouted) {
  std::array<int, 2> remembered{};
  check_property(150, [&](Choices& choices) {
    DenseWorld world(choices);
    const Query query = world.query();
    const Epoch since = choices.below(2);
    const MatchSet expected = reference_matches(world.graph, query, since);
    const Poll poll;
    const auto least = choices.pick<std::uint64_t>({1, 6, 40});
    for (const bool skips : {false, true}) {
      const auto search = [&](unsigned threads, Epoch after) {
        Workers workers(threads);
        Plan plan(query);
        MatchList found;
        HostMatcher(workers).search(
            world.graph, {plan, {}, after, poll, skips, least, least_block_rows, scouted}, found);
        return found;
      };
      const MatchSet found = as_set(search(1, since));
      ASSERT_EQ(distinct_in(found), distinct_in(expected));
      ASSERT_TRUE(skips ? std::ranges::includes(expected, found) : found == expected);

      Plan plan(query);
      MatchList paused;
      remembered[skips ? 1 : 0] +=
          search_in_small_steps(world.graph,
                                {plan, {}, 0, poll, skips, least, least_block_rows, scouted},
                                paused) != 0
              ? 1
              : 0;
      const MatchList on_threads = search(3, 0);
      ASSERT_EQ(paused.count, on_threads.count);
      ASSERT_EQ(words_of(paused), words_of(on_threads));
    }
  });
  return remembered;
}

TEST(Subjoins, RememberingAndSkippingAgreeWithTheReference) {
  const std::array<int, 2> remembered = check_remembering(~0U, ~std::uint64_t{0});
  EXPECT_GE(remembered[0], 20);
  EXPECT_GE(remembered[1], 50);
}

TEST(Subjoins, RememberingAgreesWithTheReferenceAmongBlocksAndScouts) {
  const std::array<int, 2> remembered = check_remembering(8, 16);
  EXPECT_GT(remembered[0], 0);
  EXPECT_GT(remembered[1], 0);
}

// Returns whether the search copied recorded matches.
bool check_recording(DenseWorld& world, const Query& query, bool skips, Choices& choices) {
  const Poll poll;
  const auto least = choices.pick<std::uint64_t>({1, 6, 40});
  const auto block_rows = choices.pick<std::uint32_t>({4, ~0U});
  const auto search_with = [&](Plan& plan, std::uint64_t work_of_an_answer) {
    return Search{plan, {}, 0, poll, skips, least, block_rows, 16, work_of_an_answer};
  };
  std::array<MatchList, 3> found;
  std::array plans = {Plan(query), Plan(query), Plan(query)};
  const std::uint64_t saved_without =
      search_in_small_steps(world.graph, search_with(plans[0], 1U << 30), found[0]);
  const std::uint64_t saved =
      search_in_small_steps(world.graph, search_with(plans[1], 1), found[1]);
  Workers workers;
  HostMatcher(workers).search(world.graph, search_with(plans[2], 1), found[2]);
  EXPECT_EQ(found[1].count, found[2].count);
  EXPECT_EQ(words_of(found[1]), words_of(found[2]));
  const MatchSet expected = reference_matches(world.graph, query, 0);
  EXPECT_EQ(distinct_in(as_set(found[1])), distinct_in(expected));
  EXPECT_TRUE(std::ranges::includes(expected, as_set(found[1])));
  if (!skips) {
    EXPECT_EQ(found[1].count, expected.size());
    EXPECT_EQ(words_of(found[1]), words_of(found[0]));
    const MatchList in_pieces = search_in_pieces(world.graph, search_with(plans[2], 1));
    EXPECT_EQ(in_pieces.count, expected.size());
    EXPECT_EQ(words_of(in_pieces), words_of(found[0]));
  }
  return saved != saved_without;
}

TEST(Subjoins, RecordedMatchesAgreeWithTheReference) {
  for (const bool skips : {false, true}) {
    int copied = 0;
    check_property(200, [&](Choices& choices) {
      DenseWorld world(choices);
      copied += check_recording(world, world.query(), skips, choices) ? 1 : 0;
    });
    EXPECT_GE(copied, 40);
  }
}

// Blocks use neither the memo nor a scout, so with those they may leave out other repeats.
TEST(Subjoins, BlocksAndScoutsKeepTheMatchesAndTheirOrder) {
  check_property(150, [&](Choices& choices) {
    DenseWorld world(choices);
    const Query query = world.query();
    const Epoch since = choices.below(2);
    const Poll poll;
    for (const bool skips : {false, true}) {
      const auto search = [&](unsigned threads, std::uint32_t least_block_rows, bool learns) {
        Workers workers(threads);
        Plan plan(query);
        MatchList found;
        const std::uint64_t least = learns ? 16 : ~std::uint64_t{0};
        HostMatcher(workers).search(
            world.graph, {plan, {}, since, poll, skips, least, least_block_rows, least}, found);
        return std::pair(found.count, words_of(found));
      };
      const auto one_by_one = search(1, ~0U, false);
      ASSERT_EQ(search(1, 1, !skips), one_by_one);
      ASSERT_EQ(search(1, ~0U, !skips), one_by_one);
      ASSERT_EQ(search(3, 2, !skips), one_by_one);
    }
  });
}

// Five layers of 30 nodes' edges, each node joined to all of the next layer: 4,500 rows.
std::string layers() {
  return numbers_below(30) + R"((relation e (i64 i64)) (relation out (i64 i64)) (ruleset make)
    (rule ((n x) (n y) (n l) (< l 5)) ((e (+ x (* l 100)) (+ y (* (+ l 1) 100)))) :ruleset make)
    (run make 1))";
}

TEST(Subjoins, AnAcyclicQueryCostsAboutItsInputAndItsOutput) {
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
TEST(Subjoins, RowsThatLeadNowhereAreNotTriedForEachMatchAbove) {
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

TEST(Subjoins, EveryWitnessStillFiresWhereAProgramCanTell) {
  const auto outcome = [](const std::string& merge, const std::string& scheduler = "") {
    std::uint64_t matches = 0;
    InterpreterOptions options;
    options.runner.on_iteration = [&](const IterationReport& report) { matches = report.matches; };
    const std::string value =
        run(fmt::format(R"({} (function f () i64 :merge {}) (rule ((n x) (n y)) ((set (f) x))) {}
                           (extract (f)))",
                        numbers_below(10), merge, scheduler.empty() ? "(run 1)" : scheduler),
            options);
    return fmt::format("{} {}", matches, value);
  };
  EXPECT_EQ(outcome("(+ old new)"), "100 450\n");
  EXPECT_EQ(outcome("new"), "100 9\n");
  EXPECT_EQ(outcome("(max old (+ new 1))"), "100 10\n");
  EXPECT_EQ(outcome("(max new old)"), "10 9\n");
  EXPECT_EQ(outcome("old"), "10 0\n");
  EXPECT_EQ(outcome("(max old new)", "(run-schedule (let-scheduler s (back-off)) (run-with s))"),
            "100 9\n");
}

}  // namespace
}  // namespace roe::test
