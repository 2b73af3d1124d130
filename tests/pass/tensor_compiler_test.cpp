#include "pass/tensor_compiler.h"

#include "pass/shipped_rules.h"
#include "support/programs.h"
#include "support/tensors.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kChain = R"(
  (let $a (Input "a" (vec-of 500 4))) (let $b (Input "b" (vec-of 4 500)))
  (Output "y" (MatMul (MatMul $a $b) $a)))";

CompiledTensors compile(std::string_view program, const CompileOptions& options = {}) {
  return compile_tensors({"test.egg", std::string(program)}, options);
}

TEST(TensorCompiler, KeepsValuesAndNeverAddsCost) {
  int improved = 0;
  check_property(100, [&](Choices& choices) {
    const TensorGraph graph = random_tensor_graph(choices);
    SCOPED_TRACE(graph.to_egg());
    const CompiledTensors compiled = compile(graph.to_egg());
    const NamedTensors sources = sources_for(graph);
    expect_close(execute(compiled.program, sources, ExecutionDevice::Cpu),
                 reference_outputs(graph, sources));
    ASSERT_LE(compiled.optimized.estimated_seconds(), compiled.original.estimated_seconds());
    improved +=
        compiled.optimized.estimated_seconds() < compiled.original.estimated_seconds() ? 1 : 0;
  });
  EXPECT_GT(improved, 10);
}

// Extraction would hide an unsound rule whose result is dearer; the :no-merge shapes do not.
TEST(TensorRules, DistributeOnlyOverSumsOfEqualMatrices) {
  const auto distributes = [](const std::string& dims) {
    return error_of(std::string(shipped_rules::tensor_dialect).append(shipped_rules::tensor) + R"(
        (let $x (Input "x" (vec-of 2 3))) (let $y (MatMul $x (Add (Input "a" (vec-of 3 4)) (Input "b" (vec-of )" +
                    dims + R"()))))
        (run-schedule (saturate (saturate tensor-shapes) tensor-rounding))
        (check (= $y (Add p q)) (= (tensor-shape p) (vec-of 2 4))))") == "no error";
  };
  EXPECT_TRUE(distributes("3 4"));
  EXPECT_TRUE(distributes("5 3 4"));
  EXPECT_FALSE(distributes("1 4"));
  EXPECT_FALSE(distributes("4"));
}

TEST(TensorCompiler, ReassociatesUnlessMathIsStrict) {
  EXPECT_EQ(compile(kChain).optimized.work().operations, 2 * (2 * 500 * 4 * 4));
  EXPECT_EQ(compile(kChain, {.backend = Backend::Emulated}).optimized.to_egg(),
            compile(kChain).optimized.to_egg());
  EXPECT_EQ(compile(kChain, {.strict_math = true}).optimized.work().operations,
            2 * (2 * 500 * 500 * 4));
}

TEST(TensorCompiler, TakesMoreRulesAndRefusesThoseThatChangeAShape) {
  const std::string program =
      R"((Output "y" (Log (Exp (Add (Input "x" (vec-of 3)) (Scalar -0.0))))))";
  EXPECT_THAT(
      compile(program, {.rules = {{"more.egg", "(rewrite (Log (Exp a)) a)"}}}).optimized.to_egg(),
      testing::AllOf(testing::Not(HasSubstr("Log")), HasSubstr("(Scalar -0.0)")));
  EXPECT_THAT(
      error_from([&] { compile(program, {.rules = {{"more.egg", "(rewrite (Add a b) b)"}}}); }),
      HasSubstr("tensor-shape"));
}

TEST(TensorCompiler, PointsAtTheTermThatIsWrong) {
  for (const auto& [program, message] : std::vector<std::pair<std::string, std::string>>{
           {"(Output \"y\" (Neg\n  (MatMul $x $x)))",
            "test.egg:3:3: error: MatMul cannot take shapes [2, 3] and [2, 3]"},
           {"(Output \"y\" (Add $x (Input \"z\" (vec-of 2))))",
            "test.egg:2:13: error: Add cannot take shapes"},
           {"(Output \"y\" (Weight \"x\" (vec-of 2 3)))", "already used, by `Input`"},
           {"(Output \"y\" (Input \"z\" (vec-of 0)))", "from 1 to"},
           {"(Output \"y\" $x) (Output \"y\" (Neg $x))", "another output"},
           {"(Output \"y\" (Sort $x 0))", "`Sort` cannot be lowered"},
           {"(union $x (Neg $x))", "--rules"},
           {"", "has no result"}}) {
    const std::string text = "(let $x (Input \"x\" (vec-of 2 3)))\n" + program;
    EXPECT_THAT(error_from([&] { compile(text); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace roe::test
