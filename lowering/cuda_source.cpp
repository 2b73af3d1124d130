#include "lowering/cuda_source.h"

#include <fmt/format.h>

namespace roe {
namespace {

std::string_view expression_of(TensorOp op) {
  switch (op) {
    case TensorOp::Neg:
      return "-a";
    case TensorOp::Exp:
      return "expf(a)";
    case TensorOp::Log:
      return "logf(a)";
    case TensorOp::Sqrt:
      return "sqrtf(a)";
    case TensorOp::Tanh:
      return "tanhf(a)";
    case TensorOp::Erf:
      return "erff(a)";
    case TensorOp::Add:
      return "a + b";
    case TensorOp::Sub:
      return "a - b";
    case TensorOp::Mul:
      return "a * b";
    case TensorOp::Div:
      return "a / b";
    case TensorOp::Max:
      return "a >= b || a != a ? a : b";
    default:
      return "a <= b || a != a ? a : b";
  }
}

// Where in the arena an operand's element for output element `i` is.
std::string index_expression(const ExecutionProgram::Tensor& operand, const Shape& result) {
  std::string text = fmt::format("{}ull", operand.byte_offset / sizeof(float));
  if (element_count(operand.shape) == element_count(result)) {
    return text + " + i";
  }
  const std::vector<std::size_t> from = broadcast_strides(result, result);
  const std::vector<std::size_t> to = broadcast_strides(operand.shape, result);
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (to[axis] != 0) {
      text += fmt::format(" + i / {}ull % {}ull * {}ull", from[axis], result[axis], to[axis]);
    }
  }
  return text;
}

}  // namespace

std::string kernel_name(std::size_t node_index) { return fmt::format("node_{}", node_index); }

std::string cuda_source(const ExecutionProgram& program) {
  std::string text = "// The elementwise nodes of program.json. Matrix products go to cuBLAS.\n";
  for (std::size_t index = 0; index < program.nodes.size(); ++index) {
    const ExecutionProgram::Node& node = program.nodes[index];
    if (node.op == TensorOp::MatMul) {
      continue;
    }
    const Shape& shape = node.output.shape;
    text += fmt::format(
        "\n// {} to {}\n"
        "extern \"C\" __global__ void {}(float* arena) {{\n"
        "  const unsigned long long threads = 1ull * gridDim.x * blockDim.x;\n"
        "  for (auto i = 1ull * blockIdx.x * blockDim.x + threadIdx.x; i < {}ull; i += threads) "
        "{{\n",
        name_of(node.op), to_string(shape), kernel_name(index), element_count(shape));
    for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
      text += fmt::format("    const float {} = arena[{}];\n", operand == 0 ? 'a' : 'b',
                          index_expression(node.inputs[operand], shape));
    }
    text += fmt::format("    arena[{}] = {};\n  }}\n}}\n", index_expression(node.output, shape),
                        expression_of(node.op));
  }
  return text;
}

}  // namespace roe
