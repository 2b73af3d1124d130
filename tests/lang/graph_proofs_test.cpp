#include <optional>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class GraphProofs : public testing::Test {
 protected:
  static const Proof::Step& step_by(const Proof& proof, Proof::Reason reason) {
    return proof.steps.at(static_cast<std::size_t>(
        std::ranges::find(proof.steps, reason, &Proof::Step::reason) - proof.steps.begin()));
  }

  void add_folding() {
    using Known = std::optional<std::int64_t>;
    const auto make = [n = n, add = add](const Graph& graph, const Term& node) -> Known {
      if (node.is(add)) {
        const Known left = graph.data<Known>(node[0]);
        const Known right = graph.data<Known>(node[1]);
        return left && right ? Known(*left + *right) : Known();
      }
      return node.is(n) ? Known(node[0].as_i64()) : Known();
    };
    rules.add_analysis<Known>(
        rules.sort("E"),
        {.make = make,
         .join = [](Known a, Known b) { return a ? a : b; },
         .equal_to =
             [n = n](Known known) { return known ? std::optional(n(*known)) : std::nullopt; }});
  }

  Rules rules = Rules::from_text(R"((datatype E (N i64) (X) (Add E E) (Sub E E))
                                    (rewrite (Sub same same) (N 0) :name "cancel"))",
                                 {.explanations = true});
  const Op n = rules.op("N");
  const Op add = rules.op("Add");
  const Term x = rules.parse("(X)");
  const Term difference = rules.parse("(Sub (X) (X))");
};

TEST_F(GraphProofs, StepsAreTermsWithRulesAndSubstitutions) {
  Graph graph(rules);
  graph.add(add(difference, x));
  graph.run();
  const Proof proof = graph.prove(add(n(0), var("other")));
  const Proof::Step& step = step_by(proof, Proof::Reason::Rule);
  EXPECT_EQ(step.name, "cancel");
  EXPECT_EQ(step.claim, eq(difference, n(0)));
  EXPECT_THAT(step.substitution, ElementsAre(testing::Pair("same", x)));
  ASSERT_EQ(step.premises.size(), 1);
  EXPECT_EQ(proof.steps.at(step.premises[0]).claim, difference);
  EXPECT_EQ(proof.steps.back().reason, Proof::Reason::Goal);
  EXPECT_THAT(proof.steps.back().substitution, ElementsAre(testing::Pair("?other", x)));
  EXPECT_THAT(graph.explain(difference, n(0)).steps.at(0).substitution,
              ElementsAre(testing::Pair("same", "(X)")));
}

TEST_F(GraphProofs, AUnionKeepsItsReason) {
  Graph graph(rules);
  graph.unite(x, n(7), "the caller passes 7");
  EXPECT_EQ(graph.explain(x, n(7)).to_text(), "  (X)\n= (N 7)  ; the caller passes 7\n");
  EXPECT_THAT(graph.prove(eq(x, n(7))).text,
              HasSubstr("(= (X) (N 7))  ; asserted \"the caller passes 7\""));
}

TEST_F(GraphProofs, AFoldByAnAnalysisShowsTheRulesBehindIt) {
  add_folding();
  Graph graph(rules);
  const Term sum = add(add(difference, n(4)), n(1));
  graph.add(sum);
  graph.run();
  std::vector<std::string> steps;
  for (const Explanation::Step& step : graph.explain(sum, n(5)).steps) {
    steps.push_back(step.term + (step.reason == Explanation::Reason::Analysis ? "" : step.rule));
  }
  EXPECT_THAT(steps,
              ElementsAre("(Add (Add (N 0) (N 4)) (N 1))cancel", "(Add (N 4) (N 1))", "(N 5)"));
  EXPECT_EQ(step_by(graph.prove(eq(sum, n(5))), Proof::Reason::Rule).name, "cancel");
}

TEST_F(GraphProofs, CoverRulesThatWereBuiltInCode) {
  const Term a = var("a");
  rules.add_rewrite(add(a, n(0)), a, {.name = "zero"});
  Graph graph(rules);
  graph.add(add(x, n(0)));
  graph.run();
  EXPECT_EQ(step_by(graph.prove(eq(add(x, n(0)), x)), Proof::Reason::Rule).name, "zero");
  EXPECT_THAT(graph.execute("(prove (= (Add (X) (N 0)) (X)))"), HasSubstr("rule \"zero\""));
}

TEST_F(GraphProofs, SayWhyThereIsNone) {
  EXPECT_ERROR(Graph(rules).prove(x), "no match");
  const Rules plain = Rules::from_text("(datatype E (X))");
  EXPECT_ERROR(Graph(plain).prove(plain.parse("(X)")), "`explanations`");
}

}  // namespace
}  // namespace roe::test
