#pragma once

// Matrix products that read their operands where they lie. BLAS first copies them into panels,
// which costs more than it saves when the product is small or has only a few rows.

#include <cstddef>

namespace roe {

/// `c = a b`, where the rows of `b` and `c` are dense.
struct DirectProduct {
  const float* a;
  const float* b;
  float* c;
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
  std::size_t a_row_stride;
  std::size_t a_column_stride;
  std::size_t b_row_stride;
  std::size_t c_row_stride;
};

/// Needs `has_avx2()`.
void multiply_directly(const DirectProduct& product);

}  // namespace roe
