// Compiles a tensor program with a host op of its own, prepares it once, and runs waves on this
// program's buffers.

#include <roe/lowering/catalog.h>
#include <roe/pass/tensor_compiler.h>

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

constexpr const char* kProgram = R"(
  (let $scores (MatMul (Input "features" (vec-of 1 2)) (Weight "classes" (vec-of 2 3))))
  (Output "class" (ArgMax $scores)))";

roe::HostOp arg_max() {
  return {.name = "ArgMax",
          .operand_count = 1,
          .shape = [](std::span<const roe::Shape>) { return roe::Shape{}; },
          .run =
              [](std::span<const roe::TensorSpan<const float>> operands,
                 roe::TensorSpan<float> result) {
                const std::span<const float> values = operands[0].values;
                result.values[0] =
                    static_cast<float>(std::ranges::max_element(values) - values.begin());
              }};
}

}  // namespace

int main() {
  roe::TensorCompileOptions options;
  options.host_ops.add(arg_max());
  const roe::TensorProgram program =
      roe::compile_tensor_program({"classifier", kProgram}, options).program;

  const std::vector<float> classes = {1, 0, -1, 0, 1, -1};
  roe::PreparedProgram model = roe::prepare(program, {{"classes", classes}});

  std::vector<float> answer(1);
  for (const std::vector<float>& features : {std::vector{2.0F, 1.0F}, std::vector{-1.0F, -3.0F}}) {
    model.run({{"features", features}}, {{"class", answer}}, roe::Determinism::Required);
    std::cout << "class " << answer[0] << '\n';
  }
}
