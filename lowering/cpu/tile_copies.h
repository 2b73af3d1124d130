#pragma once

// Copies between strided memory and dense rows.

#include <cstddef>

#include "lowering/cpu/vector_loops.h"

namespace roe {

struct TileBlock {
  std::size_t rows;
  std::size_t width;
  std::size_t row_stride;
  std::size_t column_stride;
};

void gather_block(const float* from, const TileBlock& block, DenseRows<float> to);
void scatter_block(DenseRows<const float> from, const TileBlock& block, float* to);

}  // namespace roe
