#pragma once

// The inner loops of CPU kernels, in the widest form that this processor runs. No output may
// overlap an input.

#include <cstddef>
#include <cstdint>

#include "lowering/ir/tensor_op.h"

namespace roe {

/// Which operand of a binary op is a single number.
enum class Repeated : std::uint8_t { Neither, First, Second };

/// A unary op ignores `b`.
using MapLoop = void (*)(const float* a, const float* b, float* out, std::size_t count);
MapLoop map_loop(TensorOp op, Repeated repeated = Repeated::Neither);

/// Folds each of `rows` dense rows into its total, in an order that depends only on `width`.
using FoldLoop = void (*)(const float* in, std::size_t rows, std::size_t width, float* totals);
FoldLoop fold_loop(TensorOp reduction);

bool has_avx2();

}  // namespace roe
