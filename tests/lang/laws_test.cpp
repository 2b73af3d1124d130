// Commutative and associative constructors in the rule language.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "lang/embedding.h"
#include "lang/proofs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

const std::string declared_sums = R"(
  (datatype E (N i64) (V i64) (Neg E) (F E) (Add E E :commutative :associative)
              (Mul E E :commutative :associative :cost 2)))";

const std::string stated_sums = R"(
  (datatype E (N i64) (V i64) (Neg E) (Add E E))
  (rewrite (Add a b) (Add b a) :name "commutes")
  (birewrite (Add a (Add b c)) (Add (Add a b) c) :name "associates"))";

// The variables from 0 to `count` - 1 and the further terms, in an order that the seed chooses.
std::string shuffled_sum(int count, unsigned seed, std::vector<std::string> terms = {}) {
  for (int i = 0; i < count; ++i) {
    terms.push_back(fmt::format("(V {})", i));
  }
  std::shuffle(terms.begin(), terms.end(), std::mt19937(seed));
  std::string sum;
  for (std::size_t i = 1; i < terms.size(); ++i) {
    sum += "(Add ";
  }
  sum += terms.front();
  for (const std::string& term : std::span(terms).subspan(1)) {
    sum += ' ' + term + ')';
  }
  return sum;
}

// Runs the program within a row limit that it must not meet, and returns what it prints.
std::string run_within(std::size_t rows, const std::string& program,
                       InterpreterOptions options = {}) {
  options.runner.limits.rows = rows;
  options.limits_are_errors = true;
  return run(program, std::move(options));
}

std::string warnings_of(const std::string& program, InterpreterOptions options) {
  std::string warnings;
  options.on_warning = [&](const std::string& message) { warnings += message + '\n'; };
  run(program, std::move(options));
  return warnings;
}

TEST(Laws, EqualSumsAreOneClassWhenAddedInLinearSpace) {
  EXPECT_EQ(run(declared_sums +
                fmt::format("(let a {}) (let b {}) (let c {})", shuffled_sum(500, 1),
                            shuffled_sum(500, 2), shuffled_sum(500, 3, {"(V 0)"})) +
                "(check (= a b)) (fail (check (= a c))) (check (< (get-size!) 3600))"),
            "");
}

TEST(Laws, SumsBecomeEqualWhenTheirOperandsDo) {
  EXPECT_EQ(error_of(declared_sums +
                     fmt::format("(let a {}) (let b {})", shuffled_sum(9, 1, {"(N 1)"}),
                                 shuffled_sum(9, 2, {"(N 2)"})) +
                     "(fail (check (= a b))) (union (N 1) (N 2)) (check (= a b))"),
            "no error");
}

TEST(Laws, ASumIsReadAsWrittenWhateverItsPartsEqual) {
  EXPECT_EQ(error_of(declared_sums + R"(
    (union (Add (V 0) (V 1)) (N 0)) (union (Add (V 1) (V 2)) (N 1))
    (let a (Add (Add (V 0) (V 1)) (V 2))) (let b (Add (V 0) (Add (V 1) (V 2))))
    (check (= a b)))"),
            "no error");
}

TEST(Laws, ADoubledSumIsNotWrittenOut) {
  std::string program = declared_sums + "(let a0 (Add (V 0) (V 1))) (let b0 (V 0)) (let c0 (V 1))";
  for (int i = 1; i <= 80; ++i) {
    for (const char name : {'a', 'b', 'c'}) {
      program += fmt::format("(let {0}{1} (Add {0}{2} {0}{2}))", name, i, i - 1);
    }
  }
  EXPECT_EQ(error_of(program +
                     "(let d (Add b20 c20)) (run 1) (check (= a20 d)) (fail (check (= a70 a71)))"),
            "no error");
}

TEST(Laws, NodesJoinOnlyWhereTheirAttributesAgree) {
  EXPECT_EQ(error_of(R"(
    (datatype T (Int) (Long))
    (datatype E (V i64) (Add T E i64 E :commutative :associative))
    (let a (Add (Int) (Add (Int) (V 0) 8 (V 1)) 8 (V 2)))
    (let b (Add (Int) (V 1) 8 (Add (Int) (V 2) 8 (V 0))))
    (let c (Add (Int) (V 1) 8 (Add (Int) (V 2) 16 (V 0))))
    (let d (Add (Int) (V 1) 8 (Add (Long) (V 2) 8 (V 0))))
    (check (= a b)) (fail (check (= a c))) (fail (check (= a d)))
    (union (Int) (Long)) (check (= a d)) (fail (check (= a c))))"),
            "no error");
}

TEST(Laws, CommutativityAloneDoesNotRegroup) {
  EXPECT_EQ(error_of(R"(
    (datatype E (V i64) (Avg E E :commutative)) (datatype P (Same i64 i64 :commutative))
    (let a (Avg (Avg (V 0) (V 1)) (V 2))) (let b (Avg (V 0) (Avg (V 1) (V 2))))
    (check (= a (Avg (V 2) (Avg (V 1) (V 0))))) (fail (check (= a b)))
    (let p (Same 1 2)) (check (= p (Same 2 1))))"),
            "no error");
}

TEST(Laws, ALawOfTheWrongShapeIsALocatedError) {
  EXPECT_THAT(error_of("(datatype E (Neg E :commutative))"),
              HasSubstr("test.egg:1:20: error: a commutative constructor has exactly two"));
  EXPECT_THAT(error_of("(datatype E (If E E E :commutative))"), HasSubstr("no such pair"));
  EXPECT_THAT(error_of("(datatype E (G i64 i64 f64 f64 :commutative))"), HasSubstr("several"));
  EXPECT_THAT(error_of("(sort E) (constructor P (i64 i64) E :commutative :associative)"),
              HasSubstr("test.egg:1:50: error: an associative constructor has exactly two"));
  EXPECT_THAT(error_of("(datatype E (Cat E E :associative))"), HasSubstr("needs :commutative"));
  EXPECT_THAT(error_of("(function f (i64 i64) i64 :no-merge :commutative)"), HasSubstr("1:37"));
  EXPECT_THAT(
      error_of(
          "(with-dynamic-cost (datatype E (X) (G E E :commutative))) (set-cost (G (X) (X)) 3)"),
      HasSubstr("cannot have costs of their own"));
}

TEST(Laws, APatternMatchesInsideALongerSum) {
  const auto shows = [](const std::string& rule, const std::vector<std::string>& before,
                        const std::vector<std::string>& after) {
    return run_within(
        5000,
        declared_sums + rule +
            fmt::format("(let a {}) (let b {}) (fail (check (= a b))) (run 3) (check (= a b))",
                        shuffled_sum(20, 1, before), shuffled_sum(20, 2, after)));
  };
  EXPECT_NO_THROW(shows("(rewrite (Add (N m) (N n)) (N (- n m)) :when ((< m n)))",
                        {"(N 7)", "(N 2)"}, {"(N 5)"}));
  EXPECT_NO_THROW(
      shows("(rewrite (Add a (Neg a)) (N 0))", {"(F (V 0))", "(Neg (F (V 0)))"}, {"(N 0)"}));
  EXPECT_NO_THROW(shows("(rewrite (Add a (Neg a)) (N 0))",
                        {"(N 1)", "(N 2)", "(Neg (Add (N 2) (N 1)))"}, {"(N 0)"}));
  EXPECT_NO_THROW(
      shows("(rewrite (Add (Add a a) a) (F a))", {"(N 1)", "(N 1)", "(N 1)"}, {"(F (N 1))"}));
  EXPECT_NO_THROW(shows("(rewrite (Add (Mul a b) (Mul a c)) (Mul a (Add b c)))",
                        {"(Mul (Mul (V 0) (N 1)) (V 1))", "(Mul (V 1) (Mul (N 2) (V 0)))"},
                        {"(Mul (Mul (V 0) (Add (N 1) (N 2))) (V 1))"}));
  EXPECT_NO_THROW(
      shows("(relation opposite (E E)) (opposite (N 1) (N 2))"
            "(rule ((= e (Add a b)) (opposite a b)) ((union e (N 0))))",
            {"(N 1)", "(N 2)"}, {"(N 0)"}));
}

TEST(Laws, AVariableBelowTheRootTakesTheRest) {
  EXPECT_NO_THROW(
      run_within(1000, declared_sums + "(rewrite (F (Add (N n) a)) (Neg a))" +
                           fmt::format("(let a (F {})) (run 1) (check (= a (Neg {})))",
                                       shuffled_sum(30, 1, {"(N 1)"}), shuffled_sum(30, 2))));
}

TEST(Laws, ACheckMatchesInAnyGrouping) {
  EXPECT_EQ(error_of(declared_sums + "(let a " + shuffled_sum(12, 1) + R"()
    (check (= a (Add (V 3) rest))) (check (Add (V 11) (Add (V 0) (V 5))))
    (fail (check (Add (V 3) (V 3)))) (fail (check (= a (Add (V 3) (V 4))))))"),
            "no error");
}

TEST(Laws, UnitsAnnihilatorsCancellationAndIdempotenceSaturate) {
  const std::string rules = declared_sums + R"(
    (rewrite (Add a (N 0)) a) (rewrite (Mul a (N 0)) (N 0)) (rewrite (Add a (Neg a)) (N 0))
    (rewrite (Mul a (N 1)) a) (rewrite (Mul a a) a) (rewrite (Add a a) (Mul a (N 2)))
    (rewrite (Add (Mul a b) a) (Mul a (Add b (N 1)))) (rewrite (Add (N m) (N n)) (N (+ m n)))
    (rewrite (Mul a (Add b c)) (Add (Mul a b) (Mul a c))))";
  std::vector<std::string> pairs;
  for (int i = 1; i <= 20; ++i) {
    pairs.insert(pairs.end(), {fmt::format("(V {})", i), fmt::format("(Neg (V {}))", i)});
  }
  for (const auto& [term, best] : std::vector<std::pair<std::string, std::string>>{
           {"(Mul (Mul (Add (V 0) (V 1)) (V 2)) (N 0))", "(N 0)"},
           {"(Mul (Add (N 0) (Mul (N 1) (V 0))) (N 1))", "(V 0)"},
           {"(Mul (V 0) (Mul (V 0) (Mul (V 0) (V 0))))", "(V 0)"},
           {shuffled_sum(1, 1, pairs), "(V 0)"}}) {
    EXPECT_EQ(run_within(5000, rules + fmt::format(
                                           "(let a {}) (run-schedule (saturate (run))) (extract a)",
                                           term)),
              best + '\n');
  }
}

TEST(Laws, ANodeThatHoldsItsOwnClassStaysForARuleThatMakesOne) {
  EXPECT_EQ(error_of(declared_sums + R"(
    (rule ((= a (V i))) ((union a (Mul a (N 1)))))
    (rewrite (Add (Mul a (N m)) (Mul a (N n))) (Mul a (N (+ m n))))
    (let a (Add (V 0) (V 0))) (run 3) (check (= a (Mul (N 2) (V 0)))))"),
            "no error");
}

TEST(Laws, AnOldSumMeetsWhatIsNewBelowIt) {
  std::string program = declared_sums + "(rewrite (Add a (Neg a)) (N 0))";
  for (int i = 0; i < 400; ++i) {
    program += fmt::format("(F (N {}))", i);
  }
  EXPECT_EQ(error_of(program + fmt::format(R"((let a {}) (let b {}) (run 3) (fail (check (= a b)))
                                              (union (V 100) (Neg (N -1))) (run 1) (check (= a b)))",
                                           shuffled_sum(9, 1, {"(N -1)", "(V 100)"}),
                                           shuffled_sum(9, 2, {"(N 0)"}))),
            "no error");
}

TEST(Laws, BothOrdersAreDeletedAndSubsumed) {
  EXPECT_EQ(run(declared_sums + R"(
    (let a (Add (V 0) (V 1))) (union a (F (F (F (F (F (V 2)))))))
    (subsume (Add (V 1) (V 0))) (extract a)
    (Mul (V 0) (V 1)) (delete (Mul (V 1) (V 0))) (run 1) (fail (check (Mul x y))))"),
            "(F (F (F (F (F (V 2))))))\n");
}

TEST(Laws, PopUndoesWhatTheyGave) {
  EXPECT_EQ(error_of(declared_sums +
                     fmt::format("(let a {}) (let b {})", shuffled_sum(5, 1, {"(N 1)"}),
                                 shuffled_sum(5, 2, {"(N 2)"})) +
                     R"(
    (push) (union (N 1) (N 2)) (check (= a b)) (pop)
    (fail (check (= a b))) (union (N 2) (N 1)) (check (= a b)))"),
            "no error");
}

TEST(Laws, AMatchThatWouldTakeExponentialTimeMeetsTheRowLimit) {
  std::string pattern = "v0";
  std::string variables = "v0";
  for (int i = 1; i < 12; ++i) {
    pattern = fmt::format("(Add v{} {})", i, pattern);
    variables += fmt::format(" v{}", i);
  }
  const std::string program = declared_sums +
                              "(relation r (E E E E E E E E E E E E)) (r (N 0) (N 0) (N 0) (N 0) "
                              "(N 0) (N 0) (N 0) (N 0) (N 0) (N 0) (N 0) (N 0))";
  for (const std::string& condition : {std::string(), fmt::format(":when ((r {}))", variables)}) {
    EXPECT_ERROR(run_within(500, program + fmt::format("(rewrite {} (N 0) {}) {} (run 3)", pattern,
                                                       condition, shuffled_sum(30, 1))),
                 "the row limit was reached");
  }
}

TEST(Laws, ADagSharesCommonPartsAndADepthIsBalanced) {
  const auto cost_of = [](const std::string& program, ExtractionMethod method) {
    std::uint64_t cost = 0;
    InterpreterOptions options{.extraction = {method}};
    options.on_output = [&](const printed::Output& output) {
      cost = std::get<printed::BestTerm>(output).cost;
    };
    Interpreter(std::move(options)).run({"test.egg", declared_sums + program});
    return cost;
  };
  const std::string pair = fmt::format("(extract (Mul {} {}))", shuffled_sum(30, 1, {"(N 100)"}),
                                       shuffled_sum(30, 2, {"(N 200)"}));
  EXPECT_EQ(cost_of(pair, ExtractionMethod::Tree), 2 + 2 * (2 * 31 + 30));
  EXPECT_EQ(cost_of(pair, ExtractionMethod::Greedy), 2 + 2 * 32 + 29 + 2);
  EXPECT_EQ(cost_of(fmt::format("(extract {} :combine max)", shuffled_sum(64, 1)),
                    ExtractionMethod::Tree),
            6 + 2);
}

TEST(Laws, AChainNamesThem) {
  EXPECT_EQ(
      run(declared_sums + "(explain (Add (Add (V 0) (V 1)) (V 2)) (Add (V 2) (Add (V 0) (V 1))))",
          {.explains = true}),
      "  (Add (Add (V 0) (V 1)) (V 2))\n= (Add (V 2) (Add (V 0) (V 1)))  ; the laws of Add\n");
}

TEST(Laws, TheCheckerAcceptsAProofOnlyIfTheProgramHasThem) {
  const std::string goal =
      fmt::format("(rewrite (Add a (Neg a)) (N 0)) (let a {}) (run 2) (check (= a {}))",
                  shuffled_sum(8, 1, {"(N 1)", "(Neg (N 1))"}), shuffled_sum(8, 2, {"(N 0)"}));
  const auto declaring = [&](const char* laws) {
    return fmt::format("(datatype E (N i64) (V i64) (Neg E) (Add E E {})) {}", laws, goal);
  };
  const std::string proofs = proofs_of(declaring(":commutative :associative"));
  EXPECT_EQ(ProofDesk(declaring(":commutative :associative")).accept(proofs).size(), 1U);
  EXPECT_THAT(ProofDesk(declaring(":commutative")).refusal(proofs), HasSubstr("no law"));
  EXPECT_THAT(ProofDesk(declaring("")).refusal(proofs), HasSubstr("no law"));
}

TEST(Laws, TheCheckerReadsThemFromRules) {
  const auto stating = [](const char* associates) {
    return fmt::format(
        R"((datatype E (V i64) (Add E E)) (rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) {})
                          (let a {}) (check (= a {})))",
        associates, shuffled_sum(8, 1), shuffled_sum(8, 2));
  };
  std::string records;
  InterpreterOptions options{.modulo_ac = true, .explains = true, .proof_testing = true};
  options.on_proof = [&](const std::string& more) { records += more; };
  run(stating("(Add (Add a b) c)"), options);
  const std::string proofs = proof::file_of(records, 1);
  EXPECT_EQ(ProofDesk(stating("(Add (Add a b) c)")).accept(proofs).size(), 1U);
  for (const char* other :
       {"(Add (Add a b) b)", "(Add (Add b c) a)", "(Add (Add a b) c) :when ((!= a b))"}) {
    EXPECT_THAT(ProofDesk(stating(other)).refusal(proofs), HasSubstr("no law")) << other;
  }
}

TEST(Laws, RulesThatStateThemAreTakenOnRequest) {
  const std::string program = stated_sums + fmt::format("(let a {}) (let b {}) (run 20)",
                                                        shuffled_sum(14, 1), shuffled_sum(14, 2));
  InterpreterOptions options;
  options.runner.limits.rows = 2000;
  EXPECT_THAT(
      warnings_of(program, options),
      HasSubstr("100% of the matches only reorder or regroup `Add`, which --modulo-ac avoids"));
  options.modulo_ac = true;
  EXPECT_EQ(warnings_of(program + "(check (= a b))", options),
            "note: modulo AC, `Add` is commutative and associative, by commutes, associates=>, "
            "associates<=\n");
}

TEST(Laws, ARuleThatOnlyLooksLikeOneIsNotTaken) {
  for (const char* rule :
       {"(rewrite (G w a b) (G w b a) :when ((> w 0)))", "(rewrite (G 8 a b) (G 8 b a))",
        "(rewrite (G w a b) (G w b b))", "(rewrite (G w a a) (G w a a))",
        "(rule ((G w a b)) ((G w b a)))", "(rewrite (G w (G w a b) c) (G w a (G w b c)))",
        "(ruleset never) (rewrite (G w a b) (G w b a) :ruleset never)"}) {
    EXPECT_EQ(warnings_of(fmt::format("(datatype E (V i64) (G i64 E E)) {} (let a (G 0 (V 0) (V "
                                      "1))) (run 2) (fail (check (= a (G 0 (V 1) (V 0)))))",
                                      rule),
                          {.modulo_ac = true}),
              "")
        << rule;
  }
  EXPECT_EQ(warnings_of(R"((datatype E (V i64) (G i64 E E)) (rewrite (G w a b) (G w b a) :name "c")
                           (rewrite (G w (G v a b) c) (G w a (G v b c))) (V 0))",
                        {.modulo_ac = true}),
            "note: modulo AC, `G` is commutative, by c\n");
}

TEST(Laws, ARuleThatSinglesOutAnOrderKeepsThemFromBeingTaken) {
  EXPECT_THAT(
      warnings_of(stated_sums + R"((rewrite (Add (N n) a) (Add a (N n)) :subsume :name "sorts")
                                           (let a (Add (N 1) (V 0))) (run 3) (extract a))",
                  {.modulo_ac = true}),
      HasSubstr("stays under its rules, because the rule sorts deletes or subsumes its nodes"));
}

TEST(Laws, OneInARulesetHoldsFromItsFirstRunUntilItIsRemoved) {
  EXPECT_EQ(error_of(R"(
    (datatype E (V i64) (Add E E)) (ruleset ac) (rewrite (Add a b) (Add b a) :ruleset ac :name "c")
    (Add (V 0) (V 1)) (run 1) (fail (check (Add (V 1) (V 0))))
    (run ac 1) (Add (V 2) (V 3)) (check (Add (V 1) (V 0)) (Add (V 3) (V 2)))
    (remove-rule "c" :ruleset ac) (Add (V 4) (V 5)) (fail (check (Add (V 5) (V 4)))))",
                     {.modulo_ac = true}),
            "no error");
}

struct DeclaredSums : testing::Test {
  Rules rules;
  const Sort expr = rules.add_sort("Expr");
  const Op num = rules.add_constructor("Num", {Sort::i64()}, expr);
  const Op add =
      rules.add_constructor("Add", {expr, expr}, expr, {.commutative = true, .associative = true});

  Term sum_of(std::initializer_list<int> numbers) const {
    return std::accumulate(numbers.begin() + 1, numbers.end(), num(*numbers.begin()),
                           [this](const Term& sum, int number) { return add(sum, num(number)); });
  }
};

TEST_F(DeclaredSums, AGraphFindsAndPricesATermInAnyGrouping) {
  Graph graph(rules);
  const Term sum = graph.add(sum_of({1, 2, 3, 4}));
  EXPECT_EQ(graph.find(sum_of({4, 2, 3, 1})), sum);
  EXPECT_EQ(graph.find(sum_of({4, 2, 3, 3})), std::nullopt);
  EXPECT_EQ(graph.cost(sum_of({3, 1, 4, 2})), 11);
  EXPECT_EQ(graph.query(eq(sum, add(var("rest"), num(var("n"))))).size(), 4U);
  EXPECT_ERROR(rules.add_constructor("Neg", {expr}, expr, {.commutative = true}), "no such pair");
}

TEST_F(DeclaredSums, AnAnalysisReachesEachGroupingBeforeACallbackDoes) {
  rules.add_analysis<std::int64_t>(
      expr, {.make =
                 [&](const Graph& graph, const Term& node) {
                   return node.op() == num ? node[0].as_i64()
                                           : graph.data<std::int64_t>(node[0]) +
                                                 graph.data<std::int64_t>(node[1]);
                 },
             .join = [](std::int64_t a, std::int64_t /*b*/) { return a; }});
  rules.add_rewrite(add(num(var("m")), num(var("n"))), num(100),
                    {.guard = [](const Graph& graph, const Match& match) {
                      return graph.data<std::int64_t>(match.root()) == 100;
                    }});
  Graph graph(rules);
  const Term sum = graph.add(sum_of({30, 1, 2, 3, 70}));
  EXPECT_EQ(graph.run().stop_reason, StopReason::Saturated);
  EXPECT_TRUE(graph.equal(graph.extract(sum).term, sum_of({1, 100, 2, 3})));
  EXPECT_EQ(graph.extract(sum).cost, 11);
}

TEST_F(DeclaredSums, ACheckpointKeepsThemWhetherDeclaredOrTaken) {
  for (const Rules& made : {rules, Rules::from_text(R"(
         (datatype Expr (Num i64) (Add Expr Expr))
         (rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) (Add (Add a b) c)))",
                                                    {.modulo_ac = true})}) {
    Graph graph(made);
    graph.add(graph.rules().parse("(Add (Add (Num 1) (Num 2)) (Num 3))"));
    Graph loaded{Rules()};
    loaded.restore_bytes(graph.to_bytes());
    const Term first = loaded.add(loaded.rules().parse("(Add (Add (Num 3) (Num 1)) (Num 2))"));
    EXPECT_TRUE(loaded.equal(first, loaded.rules().parse("(Add (Add (Num 1) (Num 2)) (Num 3))")));
  }
}

}  // namespace
}  // namespace roe::test
