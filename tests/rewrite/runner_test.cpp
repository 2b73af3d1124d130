#include <fmt/core.h>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::ElementsAre;

struct Trace {
  std::string printed;
  std::vector<StopReason> stops;
  std::vector<std::uint64_t> matches;
  std::vector<std::size_t> rows;
};

Trace trace(const std::string& program, const Limits& limits = {}, unsigned threads = 1) {
  Trace seen;
  InterpreterOptions options;
  options.runner.limits = limits;
  options.runner.threads = threads;
  options.runner.on_iteration = [&](const IterationReport& report) {
    seen.matches.push_back(report.matches);
    seen.rows.push_back(report.rows);
  };
  options.on_run = [&](Span, StopReason reason) { seen.stops.push_back(reason); };
  seen.printed = run(program, options);
  return seen;
}

constexpr std::string_view kCounter =
    "(relation n (i64)) (n 0) (rule ((n x) (< x 5)) ((n (+ x 1))))";

TEST(Runner, SaysWhyAScheduleEnded) {
  EXPECT_THAT(trace(fmt::format("{} (run 2) (run 9 :until (n 4)) (run 9) (run 1)", kCounter)).stops,
              ElementsAre(StopReason::Finished, StopReason::Finished, StopReason::Saturated,
                          StopReason::Saturated));
}

TEST(Runner, FindsEachMatchOnce) {
  const Trace seen = trace(
      fmt::format("{} (relation p (i64 i64)) (rule ((n a) (n b)) ((p a b))) (run 9)", kCounter));
  EXPECT_THAT(seen.matches, ElementsAre(1 + 1, 1 + 3, 1 + 5, 1 + 7, 1 + 9, 11, 0));
}

TEST(Runner, ThreadsChangeNeitherResultsNorMatchCounts) {
  const std::string program = sum_program(9) + "(print-size Add) (extract $sum 3)";
  const Trace alone = trace(program);
  const Trace shared = trace(program, {}, 4);
  EXPECT_THAT(alone.printed, testing::StartsWith("18660\n"));
  EXPECT_EQ(shared.printed, alone.printed);
  EXPECT_EQ(shared.matches, alone.matches);
}

TEST(Runner, TheRowLimitHoldsInsideAnIterationAndLeavesATerm) {
  const Trace seen = trace(sum_program(14) + "(extract $sum) (run 1)", {.rows = 5000});
  EXPECT_THAT(seen.stops, testing::Contains(StopReason::RowLimit));
  EXPECT_LE(std::ranges::max(seen.rows), 5010);
  EXPECT_EQ(std::ranges::count(seen.printed, 'V'), 14);
}

// 3000^3 partial matches, of which none is a match.
constexpr std::string_view kFruitlessJoin = R"(
  (sort Numbers (Vec i64)) (relation n (i64)) (ruleset fill) (n 0)
  (rule ((n x) (< x 3000)) ((n (+ x 1))) :ruleset fill) (run fill 9999)
  (rule ((n a) (n b) (n c) (< (+ a (+ b c)) 0)) ((panic "found")))
  (run 1) (print-size n))";

TEST(Runner, TheTimeLimitStopsAJoinThatFindsNothing) {
  for (const unsigned threads : {1U, 3U}) {
    EXPECT_EQ(trace(std::string(kFruitlessJoin), {.seconds = 0.2}, threads).stops.back(),
              StopReason::TimeLimit);
  }
}

TEST(Runner, CancellingStopsTheRunAndLaterCommandsStillWork) {
  std::atomic<bool> cancel = false;
  InterpreterOptions options;
  options.runner.limits.cancel = &cancel;
  options.runner.on_iteration = [&](const IterationReport& report) { cancel = report.rows == 3; };
  EXPECT_EQ(run(fmt::format("{} (run 9) (check (n 2)) (n 7) (print-size n)", kCounter), options),
            "4\n");
}

TEST(Runner, TheMemoryLimitUndoesTheIterationThatPassedIt) {
  const Trace seen = trace(R"((relation n (i64)) (relation p (i64 i64 i64)) (ruleset fill) (n 0)
                              (rule ((n x) (< x 999)) ((n (+ x 1))) :ruleset fill) (run fill 9999)
                              (rule ((n a) (n b) (n c)) ((p a b c))) (run 1) (print-size))",
                           {.memory_bytes = resident_bytes() + (std::size_t{100} << 20)});
  EXPECT_THAT(seen.stops, ElementsAre(StopReason::Saturated, StopReason::MemoryLimit));
  EXPECT_EQ(seen.printed, "((n 1000)\n (p 0))\n");
}

TEST(Runner, AStopDoesNotMakeAMergeCountAMatchTwice) {
  // The first run stops part of the way through the matches; after the delete there is room for
  // all.
  std::string program =
      R"((relation n (i64)) (relation seen (i64)) (relation ballast (i64)) (ruleset fill) (ruleset drop)
                           (function total () i64 :merge (+ old new)) (set (total) 0)
                           (rule ((n x)) ((seen x) (set (total) 1))))";
  for (int i = 0; i < 40; ++i) {
    program += fmt::format("(n {0}) (ballast {0})", i);
  }
  program +=
      "(run 1) (rule ((ballast x)) ((delete (ballast x))) :ruleset drop) (run drop 1) (run 1) "
      "(extract (total))";
  const Trace seen = trace(program, {.rows = 100});
  EXPECT_EQ(seen.stops.front(), StopReason::RowLimit);
  EXPECT_EQ(seen.printed, "40\n");
}

TEST(Runner, AFailedIterationChangesNothing) {
  EXPECT_EQ(run(R"((datatype T (A) (B) (W T)) (A) (B)
                   (rule ((= a (A)) (= b (B))) ((W a) (union a b) (panic "no")))
                   (fail (run 1)) (check (!= (A) (B))) (print-size W) (fail (run 1)))"),
            "0\n");
}

TEST(BackOff, HoldsARuleBackAndThenAppliesWhatWaited) {
  const std::string rules =
      "(relation a (i64)) (relation b (i64)) (a 1) (a 2) (a 3) (rule ((a x)) ((b x)))";
  const std::string scheduler = "(let-scheduler s (back-off :match-limit 2 :ban-length 3))";
  // With another rule busy, the ban runs its length; alone, it is cut short.
  EXPECT_THAT(trace(fmt::format("{} {} (run-schedule {} (repeat 5 (run-with s)))", rules, kCounter,
                                scheduler))
                  .matches,
              ElementsAre(1, 1, 1, 1 + 3, 1));
  EXPECT_THAT(
      trace(fmt::format("{} (run-schedule {} (saturate (run-with s)))", rules, scheduler)).matches,
      ElementsAre(0, 3, 0));
}

TEST(BackOff, WaitingMatchesFollowUnions) {
  EXPECT_EQ(run(R"((datatype T (N i64) (W T)) (ruleset join) (N 0) (N 1) (N 2)
                   (rule ((= t (N i))) ((W t))) (rewrite (N i) (N 0) :ruleset join)
                   (run-schedule (let-scheduler s (back-off :match-limit 2)) (run-with s) join (run-with s))
                   (print-size W))"),
            "1\n");
}

}  // namespace
}  // namespace roe::test
