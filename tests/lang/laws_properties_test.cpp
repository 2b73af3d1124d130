// Saturation modulo the laws, beside a model of the rules and beside plain saturation.

#include <fmt/core.h>

#include <map>

#include "lang/embedding.h"
#include "lang/proofs.h"
#include "support/dialogue.h"

namespace roe::test {
namespace {

const std::string ring_rules = R"(
  (datatype R (Num i64) (Var i64) (Neg R) (Add R R) (Mul R R))
  (rewrite (Add a b) (Add b a)) (rewrite (Add (Add a b) c) (Add a (Add b c)))
  (rewrite (Mul a b) (Mul b a)) (rewrite (Mul (Mul a b) c) (Mul a (Mul b c)))
  (rewrite (Add (Num 0) a) a) (rewrite (Mul (Num 1) a) a) (rewrite (Mul (Num 0) a) (Num 0))
  (rewrite (Add (Neg a) a) (Num 0)) (rewrite (Add a a) (Mul (Num 2) a))
  (rewrite (Neg (Add a b)) (Add (Neg a) (Neg b))) (rewrite (Mul (Neg a) b) (Neg (Mul a b)))
  (birewrite (Mul a (Add b c)) (Add (Mul a b) (Mul a c)))
  (rewrite (Add (Num m) (Num n)) (Num k) :when ((= k (+ m n))))
  (rewrite (Mul (Num m) (Num n)) (Num k) :when ((= k (* m n)))))";

std::string ring_term(Choices& choices, std::uint32_t leaves) {
  std::vector<std::string> parts(leaves);
  for (std::string& part : parts) {
    part = fmt::format("({} {})", choices.one_in(4) ? "Num" : "Var", choices.below(3));
  }
  while (parts.size() > 1) {
    const auto left = parts.begin() + choices.below(parts.size() - 1);
    *left = choices.one_in(8) ? fmt::format("(Neg {})", *left) : *left;
    *left = fmt::format("({} {} {})", choices.one_in(2) ? "Mul" : "Add", left[0], left[1]);
    parts.erase(left + 1);
  }
  return parts.front();
}

// Gives every class a value in the integers modulo 2^64, and expects each of its rows to have it.
void expect_true_in_a_model(const Graph& graph) {
  std::unordered_map<Term, std::uint64_t> values;
  const auto value_of = [&](const Term& node) -> std::optional<std::uint64_t> {
    const std::string& op = node.op().name();
    if (op == "Num" || op == "Var") {
      const auto number = static_cast<std::uint64_t>(node[0].as_i64());
      return op == "Num" ? number : hash_words(std::array{static_cast<std::uint32_t>(number)});
    }
    if (!values.contains(node[0]) || !values.contains(node.args().back())) {
      return std::nullopt;
    }
    const std::uint64_t a = values[node[0]];
    const std::uint64_t b = values[node.args().back()];
    return op == "Neg" ? -a : op == "Add" ? a + b : a * b;
  };
  std::vector<TableRow> rows;
  for (const char* op : {"Num", "Var", "Neg", "Add", "Mul"}) {
    std::ranges::copy(graph.table(graph.rules().op(op)), std::back_inserter(rows));
  }
  const auto is_checked = [&](const TableRow& row) {
    const auto& [node, a_class, is_subsumed] = row;
    const std::optional<std::uint64_t> value = value_of(node);
    EXPECT_TRUE(!value || values.try_emplace(a_class, *value).first->second == value) << node;
    return value.has_value();
  };
  while (std::erase_if(rows, is_checked) != 0) {
  }
  EXPECT_TRUE(rows.empty());
}

std::size_t leaves_of(const Term& term) {
  return static_cast<std::size_t>(
      std::ranges::count_if(term.to_string(), [](char c) { return c == 'V' || c == 'm'; }));
}

TEST(LawProperties, NothingIsDerivedThatIsFalseInAModel) {
  const Rules rules = Rules::from_text(ring_rules, {.modulo_ac = true});
  check_property(100, [&](Choices& choices) {
    Graph graph(rules);
    for (int round = 0; round < 2; ++round) {
      const Term root = graph.add(rules.parse(ring_term(choices, 2 + choices.below(12))));
      graph.run({.iteration_limit = 1 + choices.below(8), .row_limit = graph.rows() + 400});
      graph.extract(root, {.extraction = choices.one_in(2) ? ExtractionMethod::Greedy
                                                           : ExtractionMethod::Tree});
    }
    expect_true_in_a_model(graph);
  });
}

TEST(LawProperties, NearlyAllThatPlainSaturationFindsOnSmallTermsIsFound) {
  const Rules plain = Rules::from_text(ring_rules);
  const Rules modulo = Rules::from_text(ring_rules, {.modulo_ac = true});
  int tried = 0;
  int found = 0;
  std::string missed;
  check_property(200, [&](Choices& choices) {
    const std::string start = ring_term(choices, 3 + choices.below(4));
    Graph all(plain);
    const Term root = all.add(plain.parse(start));
    all.run({.iteration_limit = 10, .row_limit = 2000});
    std::vector<Best> equals = all.extract_top(root, 200);
    std::erase_if(equals, [](const Best& equal) { return leaves_of(equal.term) > 6; });
    for (int i = 0; i < 4; ++i) {
      const Term goal =
          eq(modulo.parse(start), modulo.parse(choices.pick(equals).term.to_string()));
      ++tried;
      if (Graph(modulo).run({.goal = {goal}}).reached_goal) {
        ++found;
      } else {
        missed += goal.to_string() + '\n';
      }
    }
  });
  EXPECT_GE(tried, 800);
  EXPECT_GE(found, 0.99 * tried) << missed;
  RecordProperty("found", found);
}

TEST(LawProperties, TheBestTermHasAChainAndACheckedProof) {
  check_property(40, [](Choices& choices) {
    const std::string start = ring_term(choices, 3 + choices.below(7));
    const std::string program = ring_rules + fmt::format("(let a {}) (run 4)", start);
    InterpreterOptions options{.modulo_ac = true, .explains = true, .proof_testing = true};
    options.runner.limits.rows = 600;
    options.on_warning = [](const std::string& message) {
      EXPECT_THAT(message, testing::Not(testing::HasSubstr("prove")));
    };
    const std::string best = run(program + "(extract a)", options);
    int proofs = 0;
    options.on_proof = [&](const std::string& /*records*/) { ++proofs; };
    run(program + fmt::format("(extract a) (explain {0} {1}) (check (= {0} {1}))", start, best),
        options);
    EXPECT_EQ(proofs, 1);
  });
}

std::vector<std::array<std::uint64_t, 8>> sums_of(Dialogue& roe) {
  const Closure& closure = roe.interpreter.engine().laws.closure;
  std::vector<std::array<std::uint64_t, 8>> listed;
  for (SumId id = 0; id < closure.sums().size(); ++id) {
    const Sum& sum = closure.sums()[id];
    listed.push_back({sum.hash, sum.owner, sum.same_as, sum.first_user, sum.next_of_owner,
                      sum.changed_at, closure.owner(sum.owner).active,
                      closure.sums().find(sum.family, sum.hash)});
  }
  return listed;
}

// The reference leaves each scope empty. A deletion makes the laws start afresh.
TEST(LawProperties, APopTakesTheSumsBack) {
  check_property(60, [](Choices& choices) {
    const auto change = [&] {
      const std::string term = ring_term(choices, 2 + choices.below(6));
      return choices.pick<std::string>({term + "(run 1)", term + "(run 1)",
                                        "(extract " + term + ")", "(union (Var 7) " + term + ")",
                                        "(delete (Var 1))"});
    };
    Dialogue roe({.modulo_ac = true});
    Dialogue reference({.modulo_ac = true});
    const auto on_both = [&](const std::string& commands) {
      EXPECT_EQ(roe(commands), reference(commands)) << commands;
      EXPECT_EQ(sums_of(roe), sums_of(reference)) << commands;
    };
    on_both(ring_rules + ring_term(choices, 12));
    for (int round = 0; round < 2; ++round) {
      on_both(change() + "(push)");
      roe(change());
      roe("(push)" + change() + "(pop)");
      roe(change());
      on_both("(pop)");
    }
    on_both("(run 1) (print-size)");
  });
}

TEST(LawProperties, ADagNeverCostsMoreThanTheInputsGrouping) {
  const Rules plain = Rules::from_text(ring_rules);
  const Rules modulo = Rules::from_text(ring_rules, {.modulo_ac = true});
  check_property(60, [&](Choices& choices) {
    const std::string common = ring_term(choices, 2 + choices.below(5));
    const std::string text = fmt::format("(Mul (Add {0} {1}) (Add {2} {0}))", common,
                                         ring_term(choices, 6), ring_term(choices, 6));
    const Options by_dag = {.extraction = ExtractionMethod::Greedy};
    Graph as_written(plain);
    Graph regrouped(modulo);
    const Best best = regrouped.extract(regrouped.add(modulo.parse(text)), by_dag);
    EXPECT_LE(best.cost, as_written.extract(as_written.add(plain.parse(text)), by_dag).cost);
    EXPECT_EQ(best.cost,
              as_written.extract(as_written.add(plain.parse(best.term.to_string())), by_dag).cost);
  });
}

TEST(LawProperties, ThreadsChangeNothing) {
  check_property(10, [](Choices& choices) {
    const std::string program =
        ring_rules +
        fmt::format("(let a {}) (run 5) (extract a) (print-size)", ring_term(choices, 12));
    InterpreterOptions options{.modulo_ac = true};
    options.runner.limits.rows = 5000;
    const std::string alone = run(program, options);
    options.runner.threads = 3;
    EXPECT_EQ(run(program, options), alone);
  });
}

}  // namespace
}  // namespace roe::test
