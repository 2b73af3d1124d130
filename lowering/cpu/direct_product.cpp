#include "lowering/cpu/direct_product.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include <algorithm>
#include <array>

namespace roe {
namespace {

constexpr std::size_t kVectorFloats = 8;
constexpr std::size_t kPatchRows = 4;
constexpr std::size_t kPatchVectors = 3;

struct PatchVector {
  __m256 lanes;
};

// Computes a patch of `c` that fits the registers. With `Ragged`, its last vector is not whole.
template <std::size_t Rows, std::size_t Vectors, bool Ragged>
[[gnu::target("avx2,fma")]] void multiply_patch(const DirectProduct& patch, bool accumulate) {
  const __m256i mask =
      _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(patch.columns % kVectorFloats)),
                         _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  std::array<PatchVector, Rows * Vectors> sums;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    const float* c = patch.c + i / Vectors * patch.c_row_stride + i % Vectors * kVectorFloats;
    sums[i].lanes = !accumulate                            ? _mm256_setzero_ps()
                    : Ragged && i % Vectors == Vectors - 1 ? _mm256_maskload_ps(c, mask)
                                                           : _mm256_loadu_ps(c);
  }
  for (std::size_t k = 0; k < patch.inner; ++k) {
    std::array<PatchVector, Vectors> row;
#pragma GCC unroll 3
    for (std::size_t v = 0; v < Vectors; ++v) {
      const float* b = patch.b + k * patch.b_row_stride + v * kVectorFloats;
      row[v].lanes = Ragged && v == Vectors - 1 ? _mm256_maskload_ps(b, mask) : _mm256_loadu_ps(b);
    }
#pragma GCC unroll 12
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      const float a = patch.a[i / Vectors * patch.a_row_stride + k * patch.a_column_stride];
      sums[i].lanes = _mm256_fmadd_ps(_mm256_set1_ps(a), row[i % Vectors].lanes, sums[i].lanes);
    }
  }
#pragma GCC unroll 12
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    float* c = patch.c + i / Vectors * patch.c_row_stride + i % Vectors * kVectorFloats;
    if (Ragged && i % Vectors == Vectors - 1) {
      std::array<float, kVectorFloats> lanes;  // A masked store is very slow on AMD's cores.
      _mm256_storeu_ps(lanes.data(), sums[i].lanes);
      std::copy_n(lanes.begin(), patch.columns % kVectorFloats, c);
    } else {
      _mm256_storeu_ps(c, sums[i].lanes);
    }
  }
}

using PatchFunction = void (*)(const DirectProduct&, bool);

template <std::size_t... Index>
constexpr auto patch_functions(std::index_sequence<Index...> /*indexes*/) {
  return std::array<PatchFunction, sizeof...(Index)>{multiply_patch < Index % kPatchRows + 1,
                                                     Index / kPatchRows / 2 + 1,
                                                     Index / kPatchRows % 2 == 1 > ...};
}

PatchFunction patch_function(std::size_t rows, std::size_t columns) {
  static constexpr auto kFunctions =
      patch_functions(std::make_index_sequence<kPatchRows * kPatchVectors * 2>());
  const std::size_t form = (columns - 1) / kVectorFloats * 2 + (columns % kVectorFloats != 0);
  return kFunctions[form * kPatchRows + rows - 1];
}

}  // namespace

void multiply_directly(const DirectProduct& product) {
  // A band of `b` must stay in the first-level cache, and rows that lie far apart must be few
  // enough for the prefetcher to follow.
  constexpr std::size_t kBandFloats = 4096;
  constexpr std::size_t kFewestBandRows = 8;
  constexpr std::size_t kPatchColumns = kPatchVectors * kVectorFloats;
  const std::size_t band = std::max(kFewestBandRows, kBandFloats / product.columns);
  DirectProduct patch = product;
  for (std::size_t k = 0; k < product.inner; k += band) {
    patch.inner = std::min(band, product.inner - k);
    for (std::size_t row = 0; row < product.rows; row += kPatchRows) {
      patch.rows = std::min(kPatchRows, product.rows - row);
      patch.a = product.a + row * product.a_row_stride + k * product.a_column_stride;
      for (std::size_t column = 0; column < product.columns; column += kPatchColumns) {
        patch.columns = std::min(kPatchColumns, product.columns - column);
        patch.b = product.b + k * product.b_row_stride + column;
        patch.c = product.c + row * product.c_row_stride + column;
        patch_function(patch.rows, patch.columns)(patch, k != 0);
      }
    }
  }
}

}  // namespace roe

#endif
