#pragma once

// Integer arithmetic that is defined for all operands: it wraps, and a division by zero gives 0.
// The prelude of codegen/cuda_statements.cpp has the same for CUDA.

#include <cmath>
#include <cstdint>
#include <limits>

namespace roe::integer_math {

using Int = std::int64_t;
using Bits = std::uint64_t;

constexpr Int add(Int a, Int b) {
  return static_cast<Int>(static_cast<Bits>(a) + static_cast<Bits>(b));
}
constexpr Int subtract(Int a, Int b) {
  return static_cast<Int>(static_cast<Bits>(a) - static_cast<Bits>(b));
}
constexpr Int multiply(Int a, Int b) {
  return static_cast<Int>(static_cast<Bits>(a) * static_cast<Bits>(b));
}
constexpr Int negate(Int a, Int /*b*/) { return subtract(0, a); }
constexpr Int absolute(Int a, Int /*b*/) { return a < 0 ? subtract(0, a) : a; }
constexpr Int divide(Int a, Int b) { return b == 0 ? 0 : b == -1 ? subtract(0, a) : a / b; }
constexpr Int larger(Int a, Int b) { return a > b ? a : b; }
constexpr Int smaller(Int a, Int b) { return a < b ? a : b; }
constexpr Int less(Int a, Int b) { return a < b ? 1 : 0; }
constexpr Int equal(Int a, Int b) { return a == b ? 1 : 0; }

constexpr Int power(Int a, Int b) {
  Int result = b >= 0 || a == 1 || a == -1 ? 1 : 0;
  for (auto bits = static_cast<Bits>(b); bits != 0; bits /= 2, a = multiply(a, a)) {
    result = bits % 2 != 0 ? multiply(result, a) : result;
  }
  return result;
}

/// Towards zero. A NaN gives 0, and what is out of range the nearest end.
inline Int truncated(float a) {
  return std::isnan(a)   ? 0
         : a >= 0x1p63F  ? std::numeric_limits<Int>::max()
         : a <= -0x1p63F ? std::numeric_limits<Int>::min()
                         : static_cast<Int>(a);
}

}  // namespace roe::integer_math
