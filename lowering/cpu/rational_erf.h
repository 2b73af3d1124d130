#pragma once

// The error function for AVX2, where libmvec's looks each lane up in a table and takes three times
// as long. It is x P(x^2) / Q(x^2), fitted for the least relative error, which is below 4e-7.

#if defined(__x86_64__)

#include <immintrin.h>

#include <array>

namespace roe {

[[gnu::target("avx2,fma")]] inline __m256 rational_erf(__m256 x) {
  constexpr float kReachesOne = 3.92F;
  constexpr std::array kAbove = {2.0500836e-06F, 0.00028488378F, 0.003765654F,
                                 0.052748837F,   0.1904073F,     1.1283791F};
  constexpr std::array kBelow = {3.8091734e-05F, 0.0011625449F, 0.01496929F,
                                 0.114109464F,   0.5020768F,    1.0F};
  // Of a NaN and a number, `min` and `max` give the second.
  x = _mm256_max_ps(_mm256_set1_ps(-kReachesOne), _mm256_min_ps(_mm256_set1_ps(kReachesOne), x));
  const __m256 square = x * x;
  __m256 above = _mm256_set1_ps(kAbove[0]);
  __m256 below = _mm256_set1_ps(kBelow[0]);
  for (std::size_t i = 1; i < kAbove.size(); ++i) {
    above = _mm256_fmadd_ps(above, square, _mm256_set1_ps(kAbove[i]));
    below = _mm256_fmadd_ps(below, square, _mm256_set1_ps(kBelow[i]));
  }
  return _mm256_max_ps(_mm256_set1_ps(-1), _mm256_min_ps(_mm256_set1_ps(1), x * above / below));
}

}  // namespace roe

#endif
