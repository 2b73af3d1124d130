#pragma once

// The inner loops of CPU kernels, in the widest form that this processor runs. No output may
// overlap an input.

#include <cstddef>
#include <cstdint>
#include <span>

#include "lowering/ir/tensor_op.h"

namespace roe {

/// Which operand of a binary op is a single number.
enum class Repeated : std::uint8_t { Neither, First, Second };

/// Rows that are each dense. An operand that is `Repeated` has one number a row.
template <class Element>
struct DenseRows {
  Element* data;
  std::size_t stride;

  Element* operator[](std::size_t row) const { return data + row * stride; }
};

/// A unary op ignores `b`.
using MapLoop = void (*)(DenseRows<const float> a, DenseRows<const float> b, DenseRows<float> out,
                         std::size_t rows, std::size_t width);
MapLoop map_loop(TensorOp op, Repeated repeated = Repeated::Neither);

/// `Where`. One of `a` and `b` may be repeated.
using ChoiceLoop = void (*)(DenseRows<const float> condition, DenseRows<const float> a,
                            DenseRows<const float> b, DenseRows<float> out, std::size_t rows,
                            std::size_t width);
ChoiceLoop choice_loop(Repeated repeated);

/// `factors[0] * factors[1] + factors[2] * factors[3] + ...`, rounded as its ops would be in turn.
using ProductSumLoop = void (*)(std::span<const DenseRows<const float>> factors,
                                DenseRows<float> out, std::size_t rows, std::size_t width);
ProductSumLoop product_sum_loop();

/// Folds each row into its total, in an order that depends only on `width`.
using FoldLoop = void (*)(DenseRows<const float> in, std::size_t rows, std::size_t width,
                          float* totals);
FoldLoop fold_loop(TensorOp reduction);

/// The floats in the widest vectors that this processor multiplies and adds: 4, 8 or 16.
unsigned widest_vector();

}  // namespace roe
