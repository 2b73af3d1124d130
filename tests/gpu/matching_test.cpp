#include <fmt/core.h>

#include "gpu/kernels/device_span.h"
#include "support/matching.h"
#include "support/on_device.h"

namespace roe::test {
namespace {

using DeviceMatcher = OnDevice;
using testing::HasSubstr;

// A function on its classes keeps a graph's rows on the host.
std::string hosted_sum_program(int variables) {
  std::string program = sum_program(variables);
  return program.insert(program.find("(run"),
                        "(function f (E) i64 :merge (min old new)) (set (f $sum) 1)");
}

TEST_P(DeviceMatcher, AgreesWithTheReference) {
  expect_agreement_with_reference(200, [] { return make(); });
}

TEST_P(DeviceMatcher, AgreesWhenHashesCollide) {
  expect_agreement_with_reference(60, [] { return make({.hash_mask = 1}); });
}

TEST_P(DeviceMatcher, AgreesWhenTheBudgetForcesTinyChunks) {
  expect_agreement_with_reference(60, [] { return make({.match_bytes = 400}); });
}

TEST_P(DeviceMatcher, WholeProgramsPrintWhatTheHostPrints) {
  check_property(60, [&](Choices& choices) {
    RandomPrograms programs(choices);
    std::string program = RandomPrograms::declarations() + "(push)" + programs.commands() + "(pop)";
    program += programs.commands() + RandomPrograms::dump();
    ASSERT_EQ(run_on(make(), program), run(program)) << program;
  });
}

TEST_P(DeviceMatcher, RunsARuleOnAnEmptyGraph) {
  EXPECT_EQ(
      run_on(make(), "(relation r (i64)) (rule ((= x (+ 1 2))) ((r x))) (run 2) (print-size r)"),
      "1\n");
  EXPECT_EQ(run_on(make(), "(relation r (i64)) (rule ((r x)) ((r 1))) (run 2) (print-size r)"),
            "0\n");
}

TEST_P(DeviceMatcher, LeavesStepsUnderASchedulerToTheHost) {
  run_on(
      make(),
      "(relation r ()) (rule () ((r))) (run-schedule (let-scheduler s (back-off)) (run-with s))");
  EXPECT_EQ(iterations.at(0).report.backend, "cpu");
  EXPECT_THAT(iterations.at(0).reason, HasSubstr("scheduler"));
}

TEST_P(DeviceMatcher, SendsOneImageAndThenOnlyChanges) {
  std::string program = "(function f (i64) i64 :merge (max old new)) (relation idle (i64))";
  for (int i = 0; i < 5000; ++i) {
    program += fmt::format("(idle {})", i);
  }
  program +=
      "(set (f 0) 0) (rule ((= n (f 0)) (< n 9)) ((set (f 0) (+ n 1)))) (run 20) (extract (f 0))";
  EXPECT_EQ(run_on(make(), program), "9\n");
  EXPECT_EQ(total(&DeviceActivity::images), 1);
  EXPECT_GT(iterations.at(0).report.device.bytes_uploaded, 5000 * 8);
  EXPECT_LT(iterations.at(5).report.device.bytes_uploaded, 2000);
}

TEST_P(DeviceMatcher, DropsMatchesThatChangeNothingButCountsThem) {
  EXPECT_EQ(run_on(make(), hosted_sum_program(7) + "(print-size Add)"), "1932\n");
  EXPECT_EQ(count_placed(Placement::DeviceMatching), iterations.size());
  EXPECT_GT(iterations.back().report.matches, 0);
  EXPECT_EQ(iterations.back().report.device.matches_downloaded, 0);
}

TEST_P(DeviceMatcher, KeepsOneOfTheMatchesThatHaveTheSameEffect) {
  const std::string program =
      R"((relation edge (i64 i64)) (relation source (i64)) (function f () i64 :merge old)
      (edge 1 2) (edge 1 3) (edge 1 4) (edge 2 3) (edge 3 3) (source 3)
      (rule ((edge a b)) ((source a))) (rule () ((set (f) 0))))";
  for (const std::uint64_t mask : {~std::uint64_t{0}, std::uint64_t{0}}) {
    EXPECT_EQ(run_on(make({.hash_mask = mask}), program + "(run 1) (print-size source)"), "3\n");
    EXPECT_EQ(iterations.at(0).rules.at(0).matches, 5);
    EXPECT_EQ(iterations.at(0).report.device.matches_downloaded, 2 + 1);
  }

  // Beside a delete, even a match whose row is there can matter.
  run_on(make(), program + "(rule () ((delete (source 3)))) (run 1)");
  EXPECT_EQ(iterations.at(0).report.device.matches_downloaded, 5 + 2);
}

TEST_P(DeviceMatcher, RunsAMergeForEveryMatchThatSetsAFunction) {
  EXPECT_EQ(
      run_on(make(), R"((relation r (i64)) (r 1) (r 2) (r 3) (function n () i64 :merge (+ old new))
                              (set (n) 1) (rule ((r x)) ((set (n) 1))) (run 1) (extract (n)))"),
      "4\n");
}

TEST_P(DeviceMatcher, LaunchesAsOftenForManyRulesAsForOne) {
  const auto activity = [&](int rules) {
    std::string program =
        "(relation e (i64 i64)) (function f (i64) i64 :merge old) (e 1 2) (e 2 3)";
    for (int i = 0; i < rules; ++i) {
      program += fmt::format("(rule ((e a b) (e b c) (!= a {})) ((set (f a) c)))", 10 + i);
    }
    run_on(make(), program + "(run 1)");
    EXPECT_EQ(iterations.at(0).report.matches, rules);
    return std::pair(total(&DeviceActivity::launches), total(&DeviceActivity::synchronisations));
  };
  EXPECT_EQ(activity(40), activity(1));
}

TEST_P(DeviceMatcher, TakesNoMoreMemoryForASearchThatItHasDoneBefore) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", sum_program(7)});
  const std::unique_ptr<Accelerator> device = make();
  const auto pool_after_a_search = [&] {
    run_search(*device, interpreter.engine().graph,
               interpreter.engine().rules[RuleId{1}].rule.query);
    return device->take_activity().pool_bytes;
  };
  pool_after_a_search();
  const std::uint64_t steady = pool_after_a_search();
  EXPECT_GT(steady, 0);
  EXPECT_EQ(pool_after_a_search(), steady);
}

// Each query's last atom has no row that passes, whatever the others bind. The host finds that
// once.
TEST_P(DeviceMatcher, BuildsNoCrossProductThatTheHostWouldSkip) {
  std::string facts = "(relation a (i64 i64)) (relation b (i64 i64)) (relation c (i64 i64))";
  for (int i = 0; i < 400; ++i) {
    facts += fmt::format("(a 0 {0}) (b 0 {0}) (c 0 {0}) (c 0 {1})", i + 1, i + 1000);
  }
  for (const char* query :
       {"(a x p) (c y q) (< q 0)", "(a x p) (c x q) (< q 0)", "(a x p) (c q q)",
        "(a x p) (b y r) (c z q) (< q 0)", R"((a x p) (c y q) (= (to-string q) "none"))"}) {
    const std::string program = facts + fmt::format("(rule ({}) ((a p x))) (run 1)", query);
    run_on(make({.match_bytes = std::size_t{64} << 10}), program);
    // The product alone would take 40 rounds or more.
    EXPECT_LT(total(&DeviceActivity::synchronisations), 36) << query;
    EXPECT_EQ(iterations.at(0).report.matches, 0);
  }
}

TEST_P(DeviceMatcher, KeepsThePartialMatchesThatCanBeCompleted) {
  check_property(25, [&](Choices& choices) {
    std::string program =
        "(relation a (i64 i64)) (relation b (i64 i64)) (relation c (i64 i64))"
        "(function sum () i64 :merge (+ old new))";
    for (int i = 0; i < 90; ++i) {
      program += fmt::format("({} {} {})", "abc"[i % 3], choices.below(3), choices.below(30));
    }
    const std::string query = choices.pick<std::string>(
        {"(a x p) (b x q) (> q 27)", "(a x p) (b x r) (c x q) (< q 3)",
         "(a x p) (b y r) (c y q) (< q 3)", R"((a x p) (b x q) (= (to-string q) "7"))",
         "(a x p) (= n (* x 4000000000)) (b y q) (< q n) (< q 4)"});
    program += fmt::format("(rule ({}) ((set (sum) (+ p (* 100 q))))) (run 1) (print-function sum)",
                           query);
    ASSERT_EQ(run_on(make({.match_bytes = 4000}), program), run(program)) << program;
  });
}

// In 32 bits, the 65537^2 candidates would count as 131073.
TEST_P(DeviceMatcher, CountsMoreCandidatesThanFitAWord) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", "(relation r (i64)) (rule ((r a) (r b)) ((r a)))"});
  EGraph& graph = interpreter.engine().graph;
  graph.transact(interpreter.runner().workers(), [&] {
    for (Word i = 0; i < 65537; ++i) {
      graph.add(TableId{0}, {&i, 1});
    }
  });
  struct UpToALimit final : MatchSink {
    std::size_t seen = 0;
    bool take(Key /*words*/, std::size_t count) override { return (seen += count) < 200'000; }
  } sink;
  Plan plan(interpreter.engine().rules[RuleId{0}].rule.query);
  make({.match_bytes = std::size_t{4} << 20})->search(graph, {plan, {}, 0, {}}, sink);
  EXPECT_GE(sink.seen, 200'000);
}

TEST(Totals, LocatesACandidateBeyondAWord) {
  std::array<std::uint64_t, 4> ends = {3, 3, 5'000'000'000, 9'000'000'000};
  const gpu::Totals totals{{ends.data(), ends.size()}};
  gpu::in_emulated_kernel = true;
  const gpu::Totals::Place last = totals.locate(4'999'999'999);
  const gpu::Totals::Place next = totals.locate(5'000'000'000);
  gpu::in_emulated_kernel = false;
  EXPECT_EQ(std::pair(last.owner, last.rank), std::pair(2UL, 4'999'999'996UL));
  EXPECT_EQ(std::pair(next.owner, next.rank), std::pair(3UL, 0UL));
}

ROE_ON_EVERY_DEVICE(DeviceMatcher);

}  // namespace
}  // namespace roe::test
