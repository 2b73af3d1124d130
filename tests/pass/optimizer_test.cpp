#include "roe/pass/optimizer.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include <random>
#include <thread>

#include "support/programs.h"

namespace roe::test {
namespace {

// Large constants and new names reach the pool of interned values.
std::vector<Term> random_polynomials(const Rules& rules, std::size_t count, std::size_t seed) {
  const std::vector<Op> ops = {rules.op("Add"), rules.op("Sub"), rules.op("Mul")};
  std::minstd_rand random(seed);
  std::vector<Term> terms(count);
  for (Term& term : terms) {
    std::vector<Term> made = {rules.op("Var")(std::to_string(random())), rules.op("Var")("y"),
                              rules.op("Num")(random()), rules.op("Num")(random() % 3)};
    for (std::size_t size = 6 + random() % 10; made.size() < size;) {
      made.push_back(ops[random() % 3](made.back(), made[random() % made.size()]));
    }
    term = made.back();
  }
  return terms;
}

auto outcome(const Result& result) {
  return std::tuple(result.term, result.cost, result.stop_reason, result.rows, result.matches);
}

TEST(Optimizers, GiveTheBestTermItsCostAndWhyTheyStopped) {
  const Optimizer optimizer(Rules::from_text(R"(
      (datatype E (X) (Twice E :cost 3) (Add E E))
      (rewrite (Add a a) (Twice a)))"));
  const Term term = optimizer.rules().parse("(Add (Add (Add (X) (X)) (Add (X) (X))) (X))");
  const Result best = optimizer.optimize(term);
  EXPECT_EQ(best.term.to_string(), "(Add (Twice (Add (X) (X))) (X))");
  EXPECT_EQ(best.cost, 8);
  EXPECT_EQ(best.stop_reason, StopReason::Saturated);
  EXPECT_EQ(best.iterations, 2);
  EXPECT_GT(best.timings.extract.count(), 0);
  EXPECT_GE(best.timings.total, best.timings.search + best.timings.extract);
  EXPECT_EQ(optimizer.optimize(7).term, Term(7));
  EXPECT_THAT(optimizer.optimize(std::vector<Term>()).terms, testing::IsEmpty());
}

TEST(Optimizers, TakeLimitsAndAStopTokenForEachCall) {
  std::stop_source own;
  const Optimizer optimizer(Rules::shipped("arithmetic"),
                            {.row_limit = 100, .stop = own.get_token()});
  const Term term = random_polynomials(optimizer.rules(), 1, 5)[0];
  std::stop_source callers;
  callers.request_stop();
  const Result cancelled = optimizer.optimize(term, {.stop = callers.get_token()});
  EXPECT_EQ(cancelled.stop_reason, StopReason::Cancelled);
  EXPECT_EQ(cancelled.term, term);
  EXPECT_EQ(optimizer.optimize(term, {.time_limit = Seconds(0)}).stop_reason,
            StopReason::TimeLimit);
  EXPECT_EQ(optimizer.optimize(term, {.memory_limit = 1}).stop_reason, StopReason::MemoryLimit);
  EXPECT_EQ(optimizer.optimize(term, {.iteration_limit = 1}).iterations, 1);
  EXPECT_GT(optimizer.optimize(term, {.row_limit = 1000}).rows, 200);
  EXPECT_LT(optimizer.optimize(term, {.iteration_limit = 20}).rows, 110);
  own.request_stop();
  EXPECT_EQ(optimizer.optimize(term).stop_reason, StopReason::Cancelled);
}

TEST(Optimizers, AnswerEachCallAsAFreshOneWouldOnAnyThread) {
  const Rules rules = Rules::shipped("arithmetic");
  const std::vector<Term> terms = random_polynomials(rules, 60, 1);
  // Some calls grow enough to be planned anew.
  const auto budget = [](std::size_t i) { return Budget{.row_limit = i % 10 == 0 ? 4000 : 200}; };
  std::vector<Result> expected(terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    expected[i] = Optimizer(rules).optimize(terms[i], budget(i));
  }
  const Optimizer optimizer(rules);
  std::vector<std::jthread> threads;
  for (const std::size_t stride : {1U, 7U, 11U, 13U}) {
    threads.emplace_back([&, stride] {
      for (std::size_t step = 0; step < terms.size(); ++step) {
        const std::size_t i = step * stride % terms.size();
        EXPECT_EQ(outcome(optimizer.optimize(terms[i], budget(i))), outcome(expected[i])) << i;
      }
    });
  }
}

TEST(Optimizers, TakeAListOnThreadsAndAnswerInOrder) {
  const Rules rules = Rules::shipped("arithmetic");
  std::vector<Term> terms = random_polynomials(rules, 80, 2);
  const Optimizer optimizer(rules);
  const std::vector<Result> results = optimizer.optimize_each(terms, 3, {.row_limit = 300});
  ASSERT_EQ(results.size(), terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    EXPECT_EQ(outcome(results[i]), outcome(optimizer.optimize(terms[i], {.row_limit = 300}))) << i;
  }
  EXPECT_TRUE(optimizer.optimize_each({}).empty());

  terms[70] = var("early");
  terms[71] = var("late");
  EXPECT_THAT(error_from([&] { optimizer.optimize_each(terms, 3, {.row_limit = 300}); }),
              testing::HasSubstr("early"));
}

TEST(Optimizers, StartEachCallFromTheRulesOwnTermsAndNothingElse) {
  Rules rules = Rules::from_text(R"(
      (datatype E (N i64) (F E)) (let $one (N 1)) (union (F $one) $one))");
  const Op n = rules.op("N");
  const Op f = rules.op("F");
  rules.add_analysis<std::size_t>(
      rules.sort("E"), {.make = [](const Graph&, const Term& node) { return node.args().size(); },
                        .join = [](std::size_t p, std::size_t q) { return p | q; }});
  std::vector<std::size_t> sizes;
  const auto hook = [&](Graph& graph, const Progress&) {
    sizes.push_back(graph.classes(rules.sort("E")).size());
    if (graph.find(n(2))) {
      graph.unite(n(2), n(1));
    }
    if (const std::optional<Term> three = graph.find(n(3))) {
      EXPECT_EQ(graph.query(f(*three)).size(), 1);
      throw std::range_error("from the hook");
    }
    return false;
  };
  const Optimizer optimizer(rules, {.on_iteration = hook});
  EXPECT_EQ(optimizer.optimize(f(f(n(2)))).term, n(1));
  EXPECT_THROW(optimizer.optimize(f(n(3))), std::range_error);
  EXPECT_EQ(optimizer.optimize(f(f(n(4)))).term, f(f(n(4))));
  EXPECT_EQ(optimizer.optimize(f(rules.parse("$one"))).term, n(1));
  EXPECT_THAT(sizes, testing::ElementsAre(4, 3, 4, 1));
}

TEST(Optimizers, MakeGraphsWhoseEveryCallSeesTheRowsThatARunLeftOnTheDevice) {
  const Rules rules = Rules::from_text(R"(
      (datatype E (N i64) (Add E E))
      (rewrite (Add a b) (Add b a)) (rewrite (Add (N 0) a) a))");
  const Term term = rules.parse("(Add (N 2) (Add (N 1) (N 0)))");
  const Term best = rules.parse("(Add (N 1) (N 2))");
  const Optimizer optimizer(rules, {}, Backend::Emulated);
  using Question = std::function<bool(Graph&, const Term&)>;
  const std::vector<Question> questions = {
      [&](Graph& graph, const Term& root) { return graph.extract(root).term == best; },
      [&](Graph& graph, const Term&) { return graph.extract(best).cost == 5; },
      [&](Graph& graph, const Term& root) { return graph.equal(root, best); },
      [&](Graph& graph, const Term& root) { return Graph(graph).equal(root, best); },
      [&](Graph& graph, const Term& root) { return graph.nodes(root).size() == 2; },
      [&](Graph& graph, const Term& root) { return graph.add(best) == graph.find(root); },
      [&](Graph& graph, const Term&) { return graph.rows() == 7; },
      [&](Graph& graph, const Term&) { return graph.execute("(print-size Add)") == "4\n"; }};
  for (std::size_t i = 0; i < questions.size(); ++i) {
    Graph graph = optimizer.make_graph();
    const Term root = graph.add(term);
    graph.run();
    EXPECT_TRUE(questions[i](graph, root)) << i;
  }
}

TEST(Optimizers, LeaveConstructorsWithLawsToTheHost) {
  const Rules rules = Rules::from_text(
      "(datatype E (V i64) (Add E E :commutative :associative)) (rewrite (Add a a) a)");
  Graph graph = Optimizer(rules, {}, Backend::Emulated).make_graph();
  const Term sum = graph.add(rules.parse("(Add (Add (V 0) (V 1)) (V 0))"));
  graph.start_report(false);
  graph.run();
  const RunReport::Iteration first = graph.take_report().runs.at(0).iterations.at(0);
  EXPECT_EQ(first.placement, Placement::Host);
  EXPECT_EQ(first.placement_reason, "commutative and associative constructors need the host");
  EXPECT_EQ(graph.extract(sum).cost, 5);
}

TEST(Optimizers, GiveTheSameAnswerOnTheEmulatedDevice) {
  Rules rules = Rules::from_text(R"(
      (datatype E (N i64) (Add E E))
      (rewrite (Add a b) (Add b a))
      (rewrite (Add (Add a b) c) (Add a (Add b c))))");
  const Term term = rules.parse("(Add (N 1) (Add (N 20) (Add (N 3) (N 40))))");
  const Term other = rules.parse("(Add (N 2) (Add (N 5) (N 60)))");
  for (const bool with_callback : {false, true}) {
    if (with_callback) {
      rules.add_primitive("small", [](std::int64_t n) { return n < 10; });
      rules.load_text("(rewrite (Add (N m) (N n)) (N (+ m n)) :when ((small m) (small n)))");
    }
    const Optimizer host(rules, {}, Backend::Cpu);
    const Optimizer device(rules, {}, Backend::Emulated);
    for (const Term& input : {term, other, term}) {
      EXPECT_EQ(device.optimize(input).term, host.optimize(input).term);
      EXPECT_EQ(device.optimize(input).rows, host.optimize(input).rows);
    }
    Graph graph = device.make_graph();
    graph.add(term);
    EXPECT_EQ(graph.run().rows, host.optimize(term).rows);
  }
}

TEST(Optimizers, RefuseAWrongScheduleAtOnce) {
  EXPECT_THAT(error_from([] { Optimizer(Rules(), {.schedule = "(saturate missing)"}); }),
              testing::HasSubstr("unknown ruleset `missing`"));
}

// malloc counts the freed blocks in its thread's cache as in use. That share is made constant by
// filling the cache, which holds seven blocks of each small size.
std::size_t in_use() {
  for (std::size_t bytes = 24; bytes <= 1032; bytes += 16) {
    const std::vector blocks(16, std::vector<char>(bytes));
  }
  return mallinfo2().uordblks + mallinfo2().hblkhd;
}

TEST(Optimizers, DoNotGrowWithTheNumberOfCalls) {
  const Optimizer optimizer(Rules::shipped("arithmetic"), {.row_limit = 50});
  const auto call_many = [&](std::size_t seed) {
    for (const Term& term : random_polynomials(optimizer.rules(), 3000, seed)) {
      optimizer.optimize(term);
    }
    return in_use();
  };
  if (in_use() == 0) {
    GTEST_SKIP() << "the sanitizer's allocator keeps no such count";
  }
  call_many(0);  // Buffers and plans are kept, and take a while to reach their sizes.
  const std::size_t warm = call_many(1);
  EXPECT_LT(call_many(2), warm + 20'000);
}

}  // namespace
}  // namespace roe::test
