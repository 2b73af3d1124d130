// What an `Optimizer` finds beyond one graph, and what must hold across its restarts.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "lang/embedding.h"
#include "roe/pass/optimizer.h"
#include "support/property.h"

namespace roe::test {
namespace {

// The shipped arithmetic, with terms that are far larger than they need be.
struct Searches : testing::Test {
  explicit Searches(const LanguageOptions& language = {}) : rules(language) {
    rules.load_shipped("arithmetic");
  }

  Term call(std::string_view op, const Term& a, const Term& b) const { return rules.op(op)(a, b); }
  Term num(std::int64_t value) const { return rules.op("Num")(value); }
  Term leaf(int number) const { return rules.op("Var")(fmt::format("x{}", number)); }

  Term sum_of(std::span<const int> leaves) const {
    Term sum = leaf(leaves.front());
    for (const int number : leaves.subspan(1)) {
      sum = call("Add", sum, leaf(number));
    }
    return sum;
  }

  // x0 + x1 + ... - x1 - ..., which is x0.
  Term cancelling(int count) const {
    Term term = leaf(0);
    for (const char* op : {"Add", "Sub"}) {
      for (int i = 1; i <= count; ++i) {
        term = call(op, term, leaf(i));
      }
    }
    return term;
  }

  Term random_term(Choices& choices, std::uint32_t calls) const {
    std::vector<Term> parts(calls + 1);
    for (Term& part : parts) {
      const auto number = static_cast<int>(choices.below(4));
      part = choices.one_in(4) ? num(number) : leaf(number);
    }
    while (parts.size() > 1) {
      const auto left = parts.begin() + choices.below(parts.size() - 1);
      *left = call(choices.pick<std::string>({"Add", "Sub", "Add", "Mul"}), left[0], left[1]);
      parts.erase(left + 1);
    }
    return parts.front();
  }

  // In the integers modulo 2^64.
  static std::uint64_t value_of(const Term& root) {
    std::unordered_map<Term, std::uint64_t> values;
    for (const Term& term : subterms(root)) {
      const std::string& op = term.op().name();
      const std::uint64_t a = values[term[0]];
      const std::uint64_t b = values[term.args().back()];
      const std::map<std::string, std::uint64_t> calls = {
          {"Add", a + b}, {"Sub", a - b}, {"Mul", a * b}, {"Neg", 0 - a}};
      values[term] = op == "Num"   ? static_cast<std::uint64_t>(term[0].as_i64())
                     : op == "Var" ? std::hash<std::string>()(term[0].as_string())
                                   : calls.at(op);
    }
    return values.at(root);
  }

  double cost_of(const Term& term, const Options& options = {}) const {
    Graph graph(rules);
    graph.add(term);
    return graph.cost(term, options);
  }

  Rules rules;
};

TEST_F(Searches, FindWhatOneGraphCannot) {
  const Term term = cancelling(8);
  const Result single = Optimizer(rules, {.effort = 1}).optimize(term);
  EXPECT_GT(single.cost, 2);
  EXPECT_EQ(single.graphs, 1);

  const Result found = Optimizer(rules).optimize(term);
  EXPECT_EQ(found.term, leaf(0));
  EXPECT_EQ(found.input_cost, 50);
  EXPECT_EQ(found.stop_reason, StopReason::RowLimit);  // Though the graph of x0 saturates.
  EXPECT_EQ(found.rows, single.rows);
  EXPECT_EQ(found.gains.back().cost, 2);
  EXPECT_LE(found.gains.back().work, found.work);
}

TEST_F(Searches, ProveLongSumsEqualEvenPastTheRowLimit) {
  std::vector<int> leaves(300);
  std::iota(leaves.begin(), leaves.end(), 0);
  const Term sum = sum_of(leaves);
  std::ranges::reverse(leaves);
  for (const std::size_t rows : {std::size_t{10'000}, std::size_t{200}}) {
    const Optimizer optimizer(rules, {.row_limit = rows});
    EXPECT_TRUE(optimizer.optimize(sum, {.goal = {eq(sum, sum_of(leaves))}}).reached_goal);
    EXPECT_FALSE(
        optimizer.optimize(sum, {.goal = {eq(sum, call("Add", sum, leaf(0)))}}).reached_goal);
  }
}

TEST_F(Searches, CollectLikeTerms) {
  Term sum = call("Mul", num(3), leaf(0));
  for (int i = 1; i < 60; ++i) {
    sum = call("Add", sum, call("Mul", num(3 + 2 * (i % 7)), leaf(i % 5)));
  }
  const Result result = Optimizer(rules).optimize(sum);
  EXPECT_EQ(value_of(result.term), value_of(sum));
  EXPECT_LE(result.cost, 5 * 6 + 4);
}

TEST_F(Searches, ProveAPolynomialIdentity) {
  const auto product = [&](std::int64_t factor, std::array<int, 3> leaves) {
    return std::accumulate(
        leaves.begin(), leaves.end(), num(factor),
        [&](const Term& left, int number) { return call("Mul", left, leaf(number)); });
  };
  const Term base = call("Sub", leaf(0), leaf(1));
  const Term cube = call("Mul", base, call("Mul", base, base));
  const Term expanded = call("Sub", call("Add", product(3, {1, 0, 1}), product(1, {0, 0, 0})),
                             call("Add", product(1, {1, 1, 1}), product(3, {0, 1, 0})));
  EXPECT_TRUE(Optimizer(rules).optimize(cube, {.goal = {eq(cube, expanded)}}).reached_goal);
}

TEST_F(Searches, TakeNoLawFromARulesetThatTheScheduleLeavesOut) {
  const Rules apart = Rules::from_text(R"(
    (datatype E (V i64) (Add E E) (F E)) (ruleset loose)
    (rewrite (Add a b) (Add b a) :ruleset loose) (rewrite (Add (Add a b) c) (Add a (Add b c)) :ruleset loose)
    (rewrite (Add a b) (Add (F a) b)))");
  const Term left = apart.parse("(Add (Add (V 0) (V 1)) (V 2))");
  const Budget budget = {.iteration_limit = 1000,
                         .row_limit = 300,
                         .goal = {eq(left, apart.parse("(Add (V 1) (Add (V 2) (V 0)))"))}};
  const Result result = Optimizer(apart).optimize(left, budget);
  EXPECT_GT(result.graphs, 1);
  EXPECT_FALSE(result.reached_goal);
}

TEST_F(Searches, AnEffortOfOneIsARunOfOneGraph) {
  Graph graph(rules);
  const Term root = graph.add(cancelling(8));
  const RunResult run = graph.run();
  const Result result = Optimizer(rules).optimize(cancelling(8), {.effort = 1});
  EXPECT_EQ(result.term, graph.extract(root).term);
  EXPECT_EQ(std::tie(result.rows, result.matches), std::tie(run.rows, run.matches));
  EXPECT_ERROR(Optimizer(rules, {.effort = 0.5}), "must be at least 1");
  EXPECT_ERROR(Optimizer(rules).optimize(leaf(0), {.effort = std::nan("")}), "must be at least 1");
}

TEST_F(Searches, SaySaturatedWheneverTheInputsGraphSaturates) {
  const Optimizer optimizer(rules);
  const Result small = optimizer.optimize(sum_of(std::array{0, 1, 2, 3}));
  EXPECT_EQ(small.stop_reason, StopReason::Saturated);
  EXPECT_EQ(small.graphs, 1);
  const Result large = optimizer.optimize(sum_of(std::array{0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(large.stop_reason, StopReason::Saturated);
  EXPECT_EQ(large.rows, 6058);
}

TEST_F(Searches, GiveEqualTermsAtTheirTrueCostOnAnyThreadsAndMoreEffortNeverHurts) {
  const Optimizer alone(rules, {.row_limit = 1500});
  const Optimizer shared(rules, {.row_limit = 1500, .threads = 3});
  std::vector<Term> terms;
  std::vector<Term> answers;
  int gains = 0;
  check_property(25, [&](Choices& choices) {
    const Term& term = terms.emplace_back(random_term(choices, 10 + choices.below(30)));
    const Result result = alone.optimize(term);
    answers.push_back(result.term);
    EXPECT_EQ(value_of(result.term), value_of(term)) << term;
    EXPECT_EQ(result.cost, cost_of(result.term));
    EXPECT_EQ(result.input_cost, cost_of(term));
    EXPECT_LE(result.work, (8 + 4) * 1500);

    const Result on_threads = shared.optimize(term);
    EXPECT_EQ(std::tie(on_threads.term, on_threads.work), std::tie(result.term, result.work));
    const double single = alone.optimize(term, {.effort = 1}).cost;
    EXPECT_LE(single, result.input_cost);
    EXPECT_LE(result.cost, single);
    const Result longer = alone.optimize(term, {.effort = 40});
    EXPECT_LE(longer.cost, result.cost);
    EXPECT_EQ(value_of(longer.term), value_of(term)) << term;
    gains += result.cost < single ? 1 : 0;
  });
  EXPECT_GT(gains, 5);
  const std::vector<Result> each = alone.optimize_each(terms, 3);
  EXPECT_TRUE(std::ranges::equal(each, answers, {}, &Result::term));
}

TEST_F(Searches, FollowEachKindOfCostForSeveralRoots) {
  const auto twice = [](const Graph& /*graph*/, const Term& /*node*/) { return 2.0; };
  const auto depth = [](const Graph& /*graph*/, const Term& /*node*/,
                        std::span<const double> below) {
    return 1 + *std::ranges::max_element(below);
  };
  const Term term = cancelling(7);
  const std::vector<Term> roots = {term, call("Mul", term, leaf(9))};
  const std::vector<std::pair<Options, double>> cases = {
      {{}, 2 + 6},
      {{.cost = twice}, 2 + 6},
      {{.total_cost = depth}, 1 + 2},
      {{.extraction = ExtractionMethod::Greedy}, 6},
      {{.row_limit = 4000, .extraction = ExtractionMethod::Greedy, .cost = twice}, 6},
      {{.scheduler = Scheduler::back_off(100)}, 2 + 6}};
  for (const auto& [options, cost] : cases) {
    const Result result = Optimizer(rules, options).optimize(roots);
    EXPECT_EQ(result.cost, cost);
    EXPECT_EQ(result.term, leaf(0));
    EXPECT_EQ(value_of(result.terms.at(1)), value_of(roots[1]));
    EXPECT_GT(result.input_cost, 2 * cost);
  }
}

TEST_F(Searches, KeepTheRulesOwnFactsAndAnalyses) {
  rules.load_text(R"((union (Var "x0") (Num 7)))");
  rules.add_analysis<bool>(
      rules.sort("Arith"),
      {.make = [this](const Graph&, const Term& node) { return node == leaf(20); },
       .join = [](bool a, bool b) { return a || b; },
       .equal_to =
           [this](bool is_five) { return is_five ? std::optional(num(5)) : std::nullopt; }});
  EXPECT_EQ(Optimizer(rules).optimize(call("Add", cancelling(7), leaf(20))).term, num(12));
}

TEST_F(Searches, ShowAHookEveryGraphWithTheInputInIt) {
  const Term term = cancelling(8);
  std::size_t graphs = 0;
  const auto stop_in_third = [&](Graph& graph, const Progress& progress) {
    EXPECT_EQ(value_of(graph.extract(term).term), value_of(term));
    graphs += progress.iterations == 1 ? 1 : 0;
    return graphs < 3;
  };
  const Result result = Optimizer(rules).optimize(term, {.on_iteration = stop_in_third});
  EXPECT_EQ(result.graphs, 3);
  EXPECT_EQ(result.stop_reason, StopReason::Finished);
}

TEST_F(Searches, ObeyASchedulerThatForbidsARule) {
  const auto only_regrouping = [](const Scheduler::Backlog& backlog) {
    const bool is_allowed = backlog.rule.find("commutes") != std::string_view::npos ||
                            backlog.rule.find("associates") != std::string_view::npos;
    return is_allowed ? backlog.matches : 0;
  };
  const Result result = Optimizer(rules, {.scheduler = only_regrouping}).optimize(cancelling(12));
  EXPECT_GT(result.graphs, 1);
  EXPECT_EQ(result.cost, result.input_cost);
}

TEST_F(Searches, ReturnNoTermThatARuleSubsumes) {
  rules.load_text(R"((constructor Lowered (Arith) Arith :cost 9)
                     (rewrite (Var "x0") (Lowered (Num 0)) :subsume))");
  const Result result = Optimizer(rules).optimize(cancelling(8));
  EXPECT_EQ(result.term.to_string(), "(Lowered (Num 0))");
  EXPECT_EQ(result.input_cost, std::numeric_limits<double>::infinity());
}

TEST_F(Searches, GoOnUntilAnUnextractableInputHasATerm) {
  rules.load_text(R"((constructor High (Arith) Arith :unextractable)
                     (rewrite (High (Var "x0")) (Num 1)))");
  const Op high = rules.op("High");
  EXPECT_EQ(Optimizer(rules).optimize(high(cancelling(2))).term, num(1));
  EXPECT_ERROR(Optimizer(rules).optimize(high(sum_of(std::array{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}))),
               "has no term to extract");
}

TEST_F(Searches, NeverRationWhatTheScheduleSaturates) {
  // If `check` ran before `types` had finished, it would panic.
  rules.load_text(R"((ruleset types) (ruleset check) (ruleset all)
    (sort Type) (constructor Int () Type) (constructor type (Arith) Type)
    (rule ((= e (Add a b))) ((union (type e) (Int))) :ruleset types)
    (rule ((= e (Add a b))) ((type e)) :ruleset check)
    (rule ((!= (type e) (Int))) ((panic "untyped")) :ruleset check)
    (rewrite (Add a b) (Add b a) :ruleset all)
    (rewrite (Add (Add a b) c) (Add a (Add b c)) :ruleset all))");
  std::vector<int> leaves(40);
  std::iota(leaves.begin(), leaves.end(), 0);
  const Optimizer optimizer(rules, {.schedule = "(saturate types) check all"});
  EXPECT_GT(optimizer.optimize(sum_of(leaves)).graphs, 2);
}

TEST_F(Searches, GiveTheInputWhenTheyHaveNoTimeAndTheUsualAnswerWhenTheyHavePlenty) {
  const Optimizer optimizer(rules);
  const Term term = cancelling(12);
  const Result hurried = optimizer.optimize(term, {.time_limit = Seconds(0)});
  EXPECT_EQ(hurried.stop_reason, StopReason::TimeLimit);
  EXPECT_EQ(hurried.term, term);
  const Result usual = optimizer.optimize(term);
  const Result limited = optimizer.optimize(term, {.time_limit = std::chrono::hours(1)});
  EXPECT_EQ(std::tie(limited.term, limited.work), std::tie(usual.term, usual.work));
}

TEST_F(Searches, ProveEqualityFromBothSides) {
  const Term a = sum_of(std::array{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const Term b = sum_of(std::array{7, 2, 11, 5, 0, 9, 3, 6, 10, 1, 8, 4});
  const Optimizer optimizer(rules);
  EXPECT_FALSE(optimizer.optimize(a, {.goal = {eq(a, b)}, .effort = 1}).reached_goal);
  const Result result = optimizer.optimize(a, {.goal = {eq(a, b)}});
  EXPECT_TRUE(result.reached_goal);
  EXPECT_EQ(result.stop_reason, StopReason::Goal);
  EXPECT_FALSE(optimizer.optimize(a, {.goal = {eq(a, call("Add", b, leaf(0)))}}).reached_goal);
}

TEST_F(Searches, SayWhichAlternativeTheyReach) {
  const Term term = call("Mul", cancelling(8), num(3));
  const Term scaled = call("Mul", leaf(0), rules.op("Num")(var("n")));
  const Optimizer optimizer(rules);
  const Result result =
      optimizer.optimize(term, {.goal = {any_of({eq(term, leaf(1)), eq(term, scaled)})}});
  EXPECT_TRUE(result.reached_goal);
  EXPECT_EQ(result.alternative, 1);
  const auto is_over = [&](int least) {
    const std::vector goal = {eq(term, scaled), rules.op(">")(var("n"), least)};
    return optimizer.optimize(term, {.goal = goal}).reached_goal;
  };
  EXPECT_TRUE(is_over(2));
  EXPECT_FALSE(is_over(3));  // The same query, with another parameter.
  const Term choice = any_of({eq(term, leaf(1))});
  EXPECT_ERROR(optimizer.optimize(term, {.goal = {choice, choice}}), "only once");
}

TEST(Guides, LeadUphillThroughTermsAndPatterns) {
  // Each guide is about 20 iterations from the one before, and a run has 30.
  const Rules rules = Rules::from_text(R"((datatype E (N i64) (Box i64 E :cost 5) (Goal :cost 1))
    (rewrite (N n) (Box 0 (N 0)) :when ((= n 1)))
    (rewrite (Box k e) (Box (+ k 1) e))
    (rewrite (Box 60 e) (Goal)))",
                                       {.explanations = true});
  const Optimizer optimizer(rules);
  const Term start = rules.parse("(N 1)");
  EXPECT_EQ(optimizer.optimize(start).term, start);

  const Result result = optimizer.optimize(
      start, {.guides = {rules.parse("(Box 20 _)"), rules.parse("(Box 40 (N 0))")}});
  EXPECT_EQ(result.term.to_string(), "(Goal)");
  EXPECT_EQ(result.guides_reached, 2);
  EXPECT_NE(result.stop_reason, StopReason::Saturated);
  EXPECT_EQ(result.explanations.at(0).steps.size(), 62);

  const Result lost = optimizer.optimize(start, {.guides = {rules.parse("(Box 20 (N 5))")}});
  EXPECT_EQ(lost.guides_reached, 0);
  EXPECT_EQ(lost.term, start);
  EXPECT_FALSE(lost.reached_goal);
}

struct ExplainedSearches : Searches {
  ExplainedSearches() : Searches({.explanations = true}) {}

  // Each step must be one that its rule, applied once in its direction, makes.
  void expect_chain(const Explanation& chain, const Term& from, const Term& to) const {
    EXPECT_EQ(chain.start, from.to_string());
    Term before = from;
    for (const Explanation::Step& step : chain.steps) {
      const Term after = rules.parse(step.term);
      Rules one({.leaves_out = [&](const RuleInfo& rule) { return rule.name != step.rule; }});
      one.load_shipped("arithmetic");
      Graph graph(one);
      graph.add(step.is_reversed ? after : before);
      graph.run({.iteration_limit = 1});
      EXPECT_TRUE(graph.equal(before, after)) << step.rule << ": " << before << " = " << after;
      before = after;
    }
    EXPECT_EQ(before, to);
  }
};

TEST_F(ExplainedSearches, ChainTheStepsOfAllTheirGraphs) {
  const Optimizer optimizer(rules);
  const Term term = cancelling(7);
  const Result result = optimizer.optimize(term);
  ASSERT_EQ(result.term, leaf(0));
  EXPECT_GT(result.gains.size(), 1);
  expect_chain(result.explanations.at(0), term, result.term);

  const Term a = sum_of(std::array{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Term b = sum_of(std::array{7, 2, 5, 0, 9, 3, 6, 1, 8, 4});
  const Result proved = optimizer.optimize(a, {.goal = {eq(a, b)}});
  EXPECT_GT(proved.graphs, 1);
  expect_chain(proved.explanations.at(1), a, b);
}

// Costs come from rules here, and the rewrite goes one way, so a restart alone would lose its way.
TEST(MatrixChains, ComeNearTheOptimumAtTheirTrueCost) {
  const Rules rules = Rules::from_text(R"(
    (with-dynamic-cost (datatype M (In i64 i64 i64 :cost 0) (Times M M)))
    (function h (M) i64 :no-merge) (function w (M) i64 :no-merge)
    (rule ((= m (In k a b))) ((set (h m) a) (set (w m) b)))
    (rule ((= m (Times a b)) (= x (h a)) (= y (w a)) (= z (w b)))
          ((set (h m) x) (set (w m) z) (set-cost (Times a b) (* x (* y z)))))
    (rewrite (Times (Times a b) c) (Times a (Times b c))))");
  constexpr std::size_t kCount = 40;
  const auto side = [](std::size_t i) { return 5 + (i * i * 37 + 60) % 97; };
  std::vector least(kCount + 1, std::vector<std::size_t>(kCount + 1, 3));
  Term chain = rules.op("In")(0, side(0), side(1));
  for (std::size_t end = 2; end <= kCount; ++end) {
    chain = rules.op("Times")(chain, rules.op("In")(end, side(end - 1), side(end)));
    for (std::size_t begin = end - 1; begin-- != 0;) {
      least[begin][end] = kUnlimited;
      for (std::size_t cut = begin + 1; cut < end; ++cut) {
        const std::size_t own = side(begin) * side(cut) * side(end);
        least[begin][end] = std::min(least[begin][end], least[begin][cut] + least[cut][end] + own);
      }
    }
  }
  const auto optimum = static_cast<double>(least[0][kCount]);
  const Optimizer optimizer(rules);
  const Result result = optimizer.optimize(chain);
  EXPECT_GE(result.cost, optimum);
  EXPECT_LE(result.cost, 1.05 * optimum);
  EXPECT_EQ(optimizer.optimize(result.term, {.iteration_limit = 0}).cost, result.cost);
  EXPECT_GT(optimizer.optimize(chain, {.effort = 1}).cost, 1.05 * optimum);
}

}  // namespace
}  // namespace roe::test
