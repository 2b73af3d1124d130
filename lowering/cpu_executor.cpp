#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "egraph/buffer.h"
#include "lowering/executor.h"
#include "lowering/shared_library.h"

namespace roe {
namespace {

using Node = ExecutionProgram::Node;
using BoundCall = std::function<void()>;

// As NumPy's maximum and minimum, which pass on a NaN from either side.
float greater_of(float a, float b) { return a >= b || std::isnan(a) ? a : b; }
float lesser_of(float a, float b) { return a <= b || std::isnan(a) ? a : b; }

// Each node is bound to its addresses once, so a run is a list of calls and allocates nothing.
class CpuExecutor final : public Executor {
 public:
  explicit CpuExecutor(const ExecutionProgram& program)
      : arena_(Buffer<float>::zeroed(program.arena_bytes / sizeof(float))) {
    for (const Node& node : program.nodes) {
      calls_.push_back(bind_node(node));
    }
  }

  std::string_view device_name() const override { return "cpu"; }

  void copy_in(std::size_t byte_offset, std::span<const float> values) override {
    std::ranges::copy(values, at(byte_offset));
  }

  void copy_out(std::size_t byte_offset, std::span<float> values) override {
    std::copy_n(at(byte_offset), values.size(), values.begin());
  }

  void run() override {
    for (const BoundCall& call : calls_) {
      call();
    }
  }

 private:
  float* at(std::size_t byte_offset) { return arena_.data() + byte_offset / sizeof(float); }

  BoundCall bind_node(const Node& node) {
    switch (node.op) {
      case TensorOp::Neg:
        return unary(node, std::negate<>());
      case TensorOp::Exp:
        return unary(node, [](float x) { return std::exp(x); });
      case TensorOp::Log:
        return unary(node, [](float x) { return std::log(x); });
      case TensorOp::Sqrt:
        return unary(node, [](float x) { return std::sqrt(x); });
      case TensorOp::Tanh:
        return unary(node, [](float x) { return std::tanh(x); });
      case TensorOp::Erf:
        return unary(node, [](float x) { return std::erf(x); });
      case TensorOp::Add:
        return binary(node, std::plus<>());
      case TensorOp::Sub:
        return binary(node, std::minus<>());
      case TensorOp::Mul:
        return binary(node, std::multiplies<>());
      case TensorOp::Div:
        return binary(node, std::divides<>());
      case TensorOp::Max:
        return binary(node, [](float a, float b) { return greater_of(a, b); });
      case TensorOp::Min:
        return binary(node, [](float a, float b) { return lesser_of(a, b); });
      default:
        return product(node);
    }
  }

  template <class Function>
  BoundCall unary(const Node& node, Function function) {
    return [in = at(node.inputs[0].byte_offset), out = at(node.output.byte_offset),
            count = element_count(node.output.shape),
            function] { std::transform(in, in + count, out, function); };
  }

  // Along the last axis each operand is contiguous or repeats, and those loops vectorise.
  template <class Function>
  BoundCall binary(const Node& node, Function function) {
    const Shape shape = node.output.shape.empty() ? Shape{1} : node.output.shape;
    return [a = at(node.inputs[0].byte_offset), b = at(node.inputs[1].byte_offset),
            out = at(node.output.byte_offset),
            a_strides = broadcast_strides(node.inputs[0].shape, shape),
            b_strides = broadcast_strides(node.inputs[1].shape, shape), shape, function] {
      const auto width = static_cast<std::size_t>(shape.back());
      const std::size_t count = element_count(shape);
      for (std::size_t first = 0; first < count; first += width) {
        const float* x = a + strided_index(first, shape, a_strides);
        const float* y = b + strided_index(first, shape, b_strides);
        if (a_strides.back() == 0) {
          std::transform(y, y + width, out + first,
                         [&, same = *x](float each) { return function(same, each); });
        } else if (b_strides.back() == 0) {
          std::transform(x, x + width, out + first,
                         [&, same = *y](float each) { return function(each, same); });
        } else {
          std::transform(x, x + width, y, out + first, function);
        }
      }
    };
  }

  BoundCall product(const Node& node) {
    const SharedLibrary blas({"libopenblas.so.0"}, "matrix products on the CPU need OpenBLAS");
    return [sgemm = ROE_FUNCTION_FROM(blas, cblas_sgemm), batches = product_batches(node),
            arena = arena_.data()] {
      for (const ProductBatch& batch : batches) {
        const auto rows = static_cast<int>(batch.rows);
        const auto inner = static_cast<int>(batch.inner);
        const auto columns = static_cast<int>(batch.columns);
        for (std::size_t i = 0; i < batch.count; ++i) {
          sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, 1,
                arena + batch.a + i * batch.a_stride, inner, arena + batch.b + i * batch.b_stride,
                columns, 0, arena + batch.c + i * batch.c_stride, columns);
        }
      }
    };
  }

  Buffer<float> arena_;
  std::vector<BoundCall> calls_;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(const ExecutionProgram& program) {
  return std::make_unique<CpuExecutor>(program);
}

}  // namespace roe
