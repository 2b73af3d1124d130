#include <limits>
#include <numeric>
#include <thread>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

using Graphs = Language;
using Runs = Language;

TEST_F(Graphs, KeepCongruenceWithoutARebuild) {
  Graph graph(rules);
  const Term first = graph.add(add(x, num(1)));
  const Term second = graph.add(add(y, num(1)));
  EXPECT_FALSE(graph.equal(first, second));
  EXPECT_FALSE(graph.equal(num(7), num(7)));
  EXPECT_EQ(graph.find(mul(x, num(9))), std::nullopt);
  EXPECT_TRUE(graph.unite(x, y));
  EXPECT_FALSE(graph.unite(y, x));
  EXPECT_TRUE(graph.equal(first, second));
  EXPECT_EQ(graph.find(second), first);
  EXPECT_THAT(graph.nodes(y), UnorderedElementsAre(x, y));
  EXPECT_THAT(graph.nodes(second), ElementsAre(add(graph.add(x), graph.add(num(1)))));
  EXPECT_EQ(graph.classes(expr).size(), 3);
  EXPECT_EQ(graph.rows(), 4);
  EXPECT_EQ(graph.snapshot().layout().row_count(), 4);
}

TEST_F(Graphs, AnswerQueries) {
  Graph graph(rules);
  const Term sum = graph.add(add(add(x, num(1)), num(5)));
  EXPECT_EQ(graph.query(add(var("_"), var("_"))).size(), 2);
  EXPECT_EQ(graph.query(add(a, a)).size(), 0);
  const std::vector<Match> large = graph.query({add(a, num(b)), rules.op(">")(b, 2)});
  ASSERT_EQ(large.size(), 1);
  EXPECT_EQ(large[0].root(), sum);
  EXPECT_EQ(large[0][b].as_i64(), 5);
  EXPECT_TRUE(graph.equal(large[0][a], add(x, num(1))));
  EXPECT_EQ(graph.query(eq(sum, add(a, b))).size(), 1);
  EXPECT_ERROR(large[0][c], "`?c` is not a variable of this pattern");
  EXPECT_ERROR(graph.query({add(a, b), num(a)}), "expected sort i64, found sort Expr");
}

TEST_F(Graphs, HaveFunctionsRelationsAndRetraction) {
  const Op low = rules.add_function("low", {expr}, Sort::i64(), rules.op("max"));
  const Op positive = rules.add_relation("positive", {expr});
  rules.add_rule({eq(a, num(b))}, {actions::set(low(a), b)});
  rules.add_rule({eq(c, add(a, b)), eq(var("m"), low(a)), eq(var("n"), low(b))},
                 {actions::set(low(c), plus(var("m"), var("n")))});
  rules.add_rule({rules.op(">")(low(a), 0)}, {positive(a)});
  Graph graph(rules);
  graph.add(add(x, num(2)));
  EXPECT_TRUE(graph.set(low(x), -1));
  EXPECT_FALSE(graph.set(low(x), -5));
  EXPECT_EQ(graph.run().stop_reason, StopReason::Saturated);
  EXPECT_EQ(graph.find(low(add(x, num(2)))), Term(1));
  EXPECT_EQ(graph.query(positive(a)).size(), 2);

  graph.unite(x, mul(y, y));
  EXPECT_TRUE(graph.subsume(x));
  EXPECT_EQ(graph.extract(x).term, mul(y, y));
  EXPECT_TRUE(graph.remove(low(x)));
  EXPECT_FALSE(graph.remove(low(x)));
  EXPECT_EQ(graph.find(low(x)), std::nullopt);
}

TEST_F(Graphs, RefuseBadInputAndLoseNothing) {
  const Op size = rules.add_function("size", {expr}, Sort::i64());
  Graph graph(rules);
  graph.set(size(x), 1);
  EXPECT_ERROR(graph.set(size(x), 2), "is set to both 1 and 2");
  EXPECT_ERROR(graph.add(add(y, a)), "`?a` is a variable");
  EXPECT_ERROR(graph.add(num(size(y))), "that row has not been set");
  EXPECT_ERROR(graph.add(num(rules.op("/")(1, 0))), "(/ 1 0) has no value");
  EXPECT_ERROR(graph.add(plus(1, 2.0)), "`+` cannot be used as (i64 f64)");
  EXPECT_ERROR(graph.add(eq(x, y)), "can be part of a rule, but not of a term");
  EXPECT_ERROR(graph.unite(1, 2), "cannot be united");
  EXPECT_ERROR(graph.unite(y, 2), "expected sort Expr, but `2` has sort i64");
  EXPECT_ERROR(graph.set(y, x), "use `add` or `unite`");
  EXPECT_ERROR(graph.extract(y), "is not in the graph; add it first");
  EXPECT_ERROR(graph.run({.schedule = "missing"}), "<schedule>:1:1: error: unknown ruleset");
  EXPECT_ERROR(graph.rules().add_sort("Expr"), "`Expr` is already the name of a sort");
  EXPECT_EQ(graph.rows(), 2);
}

TEST_F(Graphs, CopiesAreIndependentAndKnowTheirClasses) {
  Graph graph(rules);
  const Term early = graph.add(x);
  Graph copy = graph;
  const Term late = graph.add(y);
  copy.unite(early, num(1));
  copy.rules().add_constructor("Zero", {}, expr);
  EXPECT_TRUE(copy.equal(x, num(1)));
  EXPECT_EQ(graph.find(num(1)), std::nullopt);
  EXPECT_ERROR(graph.rules().op("Zero"), "unknown function");
  EXPECT_ERROR(copy.find(late), "is a class of another graph");
  EXPECT_ERROR(Graph(rules).add(early), "is a class of another graph");
}

TEST_F(Graphs, MixTextAndCppInBothDirections) {
  rules.add_primitive("gcd", [](std::int64_t m, std::int64_t n) { return std::gcd(m, n); });
  rules.load_text(
      "(constructor Gcd (Expr Expr) Expr) (rewrite (Gcd (Num m) (Num n)) (Num (gcd m n)))");
  const Op gcd = rules.op("Gcd");
  rules.add_rewrite(mul(a, num(1)), a);
  Graph graph(rules);
  graph.execute(R"((let $start (Mul (Name "x") (Gcd (Num 9) (Num 4)))))");
  graph.add(gcd(num(12), num(18)));
  EXPECT_EQ(graph.execute("(run 5) (extract (Gcd (Num 12) (Num 18)))"), "(Num 6)\n");
  EXPECT_EQ(graph.extract(graph.rules().parse("$start")).term, x);
}

TEST_F(Graphs, FollowAPop) {
  Graph graph(rules);
  graph.execute("(push) (datatype Inner (Leaf))");
  const Op leaf = graph.rules().op("Leaf");
  graph.add(leaf());
  graph.execute("(pop) (datatype Later (Wrap i64))");
  EXPECT_ERROR(graph.add(leaf()), "unknown function `Leaf`");
  const Term wrapped = graph.rules().op("Wrap")(1);
  EXPECT_EQ(graph.extract(graph.add(wrapped)).term, wrapped);
}

TEST_F(Graphs, PlaceAnErrorInARuleAtItsLineOfCpp) {
  const std::string line = std::to_string(__LINE__ + 1);
  const std::string message = error_from([&] { rules.add_rewrite(add(a, b), mul(a, c)); });
  EXPECT_THAT(message, testing::HasSubstr("graph_test.cpp:" + line + ":"));
  EXPECT_THAT(message, testing::HasSubstr("unbound variable `?c`"));
  EXPECT_THAT(message, testing::HasSubstr("(rewrite (Add ?a ?b) (Mul ?a ?c))"));
}

TEST_F(Graphs, ShowEveryPartOfARuleFromCppAsText) {
  EXPECT_ERROR(rules.add_rewrite(add(a, num(-1)), c, {.name = "n\"", .ruleset = "r"}),
               R"(| (rewrite (Add ?a (Num -1)) ?c :name "n\"" :ruleset r))");
  const auto always = [](const Graph&, const Match&) { return true; };
  EXPECT_ERROR(rules.add_rewrite(num(a), c, {.guard = always, .subsume = true}),
               "| (rewrite (Num ?a) ?c :when ((callback@1 (Num ?a) ?a)) :subsume)");
  const Op all = rules.add_relation("all", {Sort::boolean(), Sort::f64(), Sort::unit()});
  EXPECT_ERROR(rules.add_rule({all(true, 2.0, Term()), eq(a, x)}, {c}),
               R"(| (rule ((all true 2.0 ()) (= ?a (Name "x"))) (?c)))");
  EXPECT_ERROR(rules.add_rewrite(name("\xFF"), x), "byte 0xFF is not UTF-8");
}

TEST_F(Graphs, ResolveGenericPrimitivesInTermsAndInText) {
  const Op least = rules.op("ordering-min");
  Graph graph(rules);
  EXPECT_EQ(graph.add(num(least(3, 2))), graph.add(num(2)));
  EXPECT_ERROR(graph.add(least(1, 2.0)), "expected sort i64, but `2.0` has sort f64");
  EXPECT_ERROR(graph.add(num(least(1.0, 2.0))), "expected sort i64, but `(ordering-min ...)` has");
  EXPECT_ERROR(graph.execute("(ordering-min 1 2.0)"), "expected sort i64, found sort f64");
  graph.execute("(sort Mixed (UnstableFn (i64) f64))");
  EXPECT_ERROR(graph.execute(R"((unstable-fn "ordering-min" 1))"), "no declared UnstableFn sort");
  graph.execute("(sort Same (UnstableFn (i64) i64))");
  EXPECT_EQ(graph.execute(R"((extract (unstable-app (unstable-fn "ordering-min" 1) 5)))"), "1\n");
}

TEST_F(Graphs, RefuseAClassThatWasPopped) {
  Graph graph(rules);
  const Term kept = graph.add(num(0));
  graph.execute("(push)");
  const Term popped = graph.add(num(1));
  Graph copy = graph;
  graph.execute("(pop) (Num 7)");
  EXPECT_ERROR(graph.extract(popped), "no longer exists: a `pop`");
  EXPECT_ERROR(graph.add(add(popped, kept)), "no longer exists");
  EXPECT_NE(graph.add(num(7)), popped);
  EXPECT_EQ(graph.add(num(0)), kept);
  EXPECT_ERROR(Graph(graph).extract(popped), "no longer exists");
  EXPECT_EQ(copy.extract(popped).term, num(1));
  copy.execute("(pop) (Num 8)");
  EXPECT_ERROR(copy.extract(graph.add(num(7))), "another graph");
  EXPECT_EQ(copy.extract(kept).term, num(0));
}

TEST_F(Graphs, CountAnalysesRowsAgainstTheRowLimit) {
  Rules trees =
      Rules::from_text("(datatype T (Z) (L T) (R T) (G T)) (rule ((G t)) ((G (L t)) (G (R t))))");
  const auto analyse = [&]<class Fact>(Fact fact) {
    trees.add_analysis<Fact>(trees.sort("T"),
                             {.make = [=](const Graph&, const Term&) { return fact; },
                              .join = [](Fact first, Fact) { return first; }});
  };
  analyse(1);
  analyse('a');
  Graph graph(trees);
  graph.add(trees.parse("(G (Z))"));
  EXPECT_EQ(graph.run({.row_limit = 3000}).stop_reason, StopReason::RowLimit);
  EXPECT_NEAR(static_cast<double>(graph.rows()), 3000, 12);
}

TEST_F(Graphs, TouchNoFileUnlessAllowed) {
  const Scratch folder;
  const std::string inner = folder.write("inner.egg", "(relation edge (i64))");
  const std::string outer = folder.write("outer.egg", "(include \"" + inner + "\")");
  const std::string out = "\"" + (folder.path() / "out").string() + "\"";
  EXPECT_ERROR(Rules::from_file(outer), "files are turned off");
  Graph graph(Rules::from_file(inner));
  for (const std::string& command :
       {"(input edge " + out + ")", "(output " + out + " 1)", "(print-stats :file " + out + ")",
        "(print-function edge :file " + out + ")"}) {
    EXPECT_ERROR(graph.execute(command), "files are turned off") << command;
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "out"));
  EXPECT_EQ(Rules::from_file(outer, {.allow_files = true}).op("edge").name(), "edge");
  EXPECT_ERROR(Rules::shipped("algebra"),
               "it has arithmetic, bitvector, boolean, mlir_arith, relational");
}

TEST_F(Graphs, ExtractByTheCallersCostAndByDag) {
  Graph graph(rules);
  const Term shared = add(x, y);
  graph.unite(add(shared, shared), mul(shared, num(2)));
  const Term root = graph.add(add(shared, shared));
  EXPECT_EQ(graph.extract(root).cost, 11);
  EXPECT_EQ(graph.extract(root, {.extraction = ExtractionMethod::Greedy}).cost, 6);
  EXPECT_TRUE(graph.extract(root, {.extraction = ExtractionMethod::Exact}).is_optimal);
  const auto dear_sums = [&](const Graph&, const Term& node) { return node.is(add) ? 2.5 : 0.0; };
  const Best best = graph.extract({root, shared}, {.cost = dear_sums});
  EXPECT_THAT(best.terms, ElementsAre(mul(shared, num(2)), shared));
  EXPECT_EQ(best.cost, 5);
  EXPECT_EQ(subterms(best.terms).size(), 5);

  const auto always = [](double cost) {
    return [cost](const Graph&, const Term&) { return cost; };
  };
  EXPECT_ERROR(graph.extract(root, {.cost = always(-1)}), "a cost must be 0 or more");
  EXPECT_ERROR(graph.extract(root, {.cost = always(std::numeric_limits<double>::infinity())}),
               "has no term to extract");
}

TEST_F(Graphs, ExplainThroughRulesCallbacksAndUnions) {
  Graph graph(Rules::from_text("(datatype Expr (Num i64) (Name String) (Add Expr Expr))",
                               {.explanations = true}));
  graph.rules().add_rewrite(add(a, num(0)), a, {.name = "zero"});
  graph.rules().add_rewrite(
      add(a, b), [&](const Graph&, const Match& m) { return add(m[b], m[a]); }, {.name = "swap"});
  graph.add(add(y, x));
  graph.unite(y, num(0));
  graph.run();
  const Explanation why = graph.explain(add(y, x), x);
  EXPECT_EQ(why.start, add(y, x).to_string());
  EXPECT_EQ(why.steps.back().term, x.to_string());
  EXPECT_THAT(why.to_text(), AllOf(testing::HasSubstr("a union"), testing::HasSubstr("swap"),
                                   testing::HasSubstr("zero")));
  EXPECT_ERROR(graph.explain(x, y), "these terms are not equal");
  EXPECT_ERROR(Graph(rules).explain(x, x), "make the rules with `explanations`");
}

TEST_F(Runs, StopAtEachLimitAndGoOnFromThere) {
  add_sum_rules();
  Graph graph(rules);
  const Term sum = graph.add(long_sum(6));
  std::stop_source source;
  source.request_stop();
  EXPECT_EQ(graph.run({.stop = source.get_token()}).stop_reason, StopReason::Cancelled);
  EXPECT_EQ(graph.run({.time_limit = Seconds(0)}).stop_reason, StopReason::TimeLimit);
  EXPECT_EQ(graph.run({.memory_limit = 1}).stop_reason, StopReason::MemoryLimit);
  const RunResult once = graph.run({.iteration_limit = 1});
  EXPECT_EQ(once.stop_reason, StopReason::Finished);
  EXPECT_EQ(once.iterations, 1);
  EXPECT_EQ(once.matches, 5 + 4);
  EXPECT_EQ(graph.run({.row_limit = 100}).stop_reason, StopReason::RowLimit);
  EXPECT_LE(graph.rows(), 110);
  EXPECT_EQ(graph.extract(sum).cost, 17);
  const RunResult all = graph.run();
  EXPECT_EQ(all.stop_reason, StopReason::Saturated);
  EXPECT_EQ(all.rows, 729 - 128 + 1 + 6);
  EXPECT_GE(all.timings.total, all.timings.search + all.timings.apply + all.timings.rebuild);
  EXPECT_GT(all.timings.search.count(), 0);
}

TEST_F(Runs, AreCancelledInsideAnIteration) {
  std::stop_source source;
  int calls = 0;
  rules.add_rule({num(a), num(b), num(c)}, {}, {.guard = [&](const Graph&, const Match&) {
                   if (++calls == 10) {
                     std::jthread([&] { source.request_stop(); }).join();
                   }
                   return false;
                 }});
  Graph graph(rules);
  graph.add(long_sum(100));
  EXPECT_EQ(graph.run({.stop = source.get_token()}).stop_reason, StopReason::Cancelled);
  EXPECT_LT(calls, 100'000);
}

TEST_F(Runs, FollowTheirSchedule) {
  rules.add_rewrite(add(num(a), num(b)), num(plus(a, b)), {.ruleset = "fold"});
  rules.add_rewrite(num(45), x, {.ruleset = "last"});
  Graph graph(rules);
  const Term sum = graph.add(long_sum(10));
  EXPECT_EQ(graph.run({.schedule = "last"}).matches, 0);
  graph.run({.iteration_limit = 1, .schedule = "(saturate fold) last"});
  EXPECT_TRUE(graph.equal(sum, x));
}

TEST_F(Runs, CallAHookThatCanChangeTheGraphOrStop) {
  add_sum_rules();
  Graph graph(rules);
  graph.add(x);
  std::vector<std::size_t> rows;
  const auto hook = [&](Graph& same, const Progress& progress) {
    rows.push_back(progress.rows);
    if (progress.iterations == 1) {
      same.add(add(x, y));
      EXPECT_ERROR(same.run(), "a hook can add and unite terms, but cannot");
      EXPECT_ERROR(same.rules().add_sort("New"), "a hook can add and unite terms, but cannot");
    }
    return true;
  };
  EXPECT_EQ(graph.run({.on_iteration = hook}).stop_reason, StopReason::Saturated);
  EXPECT_THAT(rows, ElementsAre(1, 4, 4));

  graph.add(long_sum(6));
  const RunResult stopped =
      graph.run({.on_iteration = [](Graph&, const Progress& p) { return p.iterations < 2; }});
  EXPECT_EQ(stopped.stop_reason, StopReason::Finished);
  EXPECT_EQ(stopped.iterations, 2);
}

TEST_F(Runs, ReachTheSameGraphUnderAnyFairScheduler) {
  add_sum_rules();
  const auto few = [](const Scheduler::Backlog&) { return 7; };
  const auto last_resort = [](const Scheduler::Backlog& backlog) {
    return backlog.rule == "commute" || backlog.stalled ? backlog.matches : 0;
  };
  for (const Scheduler& scheduler :
       {Scheduler(few), Scheduler(last_resort), Scheduler::back_off(3, 2)}) {
    Graph graph(rules);
    graph.add(long_sum(5));
    const RunResult result = graph.run({.iteration_limit = kUnlimited, .scheduler = scheduler});
    EXPECT_EQ(result.stop_reason, StopReason::Saturated);
    EXPECT_EQ(result.rows, 243 - 64 + 1 + 5);
    EXPECT_GT(result.iterations, 10);
  }
}

TEST_F(Runs, AreNotSaturatedWhileASchedulerHoldsMatchesBack) {
  add_sum_rules();
  Graph graph(rules);
  graph.add(long_sum(5));
  const auto only_commute = [](const Scheduler::Backlog& backlog) {
    return backlog.rule == "commute" ? backlog.matches : 0;
  };
  const RunResult result = graph.run({.iteration_limit = kUnlimited, .scheduler = only_commute});
  EXPECT_EQ(result.stop_reason, StopReason::Finished);
  EXPECT_EQ(result.rows, 5 + 2 * 4);
}

TEST(PlainTerms, AreAddedInLinearTimeHoweverMuchTheyShare) {
  Graph graph(Rules::from_text("(datatype E (Num i64) (Add E E))"));
  const Op add = graph.rules().op("Add");
  Term term = graph.rules().op("Num")(1);
  for (int depth = 1; depth <= 100; ++depth) {
    term = add(term, term);
    graph.add(term);
    ASSERT_EQ(graph.rows(), depth + 1);
  }
}

}  // namespace
}  // namespace roe::test
