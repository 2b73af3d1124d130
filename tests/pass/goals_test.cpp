#include "lang/embedding.h"
#include "roe/pass/optimizer.h"

namespace roe::test {
namespace {

using Goals = Language;

TEST_F(Goals, EndOneCallAndSaySo) {
  add_sum_rules();
  const Optimizer optimizer(rules);
  const Term sum = long_sum(5);
  const Result reached = optimizer.optimize(sum, {.goal = {eq(sum, add(num(4), long_sum(4)))}});
  EXPECT_TRUE(reached.reached_goal);
  EXPECT_EQ(reached.iterations, 1);

  const Result missed = optimizer.optimize(sum, {.goal = {eq(sum, x)}});
  EXPECT_FALSE(missed.reached_goal);
  EXPECT_EQ(missed.stop_reason, StopReason::Saturated);
  EXPECT_EQ(missed.rows, optimizer.optimize(sum).rows);

  EXPECT_EQ(optimizer.optimize(sum, {.goal = {add(a, b)}}).iterations, 0);
}

TEST_F(Goals, ACallsHookRunsAfterTheOptimizersAndCanStopIt) {
  add_sum_rules();
  std::string calls;
  const Optimizer optimizer(rules, {.on_iteration = [&](Graph&, const Progress&) {
                              calls += 'o';
                              return true;
                            }});
  const Result result =
      optimizer.optimize(long_sum(5), {.on_iteration = [&](Graph&, const Progress& progress) {
                           calls += 'c';
                           return progress.iterations < 2;
                         }});
  EXPECT_EQ(calls, "ococ");
  EXPECT_FALSE(result.reached_goal);
}

TEST_F(Goals, ABareVariableMatchesEveryClassOfItsSort) {
  for (const bool explanations : {false, true}) {
    Rules text = Rules::from_text("(datatype E (A) (F E) (Id E)) (datatype U (B))",
                                  {.explanations = explanations});
    const Term any = var("e", text.sort("E"));
    text.add_rewrite(any, text.op("Id")(any), {.name = "wrap"});
    Graph graph(text);
    graph.add({text.parse("(F (A))"), text.parse("(B)")});
    EXPECT_EQ(graph.run().stop_reason, StopReason::Saturated);
    EXPECT_TRUE(graph.equal(text.parse("(Id (F (Id (A))))"), text.parse("(F (A))")));
    EXPECT_EQ(graph.execute("(print-size Id)"), "2\n");
    if (explanations) {
      EXPECT_THAT(graph.explain(text.parse("(A)"), text.parse("(Id (A))")).steps.at(0).rule,
                  testing::HasSubstr("wrap"));
    }
  }
  EXPECT_ERROR(rules.add_rewrite(a, add(a, num(0))), "sort");
}

}  // namespace
}  // namespace roe::test
