// Primitives that read or write the graph, overloads, and the rows that they read.

#include "lang/embedding.h"
#include "lang/proofs.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Given = std::span<const Term>;

struct GraphPrimitives : Language {
  Op add_writer(std::string_view called, const std::vector<Sort>& parameters,
                const Rules::Primitive& code) {
    return rules.add_primitive(called, parameters, expr, code, {.writes_graph = true});
  }
};

TEST_F(GraphPrimitives, AWritersChangesArePartOfItsIteration) {
  const Op size = rules.add_function("size", {expr}, Sort::i64(), rules.op("min"));
  bool fails = true;
  add_writer("twice", {expr}, [&](Graph& graph, Given given) {
    const Term sum = graph.add(add(given[0], given[0]));
    EXPECT_FALSE(graph.find(add(given[0], given[0])));
    graph.unite(sum, mul(num(2), given[0]));
    graph.set(size(sum), 3);
    graph.subsume(mul(num(2), given[0]));
    graph.remove(y);
    EXPECT_ERROR(graph.execute("(run 1)"), "a primitive can change terms, but cannot");
    return fails ? throw std::range_error("mine") : sum;
  });
  rules.load_text(R"((rewrite (Mul a a) (twice a)) (Mul (Name "x") (Name "x")) (Name "y"))");
  Graph graph(rules);
  EXPECT_THROW(graph.run({.iteration_limit = 1}), std::range_error);
  EXPECT_EQ(graph.rows(), 3);
  fails = false;
  graph.run({.iteration_limit = 1});
  EXPECT_TRUE(graph.equal(mul(x, x), mul(num(2), x)));
  EXPECT_EQ(graph.find(size(mul(x, x))), Term(3));
  EXPECT_FALSE(graph.find(y));
  EXPECT_EQ(graph.nodes(mul(x, x)).size(), 2);
  EXPECT_EQ(graph.rows_of(mul(x, x)).size(), 3);
}

TEST_F(GraphPrimitives, OnlyAWriterWritesAndOnlyInActions) {
  const auto write = [&](Graph& graph, Given) { return graph.add(x); };
  rules.add_primitive("reader", {}, expr, write);
  add_writer("writer", {}, write);
  EXPECT_ERROR(rules.load_text("(reader)"), "cannot change or copy it");
  EXPECT_ERROR(rules.load_text("(check (= e (writer)))"), "a query cannot use it");
  EXPECT_ERROR(rules.load_text("(primitive p () Expr (writer)) (check (= e (p)))"),
               "a query cannot use it");
  Rules explained({.explanations = true});
  const auto write_leaf = [&](Graph& graph, Given) { return graph.add(expr.opaque()(0)); };
  explained.add_primitive("writer", {}, explained.add_sort("Expr"), write_leaf,
                          {.writes_graph = true});
  EXPECT_ERROR(explained.load_text("(writer)"), "nothing can explain");
}

TEST_F(GraphPrimitives, ALimitEndsAWriterThatIgnoresIt) {
  int refusals = 0;
  add_writer("flood", {}, [&](Graph& graph, Given) {
    for (int i = 0; refusals < 3; ++i) {
      refusals += error_from([&] { graph.add(num(i)); }) != "no error" ? 1 : 0;
    }
    return x;
  });
  rules.load_text(R"((rewrite (Name "y") (flood)) (Name "y"))");
  Graph graph(rules);
  EXPECT_EQ(graph.run({.row_limit = 500}).stop_reason, StopReason::RowLimit);
  EXPECT_LT(graph.rows(), 600);
  EXPECT_FALSE(graph.equal(x, y));
}

TEST_F(GraphPrimitives, AMergeSeesTheRowsAndUnionsOfItsIteration) {
  std::vector<std::size_t> sizes;
  add_writer("both", {expr, expr}, [&](Graph& graph, Given given) {
    sizes = {graph.nodes(given[0]).size(), graph.nodes(given[1]).size(), graph.table(add).size()};
    EXPECT_TRUE(graph.equal(given[0], y));
    return graph.add(mul(given[0], given[1]));
  });
  rules.load_text(R"((function best () Expr :merge (both old new))
                     (set (best) (Name "x")) (Name "y")
                     (rule () ((union (Name "x") (Name "y")) (set (best) (Add (Num 1) (Num 2))))))");
  Graph graph(rules);
  graph.run({.iteration_limit = 1});
  EXPECT_THAT(sizes, ElementsAre(2, 1, 1));
  EXPECT_TRUE(graph.equal(rules.op("best")(), mul(y, add(num(1), num(2)))));
}

TEST_F(GraphPrimitives, OverloadsGoBySortAndSurviveACheckpoint) {
  const Op of_number = add_writer(
      "lift", {Sort::i64()}, [&](Graph& graph, Given given) { return graph.add(num(given[0])); });
  const Op of_text = rules.add_primitive("lift", {Sort::string()}, expr,
                                         [&](Graph&, Given given) { return name(given[0]); });
  rules.load_text("(primitive lift (i64 String) Expr (Add (lift _0) (lift _1)))");
  EXPECT_ERROR(rules.add_primitive("lift", [](std::int64_t n) { return n; }), "takes these sorts");
  EXPECT_ERROR(rules.add_primitive("lift", {Sort::string()}, expr, [&](Graph&, Given) { return x; },
                                   {.is_variadic = true}),
               "takes these sorts");
  EXPECT_ERROR(rules.load_text("(lift 1.0)"), "expected (i64) -> Expr or (String) -> Expr");
  const Scratch scratch;
  Graph(rules).save(scratch.path() / "graph");
  Graph graph = Graph::load(scratch.path() / "graph", rules);
  const Term sum = graph.add(rules.op("lift")(1, "x"));
  EXPECT_EQ(graph.add(add(of_number(1), of_text("x"))), sum);
  EXPECT_EQ(graph.extract(sum).term, add(num(1), x));
}

TEST(DefinedOverloads, AreToldApartByTheProofChecker) {
  const std::string program = R"((datatype A (a)) (datatype B (b)) (relation r (i64 i64 i64 i64))
      (primitive tag (i64) i64 1) (primitive tag (A) i64 2) (primitive tag (B) i64 (+ (tag 0) 2))
      (push) (primitive tag (f64) i64 0) (pop) (primitive tag (f64) i64 4)
      (r (tag 9) (tag (a)) (tag (b)) (tag 0.5))
      (check (r 1 2 3 4)))";
  EXPECT_EQ(ProofDesk(program).accept(proofs_of(program)).size(), 1);
  EXPECT_THAT(error_of(program + "(primitive tag (A) f64 1.0)"), HasSubstr("takes these sorts"));
}

TEST_F(GraphPrimitives, RowsOutliveTheirGraphAndKeepTheirGenerations) {
  std::optional<Graph> graph(rules);
  graph->execute(R"((Num 1) (push) (Num 2) (pop) (union (Num 3) (Name "x")) (subsume (Num 3)))");
  const RowList numbers = graph->rows_of(num);
  const RowList nodes = graph->rows_of(x);
  EXPECT_EQ(numbers.at(1, 1), graph->find(x));
  EXPECT_TRUE(graph->equal(nodes[1].value, x));
  graph.reset();
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(nodes[0].call, num(3));
  EXPECT_EQ(nodes[1].call, x);
  EXPECT_TRUE(nodes.is_subsumed(0) && !nodes.is_subsumed(1));
  EXPECT_EQ(numbers.class_id(1, 1), nodes.at(1, 1).class_id());
  EXPECT_EQ(numbers.class_id(1, 0), std::nullopt);
  EXPECT_ERROR(numbers.at(2, 0), "no row 2");
  EXPECT_ERROR(numbers.class_id(0, 2), "no column 2");
}

TEST(ClassRows, AreFoundAmongManyTables) {
  Rules rules = Rules::from_text("(sort T)");
  Graph graph(rules);
  for (int i = 0; i < 100; ++i) {
    graph.execute(fmt::format("(constructor C{0} () T) (union (C{0}) (C{1}))", i, i % 10));
  }
  for (int i = 0; i < 100; ++i) {
    EXPECT_EQ(graph.nodes(graph.rules().op(fmt::format("C{}", i))()).size(), 10);
  }
}

}  // namespace
}  // namespace roe::test
