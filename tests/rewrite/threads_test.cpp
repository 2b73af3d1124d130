// Each kind of work that threads share gives what one thread gives.

#include <fmt/core.h>

#include <random>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

// What a program prints, then the matches and rows of each iteration, then its error.
std::string outcome_of(const std::string& program, unsigned threads, const Limits& limits) {
  std::string iterations;
  InterpreterOptions options;
  options.runner.threads = threads;
  options.runner.limits = limits;
  options.runner.on_iteration = [&](const IterationReport& report) {
    iterations += fmt::format("{} matches, {} rows\n", report.matches, report.rows);
  };
  try {
    const std::string printed = run(program, options);
    return printed + iterations;
  } catch (const Error& error) {
    return iterations + error.what();
  }
}

std::string same_on_any_threads(const std::string& program, const Limits& limits = {}) {
  std::string alone = outcome_of(program, 1, limits);
  for (const unsigned threads : {2U, 5U}) {
    EXPECT_TRUE(outcome_of(program, threads, limits) == alone) << threads << " threads";
  }
  return alone;
}

// `(n i)` for each i below 160, and then `rest`.
std::string with_numbers(std::string_view rest) {
  return fmt::format(R"((relation n (i64)) (n 0) (ruleset count)
    (rule ((n i) (< i 159)) ((n (+ i 1))) :ruleset count) (run count 200) {})",
                     rest);
}

TEST(Threads, UnionsGiveTheSameLeadersAndDisplaceTheSameIds) {
  constexpr std::size_t kPairs = 16 * grain::kKeys;
  Workers workers(4);
  for (const std::size_t ids : {kPairs / 8, kPairs, 4 * kPairs}) {
    std::mt19937 random(to_u32(ids));
    std::vector<Word> pairs(2 * kPairs);
    std::ranges::generate(pairs, [&] { return static_cast<Word>(random() % ids); });
    UnionFind alone;
    alone.make_sets(ids);
    UnionFind shared = alone;
    shared.prepare_to_share(workers);
    std::size_t unions = 0;
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      unions += alone.unite(pairs[i], pairs[i + 1]) ? 1U : 0U;
    }
    std::atomic<std::size_t> shared_unions = 0;
    workers.for_pieces(kPairs, 64, [&](std::size_t begin, std::size_t end) {
      std::array<Word, 128> losers{};
      shared_unions += shared.unite_shared({&pairs[2 * begin], 2}, {&pairs[2 * begin + 1], 2},
                                           end - begin, losers.data());
    });
    EXPECT_EQ(shared_unions, unions);
    for (Word id = 0; id < ids; ++id) {
      ASSERT_EQ(shared.leader(id), alone.leader(id));
    }
  }
}

TEST(Threads, PrimitivesAndReadsInActionsGiveTheSameRows) {
  EXPECT_THAT(same_on_any_threads(with_numbers(R"(
    (function square (i64) i64 :no-merge) (rule ((n i)) ((set (square i) (* i i)))) (run 1)
    (relation named (String))
    (rule ((n i) (n j)) ((named (+ (to-string (square i)) "," (to-string j)))) :naive) (run 1)
    (check (named "25281,7")) (print-size named) (print-function named 300))")),
              testing::StartsWith("25600\n"));
}

TEST(Threads, TheFirstPrimitiveThatFailsIsReported) {
  EXPECT_THAT(same_on_any_threads(with_numbers(R"(
    (relation q (i64)) (rule ((n i) (n j)) ((q (/ (+ i j) (- (+ i j) 200))))) (run 1))")),
              HasSubstr("(/ 200 0) has no value"));
}

// Keys are written once, or again and again, and the second merge depends on the order.
TEST(Threads, PureMergesGiveTheSameValues) {
  for (const std::string_view merge : {"(min old new)", "(% (+ (* 31 old) new) 1000000000039)"}) {
    EXPECT_THAT(same_on_any_threads(with_numbers(fmt::format(R"(
      (function f (i64) i64 :merge {0}) (function g (i64) i64 :merge {0})
      (rule ((n i) (n j)) ((set (f (+ (* 160 i) j)) (% (* i j) 97)) (set (g (+ i j)) i))) (run 1)
      (rule ((n i) (n j)) ((set (f (+ (* 160 j) i)) j) (set (g (- i j)) (* i j)))) (run 1)
      (print-size f) (print-function f 30000) (print-function g 1000))",
                                                             merge))),
                testing::StartsWith("25600\n"));
  }
}

// Every write but the first would fail on the value that the key had at the start.
TEST(Threads, AMergeThatWouldFailOutOfItsTurnDoesNot) {
  EXPECT_THAT(same_on_any_threads(with_numbers(R"(
    (function f () i64 :merge (+ 1 (/ 0 (+ old new)))) (set (f) -5)
    (rule ((n 0)) ((set (f) 6))) (rule ((n i) (n j)) ((set (f) (+ 5 (- i i))))) (run 1) (extract (f)))")),
              testing::StartsWith("1\n"));
}

// The last rule has no match, and makes the searches long enough to be shared.
TEST(Threads, RulesThatAreSearchedTogetherFireAsTheyWouldInTurn) {
  for (const std::string_view schedule :
       {"(run 6)",
        "(run-schedule (let-scheduler b (back-off :match-limit 3000)) (repeat 6 (run-with b)))"}) {
    EXPECT_THAT(same_on_any_threads(with_numbers(fmt::format(R"(
      (datatype E (N i64) (P E E)) (relation edge (i64 i64)) (relation loops (i64))
      (rule ((n i)) ((edge i (% (* i 7) 160)) (edge i (% (+ i 1) 160))))
      (rule ((edge a b) (edge b c)) ((edge a c)))
      (rule ((edge a b) (edge b a)) ((loops a)))
      (rule ((edge a b) (edge b c) (= c (+ a 9))) ((union (P (N a) (N c)) (N b))))
      (rewrite (P a b) (P b a))
      (rule ((n i) (n j) (= "" (to-string (* i j)))) ((loops i)) :naive)
      {} (print-size n) (print-function P 200) (print-function loops 200))",
                                                             schedule))),
                testing::StartsWith("160\n"));
  }
}

// Three rows in turn lead to the same sub-join, so searches are split in the middle of recordings.
TEST(Threads, RecordedMatchesComeInTheSameOrder) {
  EXPECT_THAT(same_on_any_threads(with_numbers(R"(
    (relation a (i64 i64)) (relation b (i64 i64)) (ruleset make)
    (function f () i64 :merge (% (+ (* 31 old) new) 1000003)) (function total () i64 :merge (+ old new))
    (rule ((n i) (n j) (< j 3)) ((a (+ (* 3 i) j) i)) :ruleset make)
    (rule ((n i) (n j)) ((b i j) (b i (+ j 160)) (b i (+ j 320))) :ruleset make) (run make 1)
    (rule ((a p k) (b k y) (= 0 (% (+ k y) 120))) ((set (f) (* p y)) (set (total) 1))) (run 1)
    (extract (total)) (extract (f)))")),
              testing::StartsWith("1920\n"));
}

// A rule with enough matches to be applied beside its search. `m` numbers them.
std::string with_long_rule(std::string_view premise, std::string_view action,
                           std::string_view rest = "") {
  return with_numbers(fmt::format(R"(
    (relation few (i64)) (relation p (i64)) (datatype E (N i64) (P E E))
    (function f (i64) i64 :merge (+ old new))
    (rule ((n i)) ((p (* 2 i)) (few (% i 12)))) (run 1) (ruleset long)
    (rule ((few k) (n i) (n j) (= m (+ (* 25600 k) (+ (* 160 i) j))) {}) ({}) :ruleset long)
    (run long 1) {})",
                                  premise, action, rest));
}

// The rule writes the odd numbers, which would give it more matches if it saw them.
TEST(Threads, ASearchSeesNoRowThatIsAddedBesideIt) {
  EXPECT_THAT(same_on_any_threads(with_long_rule("(p (% m 320))", "(p (+ m 1))", "(print-size p)")),
              testing::StartsWith("153760\n"));
}

TEST(Threads, MatchesThatAreAppliedBesideTheirSearchKeepTheirOrder) {
  EXPECT_THAT(same_on_any_threads(with_long_rule(
                  "", "(union (P (N (% m 9973)) (N k)) (N (% m 50021))) (set (f (% m 2)) 1)",
                  "(extract (f 1)) (print-size) (print-function P 200)")),
              testing::StartsWith("153600\n"));
}

TEST(Threads, ARowLimitStopsAnOverlappedRuleAtTheSameMatch) {
  EXPECT_THAT(same_on_any_threads(with_long_rule("", "(N m)"), {.rows = 200'000}),
              HasSubstr("200001 rows"));
}

TEST(Threads, AnErrorBesideASearchIsReported) {
  for (const int at : {50'000, 307'199}) {
    EXPECT_THAT(same_on_any_threads(with_long_rule("", fmt::format("(N (/ m (- m {})))", at))),
                HasSubstr(fmt::format("(/ {} 0) has no value", at)));
  }
}

}  // namespace
}  // namespace roe::test
