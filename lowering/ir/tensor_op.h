#pragma once

// The ops of the tensor dialect, and the shapes that they give.

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lowering/ir/shape.h"
#include "roe/lowering/host_ops.h"

namespace roe {

enum class TensorOp : std::uint8_t {
  Input,
  Weight,
  Scalar,
  Neg,
  Exp,
  Log,
  Sqrt,
  Tanh,
  Erf,
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  ReduceSum,
  ReduceMax,
  MatMul,
  Transpose,
  Reshape,
  Slice,
  Concat,
  Scan,
  Carry,
  Step,
  Sort,
  Solve,
  Cholesky,
  Registered,  ///< An embedder's host op.
};

constexpr bool is_unary(TensorOp op) { return op >= TensorOp::Neg && op <= TensorOp::Erf; }
constexpr bool is_binary(TensorOp op) { return op >= TensorOp::Add && op <= TensorOp::Min; }
constexpr bool is_reduction(TensorOp op) {
  return op == TensorOp::ReduceSum || op == TensorOp::ReduceMax;
}
constexpr bool is_host_op(TensorOp op) { return op >= TensorOp::Sort; }

/// The value that a reduction's total starts from.
constexpr float identity_of(TensorOp reduction) {
  return reduction == TensorOp::ReduceSum ? -0.0F : -std::numeric_limits<float>::infinity();
}

/// The constructor of a built-in op.
std::string_view name_of(TensorOp op);
std::optional<TensorOp> tensor_op_named(std::string_view name);

/// An op with all of its arguments that are not tensors.
struct Operation {
  TensorOp op = TensorOp::Scalar;
  /// Its dims, order, axis, axis with start and stop, or length with save_trajectory.
  std::vector<std::int64_t> numbers = {};
  std::string name = {};  ///< Of an input, a weight or a registered op.
  float scalar = 0;

  /// As it is written in the dialect.
  std::string_view head() const { return op == TensorOp::Registered ? name : name_of(op); }
};

/// Nothing if `head` is neither built in nor registered.
std::optional<Operation> operation_named(std::string_view head, const HostOps& host_ops);

/// A letter for each argument, in order: `t` a tensor, `s` the name, `f` the scalar, `i` one of
/// the numbers, `b` one that is written as a bool, `d` all of them as a vector.
std::string signature_of(const Operation& operation, const HostOps& host_ops);

/// The result's shape. Resolves the numbers that count from the end, and a -1 among a reshape's
/// dims, in place. Throws `Error` with the operands' shapes if they do not fit.
Shape infer_shape(Operation& operation, std::span<const Shape> operands, const HostOps& host_ops);

}  // namespace roe
