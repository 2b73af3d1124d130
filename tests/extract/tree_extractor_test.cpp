#include "extract/tree/tree_extractor.h"
#include "extract/formats/graph_picture.h"

#include <nlohmann/json.hpp>

#include "extract/formats/graph_export.h"
#include "support/programs.h"

namespace roe::test {
namespace {

constexpr std::uint64_t kNever = ~std::uint64_t{0};

std::vector<std::uint64_t> costs_by_fixpoint(const ExtractionGraph& graph,
                                             const std::vector<std::uint64_t>& costs) {
  std::vector<std::uint64_t> best(graph.class_count(), kNever);
  for (std::uint32_t pass = 0; pass < graph.class_count(); ++pass) {
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      std::uint64_t total = costs[node];
      for (const std::uint32_t child : graph.children(node)) {
        total = total == kNever || best[child] == kNever ? kNever : total + best[child];
      }
      best[graph.owner(node)] = std::min(best[graph.owner(node)], total);
    }
  }
  return best;
}

TEST(TreeExtractor, EqualsAFixpointOnCyclicGraphsWithZeroCosts) {
  check_property(300, [](Choices& choices) {
    ExtractionGraph graph;
    for (std::uint32_t count = 1 + choices.below(12); count != 0; --count) {
      graph.add_class();
    }
    std::vector<std::uint64_t> costs(choices.below(30));
    for (std::uint64_t& cost : costs) {
      cost = choices.below(3);
      for (std::uint32_t arity = choices.below(4); arity != 0; --arity) {
        graph.add_child(choices.below(graph.class_count()));
      }
      graph.add_node(choices.below(graph.class_count()), 0);
    }
    const std::vector<std::uint64_t> expected = costs_by_fixpoint(graph, costs);
    TreeExtractor<std::uint64_t> extractor(graph, costs);
    for (std::uint32_t index = 0; index < graph.class_count(); ++index) {
      ASSERT_EQ(extractor.solve(index) ? extractor.cost(index) : kNever, expected[index]);
      if (expected[index] != kNever) {
        for (const std::uint32_t child : graph.children(extractor.choice(index))) {
          ASSERT_LT(extractor.rank(child), extractor.rank(index))
              << "the choices must have no cycle";
        }
      }
    }
  });
}

TEST(Extraction, TiesGoByStructureNotByAge) {
  const std::string sorts = "(datatype T (V String) (P T T))";
  const std::string ab = R"((P (V "a") (V "b")))";
  const std::string ba = R"((P (V "b") (V "a")))";
  EXPECT_EQ(run(sorts + "(union " + ab + ba + ") (extract " + ba + ")"), ab + '\n');
  EXPECT_EQ(run(sorts + "(union " + ba + ab + ") (extract " + ba + ")"), ab + '\n');
}

TEST(Extraction, CostsSaturate) {
  EXPECT_EQ(
      run(R"((datatype T (Dear :cost 9223372036854775807) (Fair :cost 9223372036854775807) (Three T T T))
                   (union (Fair) (Three (Dear) (Dear) (Dear))) (extract (Fair)) (extract (Three (Fair) (Fair) (Fair))))"),
      "(Fair)\n(Three (Fair) (Fair) (Fair))\n");
}

TEST(Extraction, LeavesOutSubsumedUnextractableAndFunctionRows) {
  const std::string program =
      R"((datatype T (A) (U :unextractable) (Dear :cost 9) (W T)) (function f () T :no-merge)
                                 (union (A) (U)) (set (f) (A)) (subsume (A)) (union (A) (W (A))))";
  EXPECT_THAT(error_of(program + "(extract (f))"), testing::HasSubstr("cannot extract"));
  EXPECT_EQ(run(program + "(union (A) (Dear)) (extract (A) 5)"),
            "(\n   (Dear)\n   (W (Dear))\n)\n");
}

TEST(GraphExport, KeepsNamesAsTextAndEveryChildResolves) {
  Interpreter interpreter({});
  interpreter.run(
      {"test.egg", R"((datatype T (S String) (Gone) (a"&b T :cost 3)) (let $x (a"&b (S "\"\\")))
                                  (a"&b (Gone)) (delete (Gone)))"});
  const auto json =
      nlohmann::json::parse(to_serialized_json(interpreter.engine().graph, interpreter.globals()));
  std::multiset<std::string> ops;
  for (const auto& node : json["nodes"]) {
    ops.insert(node["op"].get<std::string>());
    for (const auto& child : node["children"]) {
      EXPECT_TRUE(json["nodes"].contains(child));
    }
  }
  EXPECT_THAT(ops, testing::ElementsAre(R"("\"\\")", "S", "[...]", "a\"&b", "a\"&b"));
  EXPECT_EQ(json["class_data"][json["root_eclasses"][0].get<std::string>()]["let"], "$x");
  EXPECT_THAT(to_dot(interpreter.engine().graph, {}), testing::HasSubstr(R"([label="a\"&amp;b"])"));
}

TEST(GraphExport, HasEgglogsNodeIdsAndOps) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", R"((sort V (Vec f64)) (sort P (Pair BigInt BigRat))
      (datatype T (S String) (L V P) (Gone)) (sort F (UnstableFn (String) T)) (relation r (T F))
      (S "a") (delete (S "a")) (let $b (S "b\t")) (r (Gone) (unstable-fn "S")) (delete (Gone))
      (L (vec-of 1e16 0.0001 -0.00001 2.0) (pair (bigint 12) (bigrat (bigint 1) (bigint 2))))
      (L (vec-empty) (pair (bigint 12) (bigrat (bigint 1) (bigint 2)))))"});
  const auto json =
      nlohmann::json::parse(to_serialized_json(interpreter.engine().graph, interpreter.globals()));
  std::vector<std::string> nodes;
  for (const auto& [id, node] : json["nodes"].items()) {
    const std::string eclass = node["eclass"];
    const bool is_row = id.starts_with("function-");
    EXPECT_TRUE(is_row || id.ends_with(eclass)) << id;
    nodes.push_back((is_row ? id : id.substr(0, id.rfind('-'))) + ' ' +
                    node["op"].get<std::string>());
    EXPECT_EQ(eclass.starts_with("@rSort-"), node["op"] == "r");
  }
  EXPECT_THAT(
      nodes,
      testing::UnorderedElementsAre(
          "function-0-S S", "function-0-L L", "function-1-L L", "function-0-r r", "dummy-T [...]",
          R"(primitive-String "b\t")", "primitive-F S", "primitive-V vec-of", "primitive-V vec-of",
          "primitive-f64 1e16", "primitive-f64 0.0001", "primitive-f64 -1e-5", "primitive-f64 2.0",
          "primitive-P P", "primitive-BigInt 12", "primitive-BigRat Ratio { numer: 1, denom: 2 }"));
}

}  // namespace
}  // namespace roe::test
