#include "extract/formats/serialized_graph.h"

#include <fmt/core.h>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The best term of `plain` goes through `coded`, which has a cheaper node that leads back.
constexpr std::string_view kDetour = R"({"nodes": {
  "top": {"op": "Top", "children": ["wrap", "dear"], "eclass": "root"},
  "wrap": {"op": "Wrap", "children": ["dear"], "eclass": "wrapped", "cost": 1.0},
  "dear": {"op": "Dear", "eclass": "plain", "cost": 1e2, "subsumed": false},
  "decode": {"op": "Decode", "children": ["bytes"], "eclass": "plain", "note": {"cost": [-1, {}]}},
  "bytes": {"op": "Bytes", "children": [], "eclass": "coded", "cost": 2},
  "gone": {"op": "Gone", "eclass": "coded", "cost": 0, "subsumed": true},
  "encode": {"op": "Encode", "children": ["dear"], "eclass": "coded"}
}, "comment": null, "root_eclasses": ["root", "root"], "class_data": {"nodes": 1}})";

SerializedGraph read_text(std::string_view text, const std::vector<std::string>& roots = {}) {
  return read_serialized_json({"g.json", std::string(text)}, roots);
}

std::string error_with(std::string_view from, std::string_view to) {
  std::string text(kDetour);
  text.replace(text.find(from), from.size(), to);
  return error_from([&] { read_text(text).extract({}); });
}

TEST(SerializedGraph, ReadsDefaultsRepeatedRootsAndUnknownKeys) {
  const SerializedGraph graph = read_text("\xEF\xBB\xBF" + std::string(kDetour));
  for (const auto method :
       {ExtractionMethod::Tree, ExtractionMethod::Greedy, ExtractionMethod::Exact}) {
    const Extraction result = graph.extract({method});
    EXPECT_EQ(result.dag_cost, 5);
    EXPECT_EQ(result.tree_cost, 16);
    EXPECT_EQ(graph.node_ids[result.choices[result.order[0]]], "bytes");
  }
  EXPECT_EQ(read_text(kDetour, {"coded", "plain"}).extract({}).dag_cost, 3);
  EXPECT_TRUE(read_text(R"({"nodes": {}, "root_eclasses": []})").extract({}).optimal);
}

TEST(SerializedGraph, ANodeOfCostNullIsNeverChosen) {
  const auto with_cost = [](const char* cost) {
    return fmt::format(R"({{"nodes": {{"a": {{"op": "a", "eclass": "c", "cost": null}},
                                      "b": {{"op": "b", "eclass": "c", "cost": {}}}}},
                           "root_eclasses": ["c"]}})",
                       cost);
  };
  EXPECT_EQ(read_text(with_cost("9")).extract({}).dag_cost, 9);
  EXPECT_THAT(error_from([&] { read_text(with_cost("null")).extract({}); }),
              HasSubstr("of cost null"));
}

TEST(SerializedGraph, ChildrenMayBeClassesAndClassesIntegers) {
  // The node "1" is in class 0, and class 1 holds the node "0".
  const auto cost_with = [](const char* child) {
    return read_text(fmt::format(R"({{"nodes": {{"0": {{"op": "x", "eclass": 1, "cost": 10}},
                                                "1": {{"op": "y", "eclass": "0", "cost": 20}},
                                                "z": {{"op": "z", "eclass": "leaf", "cost": 30}},
                                                "f": {{"op": "f", "eclass": -2, "children": [{}]}}}},
                                     "root_eclasses": [-2]}})",
                                 child))
        .extract({})
        .dag_cost;
  };
  EXPECT_EQ(cost_with("1"), 11);
  EXPECT_EQ(cost_with(R"("1")"), 21);
  EXPECT_EQ(cost_with(R"("leaf", "1")"), 41);
  EXPECT_THAT(error_from([&] { cost_with("5"); }), HasSubstr("no node or class has that id"));
}

TEST(SerializedGraph, EachFaultIsNamedWithItsPlace) {
  const auto says = [](const char* place, const char* cause) {
    return AllOf(HasSubstr(fmt::format("g.json:{}: error: ", place)), HasSubstr(cause));
  };
  EXPECT_THAT(error_with(R"("root"])", R"("lost"])"), says("9:47", "root class `lost`"));
  EXPECT_THAT(error_with(R"(["bytes"])", R"(["bites"])"),
              says("5:43", "node `decode` has the child `bites`"));
  EXPECT_THAT(error_with(R"(["bytes"])", R"(["coded"])"), HasSubstr("all nodes or all classes"));
  for (const char* cost : {"-1", "-0.5", R"("2")", "true", "[2]", "{}"}) {
    EXPECT_THAT(error_with("1e2", cost),
                says("4:53", "the `cost` of node `dear` must be a number"));
  }
  EXPECT_THAT(error_with("1e2", "1e999"), says("4:57", "overflow"));
  EXPECT_THAT(error_with("1e2", "NaN"), says("4:53", "not JSON"));
  EXPECT_THAT(error_with(R"("gone")", R"("wrap")"), says("7:3", "two nodes have the id `wrap`"));
  EXPECT_THAT(error_with(R"("subsumed": true)", R"("cost": 1)"), says("7:56", "given twice"));
  EXPECT_THAT(error_with(R"(, "eclass": "root")", ""), says("2:3", "`top` has no `eclass`"));
  EXPECT_THAT(error_with(R"(["wrap", )", "[7.5, "), says("2:37", "`children` of node `top`"));
  EXPECT_THAT(error_with("nodes", "Nodes"), says("1:1", "no `nodes`"));
  EXPECT_THAT(error_with("root_eclasses", "roots"), says("1:1", "no `root_eclasses`"));
  EXPECT_THAT(error_with(R"(["wrap", )", R"(["top", )"), HasSubstr("the root class `root`"));
}

TEST(SerializedGraph, EveryTruncationIsAnErrorWithAPlace) {
  for (std::size_t size = 0; size < kDetour.size(); ++size) {
    EXPECT_THAT(error_from([&] { read_text(kDetour.substr(0, size)); }),
                AllOf(testing::StartsWith("g.json:"), HasSubstr("JSON")));
  }
  EXPECT_THAT(error_from([] { read_text(kDetour.substr(0, 100)); }), HasSubstr("ends too early"));
  EXPECT_THAT(error_from([] { read_text("{\"x\":" + std::string(200'000, '[')); }),
              HasSubstr("ends too early"));
}

TEST(SerializedGraph, AnExportReadsBackWithTheSameCostsAndOmissions) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", R"(
      (with-dynamic-cost (datatype T (Hidden :unextractable) (Old) (Priced) (Pair T T) (N i64)))
      (function f () T :no-merge)
      (let $x (Pair (N 1) (N 1))) (set (f) $x) (set-cost (Priced) 40)
      (union $x (Hidden)) (union $x (Old)) (union $x (Priced)) (subsume (Old)))"});
  const Extraction result =
      read_text(to_serialized_json(interpreter.engine().graph, interpreter.globals())).extract({});
  EXPECT_EQ(result.tree_cost, 5);
  EXPECT_EQ(result.dag_cost, 3);
}

}  // namespace
}  // namespace roe::test
