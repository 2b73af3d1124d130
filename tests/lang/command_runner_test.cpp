#include "roe/lang/command_runner.h"

#include <fmt/core.h>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using CommandRunning = Language;

TEST_F(CommandRunning, GivesOutputsWarningsAndStopReasonsAsValues) {
  add_sum_rules();
  Graph graph(rules);
  graph.add(long_sum(9));
  CommandRunner runner(graph, {.row_limit = 100});
  const CommandResults results = runner.run(Commands(R"(
    (extract (Add (Num 1) (Num 1))) (run 0) (run 50) (print-size Num) (print-function Num 2))"));
  ASSERT_EQ(results.outputs.size(), 3);
  const auto& best = std::get<printed::BestTerm>(results.outputs[0]);
  EXPECT_EQ(best.cost, 5);
  EXPECT_EQ(graph.rules().parse(best.term), add(num(1), num(1)));
  EXPECT_EQ(std::get<printed::Size>(results.outputs[1]).rows, 9);
  const auto& rows = std::get<printed::Rows>(results.outputs[2]).rows;
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(graph.rules().parse(rows[1].arguments[0]), Term(1));
  EXPECT_THAT(results.stop_reasons, ElementsAre(StopReason::Finished, StopReason::RowLimit));
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("the row limit was reached")));
  EXPECT_EQ(runner.cut_short(), StopReason::RowLimit);
  runner.restart_limits();
  EXPECT_EQ(runner.cut_short(), std::nullopt);
}

TEST_F(CommandRunning, APrintedFunctionValueKeepsItsCallee) {
  Graph graph(rules);
  const CommandResults results = CommandRunner(graph).run(Commands(R"(
    (sort Fn (UnstableFn (Expr) Expr)) (extract (unstable-fn "Add" (Num 1))))"));
  const Term back = graph.rules().parse(std::get<printed::BestTerm>(results.outputs[0]).term);
  EXPECT_EQ(back.to_string(), R"((unstable-fn "Add" (Num 1)))");
}

TEST_F(CommandRunning, KeepsTheSharingOfAPrintedTerm) {
  Term tower = x;
  for (int level = 0; level < 20; ++level) {
    tower = add(tower, tower);
  }
  Graph graph(rules);
  graph.unite(tower, add(tower[0], tower[0]));
  graph.rules().load_text("(function top () Expr :no-merge)");
  graph.set(graph.rules().op("top")(), tower);
  const CommandResults results = CommandRunner(graph).run(Commands("(extract (top))"));
  const Term back = graph.rules().parse(std::get<printed::BestTerm>(results.outputs[0]).term);
  EXPECT_EQ(subterms(back).size(), 21);
  EXPECT_EQ(back, tower);
}

TEST_F(CommandRunning, RunsCommandsOneByOneAndGoesOnAfterAnError) {
  Graph graph(rules);
  const Commands commands("(let $a (Num 1))\n(check (Num 2))\n(let $b (Num 2))", "mine.egg", 10);
  CommandRunner runner(graph);
  runner.run(commands[0]);
  EXPECT_ERROR(runner.run(commands[1]), "mine.egg:11:1: error: check failed");
  runner.run(commands[2]);
  runner.run(commands[1]);
  EXPECT_EQ(graph.rules().global("$b"), graph.find(num(2)));
  EXPECT_ERROR(commands[3], "no command at index 3");
  EXPECT_ERROR(graph.run(), "only that can run it");
}

TEST_F(CommandRunning, LeavesNothingOfItsOptionsBehind) {
  add_sum_rules();
  Graph graph(rules);
  graph.add(long_sum(5));
  std::size_t iterations = 0;
  {
    CommandRunner runner(
        graph, {.row_limit = 12, .scheduler = Scheduler::back_off(1, 100)},
        {.on_progress = [&](const IterationProgress&) { ++iterations; }, .print_lets = true});
    runner.run(Commands("(run 1)"));
    EXPECT_EQ(graph.rows(), 9);  // Both rules were held back.
  }
  const std::size_t heard = iterations;
  EXPECT_NE(heard, 0);
  EXPECT_EQ(graph.execute("(run 100) (print-size Add)"), "180\n");
  EXPECT_EQ(graph.execute(R"((extract (Mul (Num 7) (Num 7))))"), "(Mul (Num 7) (Num 7))\n");
  EXPECT_EQ(iterations, heard);
}

TEST_F(CommandRunning, TheSameCommandsCanRunTwiceAndStillBeProved) {
  Graph graph(Rules::from_text("(relation r (i64)) (relation s (i64))",
                               {.explanations = true, .opaque_leaves = false}));
  const Commands commands("(for ((r x)) ((s x)))");
  CommandRunner runner(graph);
  for (int round = 0; round < 2; ++round) {
    runner.run(Commands(fmt::format("(r {})", round)));
    runner.run(commands);
    const Commands goal(fmt::format("(prove (s {}))", round));
    EXPECT_THAT(printed::to_text(runner.run(goal).outputs.at(0)), HasSubstr("; rule at"));
  }
}

TEST_F(CommandRunning, ReportsEachIterationAndRule) {
  rules.load_text("(birewrite (Mul a b) (Mul b a)) (ruleset idle)\n(rule () () :ruleset idle)");
  add_sum_rules();
  Graph graph(rules);
  graph.add(long_sum(3));
  EXPECT_ERROR(graph.take_report(), "call `start_report` first");
  graph.start_report();
  const RunResult run = graph.run();
  const RunReport brief = graph.take_report();
  ASSERT_EQ(brief.runs.size(), 1);
  EXPECT_EQ(brief.runs[0].stop_reason, StopReason::Saturated);
  EXPECT_EQ(brief.runs[0].iterations.size(), run.iterations);
  ASSERT_EQ(brief.rules.size(), 5);
  const auto commute = std::ranges::find(brief.rules, "commute", &RunReport::Rule::name);
  ASSERT_NE(commute, brief.rules.end());
  EXPECT_EQ(commute[0].total.matches + commute[1].total.matches, run.matches);

  graph.start_report(true);
  graph.execute("(Mul (Num 0) (Num 1))\n(run 1)");
  const RunReport detailed = graph.take_report();
  ASSERT_EQ(detailed.rules.size(), 5);
  EXPECT_EQ(detailed.rules[0].arrow + detailed.rules[1].arrow + detailed.rules[2].arrow, "=><=");
  EXPECT_EQ(detailed.rules[2].ruleset, "idle");
  EXPECT_EQ(detailed.rules[0].total.rows_added, 1);
  EXPECT_FALSE(detailed.rules[0].plan.empty());
  EXPECT_EQ(detailed.runs.at(0).place.value_or(SourceLocation()).line, 2);
}

TEST(CommandTable, EachRowGivesHelpAndSaysWhereItsCommandMayStand) {
  std::set<std::string_view> names;
  for (const CommandRow& row : command_table()) {
    EXPECT_TRUE(names.insert(row.name).second) << row.name;
    EXPECT_EQ(row.group.empty(), row.meaning.empty()) << row.name;
    const std::string bare = "(" + std::string(row.name) + ")";
    if (row.least != 0 && !row.has(CommandRow::OnlyScheduled)) {
      EXPECT_THAT(error_of(bare), HasSubstr("too few items; expected " + std::string(row.usage)));
    }
    const bool is_schedule =
        row.name == "run" || row.name == "run-schedule" || row.name == "let-scheduler";
    const bool is_refused =
        error_of("(run-schedule " + bare + ")").find("expected a schedule") != std::string::npos;
    EXPECT_EQ(is_refused, !is_schedule && !row.has(CommandRow::Scheduled)) << row.name;
  }
  EXPECT_EQ(command_help().front().name, "datatype");
}

}  // namespace
}  // namespace roe::test
