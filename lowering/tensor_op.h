#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lowering/shape.h"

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
  MatMul,
};

/// The op's constructor in the tensor dialect.
std::string_view name_of(TensorOp op);
std::optional<TensorOp> tensor_op_named(std::string_view name);

/// How many tensors it takes.
std::size_t operand_count(TensorOp op);

/// For an op with operands. Throws `Error` with both shapes if they do not fit.
Shape result_shape(TensorOp op, std::span<const Shape> operands);

/// The arithmetic and memory traffic of one op.
struct Work {
  double operations = 0;
  double bytes = 0;
  double launches = 0;

  Work& operator+=(const Work& other);

  /// A roofline estimate for an H100, from its data sheet.
  double estimated_seconds() const;
};

Work work_of(TensorOp op, std::span<const Shape> operands, const Shape& result);

}  // namespace roe
