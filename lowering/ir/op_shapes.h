#pragma once

// The shape functions that the rows of op_table.h name.

#include <cstdint>
#include <span>
#include <vector>

#include "lowering/ir/shape.h"
#include "roe/lowering/host_ops.h"

namespace roe {

struct ShapeArguments {
  std::span<const Shape> operands;

  /// The op's integer arguments. Those that count from the end, and a -1 among a reshape's dims,
  /// are resolved in place.
  std::vector<std::int64_t>& numbers;

  const HostOp* registered;  ///< Null for a built-in op.
};

/// Gives the result's shape, or throws `Error` with only the reason: `infer_shape` adds the op and
/// the operands' shapes.
using ShapeFunction = Shape(const ShapeArguments& of);

Shape declared_shape(const ShapeArguments& of);
Shape elementwise_shape(const ShapeArguments& of);
Shape reduction_shape(const ShapeArguments& of);
Shape product_shape(const ShapeArguments& of);
Shape transpose_shape(const ShapeArguments& of);
Shape reshape_shape(const ShapeArguments& of);
Shape slice_shape(const ShapeArguments& of);
Shape expand_shape(const ShapeArguments& of);
Shape window_shape(const ShapeArguments& of);
Shape gather_shape(const ShapeArguments& of);
Shape concat_shape(const ShapeArguments& of);
Shape scan_shape(const ShapeArguments& of);
Shape step_shape(const ShapeArguments& of);
Shape sort_shape(const ShapeArguments& of);
Shape solve_shape(const ShapeArguments& of);
Shape cholesky_shape(const ShapeArguments& of);
Shape registered_shape(const ShapeArguments& of);

}  // namespace roe
