#pragma once

// Finds the sums of elementwise products in a kernel, such as a depthwise convolution's. The CPU
// keeps their totals in registers.

#include <vector>

#include "lowering/program/program.h"

namespace roe {

struct ProductSums {
  /// By value: for such a sum, the two factors of each term in turn. Else empty.
  std::vector<std::vector<std::uint32_t>> factors;

  /// By value: whether it is a term or a partial sum of one, and so need not be computed.
  std::vector<bool> is_part;
};

/// `per_row` says which values are one number a row. None of them is a factor.
ProductSums product_sums_of(const Kernel& kernel, const std::vector<bool>& per_row);

}  // namespace roe
