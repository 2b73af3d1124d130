#include "extract/extraction.h"

#include "extract/live_extraction.h"
#include "random_graphs.h"
#include "support/programs.h"

namespace roe::test {
namespace {

using enum ExtractionMethod;

TEST(Extraction, EveryMethodIsValidAndItsBoundIsTrue) {
  check_property(600, [](Choices& choices) {
    const CostedGraph problem = random_costed_graph(choices, 12);
    const std::optional<double> least = least_dag_cost(problem);
    double previous = kLeftOut;
    for (const ExtractionMethod method : {Tree, Greedy, Exact}) {
      if (!least) {
        EXPECT_THROW(problem.extract(method), NoTermError);
        continue;
      }
      const Extraction result = problem.extract(method);
      expect_valid(problem, result);
      EXPECT_LE(result.lower_bound, *least * (1 + 1e-12));
      EXPECT_LE(result.dag_cost, previous * (1 + 1e-12));
      previous = result.dag_cost;
    }
  });
}

TEST(Extraction, ARuleFilesCommandsUseTheChosenMethod) {
  const std::string program = R"((datatype T (Leaf :cost 6) (S :cost 4) (P T T) (U :unextractable))
                                 (union (Leaf) (P (S) (S))) (extract (Leaf)) (extract (Leaf) 1))";
  EXPECT_EQ(run(program), "(Leaf)\n(\n   (Leaf)\n)\n");
  EXPECT_EQ(run(program, {.extraction = {Greedy}}), "(P (S) (S))\n(\n   (Leaf)\n)\n");
  EXPECT_THAT(error_of(program + "(extract (U))", {.extraction = {Exact}}),
              testing::HasSubstr("cannot extract this value of sort T"));
  EXPECT_EQ(printed::to_json(printed::BestTerm{5, "(S)", 4}),
            R"json({"command":"extract","cost":5,"lower_bound":4,"optimal":false,"term":"(S)"})json"
            "\n");
}

// Each root is cheaper alone as a leaf, and the two are cheaper together through `Shared`.
class TwoRoots : public testing::Test {
 protected:
  TwoRoots() {
    interpreter.run({"test.egg", R"(
        (datatype T (A :cost 7) (B :cost 7) (Shared i64 :cost 9) (F T) (G T))
        (let $a (A)) (let $b (B)) (union $a (F (Shared 4))) (union $b (G (Shared 4))))"});
  }

  std::string extract(ExtractionMethod method, const CostModel& costs = {}) {
    const std::vector<NamedValue> globals = interpreter.globals();
    const std::vector<Value> roots = {globals[0].value, globals[1].value};
    const LiveExtraction extraction(graph, roots, costs, {method});
    const LiveExtraction::Terms terms = extraction.terms();
    std::string text = terms.dag.to_string(terms.roots[0]) + terms.dag.to_string(terms.roots[1]);
    for (const LiveGraph::Row row : extraction.rows()) {
      text += ' ' + graph.schema(row.table).name;
    }
    return text + ' ' + testing::PrintToString(extraction.result().dag_cost);
  }

  Interpreter interpreter{{}};
  const EGraph& graph = interpreter.engine().graph;
};

TEST_F(TwoRoots, PayOnceForWhatTheyShare) {
  EXPECT_EQ(extract(Tree), "(A)(B) A B 14");
  EXPECT_EQ(extract(Greedy), "(F (Shared 4))(G (Shared 4)) Shared F G 12");
  EXPECT_EQ(extract(Exact), extract(Greedy));
}

TEST_F(TwoRoots, TakeCostsByTableAndByCallback) {
  const std::vector<std::optional<double>> cheap_a = {0.5};
  EXPECT_EQ(extract(Greedy, {.by_table = cheap_a}), "(A)(B) A B 7.5");
  const auto all_but = [this](const std::string& names, double price) {
    return CostModel{.by_row = [=, this](LiveGraph::Row row, double cost) {
      return names.find(graph.schema(row.table).name) == std::string::npos ? cost : price;
    }};
  };
  EXPECT_EQ(extract(Greedy, all_but("F", kLeftOut)), "(A)(B) A B 14");
  EXPECT_THAT(error_from([&] { extract(Tree, all_but("BG", kLeftOut)); }),
              testing::HasSubstr("cannot extract root 1"));
  EXPECT_THAT(error_from([&] { extract(Tree, all_but("G", -2)); }),
              testing::HasSubstr("a row of `G` costs -2"));
}

}  // namespace
}  // namespace roe::test
