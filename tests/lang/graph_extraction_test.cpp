// What a graph gives out beside one best term, and what it keeps between extractions.

#include <nlohmann/json.hpp>

#include "lang/embedding.h"
#include "support/dialogue.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct GraphExtraction : Language {
  static std::vector<std::string> listed(const std::vector<Best>& terms) {
    std::vector<std::string> lines(terms.size());
    std::ranges::transform(terms, lines.begin(), [](const Best& best) {
      return fmt::format("{} {}", best.cost, best.term.to_string());
    });
    return lines;
  }

  static double depth(const Graph& /*graph*/, const Term& /*node*/, std::span<const double> below) {
    return 1 + std::ranges::max(below);
  }

  // x + 1, where 1 is also 1 * 1, and the sum is also y * y.
  Graph cyclic_graph() const {
    Graph graph(rules);
    graph.unite(num(1), mul(num(1), num(1)));
    graph.unite(add(x, num(1)), mul(y, y));
    return graph;
  }
};

TEST_F(GraphExtraction, TopTermsDifferAtAnyDepthAndVariantsAtTheTop) {
  const Graph graph = cyclic_graph();
  EXPECT_THAT(listed(graph.extract_top(mul(y, y), 3)),
              ElementsAre(R"(5 (Add (Name "x") (Num 1)))", R"(8 (Mul (Name "y") (Name "y")))",
                          R"(11 (Add (Name "x") (Mul (Num 1) (Num 1))))"));
  EXPECT_THAT(listed(graph.variants(mul(y, y), 3)),
              ElementsAre(R"(5 (Add (Name "x") (Num 1)))", R"(8 (Mul (Name "y") (Name "y")))"));
  EXPECT_EQ(graph.extract_top(x, 5).size(), 1);
  EXPECT_EQ(graph.extract_top(x, 0).size(), 0);
}

TEST_F(GraphExtraction, SamplesFollowTheirSeedAndLimit) {
  const Graph graph = cyclic_graph();
  const std::vector<std::string> drawn = listed(graph.sample(mul(y, y), 50, 11, 7));
  const std::vector<std::string> cheapest = listed(graph.extract_top(mul(y, y), 3));
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()), std::set(cheapest.begin(), cheapest.end()));
  EXPECT_EQ(listed(graph.sample(mul(y, y), 50, 11, 7)), drawn);
  EXPECT_NE(listed(graph.sample(mul(y, y), 50, 11, 8)), drawn);
  EXPECT_EQ(graph.sample(mul(y, y), 50, 4, 7).size(), 0);
}

TEST_F(GraphExtraction, CommandsUseTheOptionsCosts) {
  Graph graph = cyclic_graph();
  const Options dear_sums{
      .cost = [&](const Graph&, const Term& node) { return node.op() == add ? 100.0 : 1.0; }};
  const std::string product = R"((Mul (Name "y") (Name "y")))";
  EXPECT_EQ(graph.execute("(extract " + product + ")", dear_sums), product + '\n');
  EXPECT_THAT(graph.execute("(extract-top " + product + " 1)", dear_sums), HasSubstr(product));
  EXPECT_THAT(graph.execute("(extract " + product + ")"), HasSubstr("Add"));
}

TEST_F(GraphExtraction, ATotalCostFindsTheShallowestSum) {
  add_sum_rules();
  Graph graph(rules);
  const Term sum = graph.add(long_sum(4));
  graph.run();
  const Best best = graph.extract(sum, {.total_cost = depth});
  EXPECT_EQ(best.cost, 3);
  EXPECT_TRUE(best.is_optimal);
  EXPECT_TRUE(best.term[0].op() == add && best.term[1].op() == add);
  EXPECT_ERROR(graph.extract(sum, {.extraction = ExtractionMethod::Greedy, .total_cost = depth}),
               "costs that add up");
  EXPECT_ERROR(graph.extract_top(sum, 2, {.total_cost = depth}), "costs that add up");
  EXPECT_ERROR(
      graph.extract(sum, {.total_cost = [](const Graph&, const Term&, auto) { return -1.0; }}),
      "-1");
}

TEST_F(GraphExtraction, ACostIsAskedOnlyOfWhatTheRootReaches) {
  Graph graph(rules);
  graph.add(long_sum(3000));
  const Term root = graph.add(mul(x, y));
  int asked = 0;
  graph.extract(root, {.cost = [&](const Graph&, const Term&) { return ++asked; }});
  EXPECT_EQ(asked, 3);
}

TEST_F(GraphExtraction, ACallbackSeesTheBestTermOfEachIteration) {
  std::vector<double> costs;
  rules.add_rewrite(mul(a, num(1)), a);
  rules.add_rewrite(add(a, num(0)), mul(a, num(1)));
  rules.add_rewrite(add(a, b),
                    [&](const Graph& graph, const Match& match) {
                      costs.push_back(graph.extract(match.root()).cost);
                      return std::optional<Term>();
                    },
                    {.ruleset = "look"});
  Graph graph(rules);
  graph.add(add(x, num(0)));
  graph.run({.schedule = "look"});
  graph.run();
  graph.run({.schedule = "look"});
  EXPECT_THAT(costs, ElementsAre(5, 2));
}

TEST_F(GraphExtraction, AGraphIsWrittenAsJsonAndDot) {
  const Graph graph = cyclic_graph();
  const nlohmann::json json = nlohmann::json::parse(graph.to_json({mul(y, y)}));
  std::multiset<std::string> root_ops;
  for (const nlohmann::json& node : json["nodes"]) {
    if (node["eclass"] == json["root_eclasses"].at(0)) {
      root_ops.insert(node["op"].get<std::string>());
    }
  }
  EXPECT_THAT(root_ops, ElementsAre("Add", "Mul"));
  EXPECT_THAT(graph.to_dot({mul(y, y)}), testing::AllOf(HasSubstr("digraph"), HasSubstr("Add")));
  EXPECT_THAT(graph.to_dot({x}, 1), testing::Not(HasSubstr("Num")));
}

TEST(ExtractCommands, TopTermsPrintAsVariantsDo) {
  const std::string program = "(datatype T (A) (B :cost 2) (F T)) (union (A) (B)) (F (A))";
  EXPECT_EQ(run(program + "(extract-top (A) 5)"), run(program + "(extract (A) 5)"));
  EXPECT_EQ(run(program + "(extract-top (F (A)) 5)"), "(\n   (F (A))\n   (F (B))\n)\n");
  EXPECT_THAT(error_of(program + "(extract-top (A) -1)"), HasSubstr("test.egg:1:"));
}

TEST(ExtractCommands, TheOrderInAMultisetMakesNoNewTerm) {
  EXPECT_EQ(run(R"((datatype T (A) (B :cost 2)) (sort Ts (MultiSet T)) (union (A) (B))
                   (extract-top (multiset-of (A) (A)) 9))"),
            "(\n   (multiset-of (A) (A))\n   (multiset-of (A) (B))\n   (multiset-of (B) (B))\n)\n");
}

TEST(ExtractCommands, CombineTakesTheDearestArgumentInPlaceOfTheSum) {
  const std::string program = R"((datatype T (A) (F T) (G T T T T))
                                 (let $t (F (F (A)))) (union $t (G (A) (A) (A) (A))))";
  EXPECT_EQ(run(program + "(extract $t) (extract $t :combine max)"),
            "(F (F (A)))\n(G (A) (A) (A) (A))\n");
  EXPECT_THAT(error_of(program + "(extract $t :combine nothing)"), HasSubstr("nothing"));
}

TEST(ExtractCommands, KeptTermsAreWhatAFreshGraphGives) {
  check_property(60, [](Choices& choices) {
    RandomPrograms programs(choices);
    std::string changes = RandomPrograms::declarations();
    Dialogue keeping;
    keeping(changes);
    for (int step = 0; step < 6; ++step) {
      const std::string root = programs.term(2);
      const std::string change = choices.pick<std::string>(
          {programs.commands(), fmt::format("(union {} {})", programs.term(1), programs.term(2)),
           fmt::format("(subsume (F {}))", programs.term(1)), "(delete (G (A) (B)))",
           "(push) (union (A) (F (B))) (extract (F (B))) (pop)", ""});
      const std::string question = fmt::format("(extract {0}) (extract (G {0} (F (A))))", root);
      std::string kept;
      std::string fresh;
      changes += fmt::format("{} (G {} (F (A)))", change, root);
      keeping(fmt::format("{} (G {} (F (A)))", change, root));
      Dialogue starting;
      starting(changes);
      ASSERT_EQ(error_from([&] { kept = keeping(question); }),
                error_from([&] { fresh = starting(question); }));
      ASSERT_EQ(kept, fresh) << changes << question;
    }
  });
}

}  // namespace
}  // namespace roe::test
