#include "lowering/cpu/vector_loops.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "lowering/cpu/op_dispatch.h"
#include "lowering/cpu/rational_erf.h"
#include "roe/egraph/error.h"
#include "support/shared_library.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace roe {
namespace {

template <TensorOp Op>
[[gnu::always_inline]] inline float apply_op(float a, float b) {
  constexpr auto kFunction = definition_of(Op).cpu;  // A constant, so that the call is inlined.
  return kFunction(a, b);
}

using InRows = DenseRows<const float>;
using OutRows = DenseRows<float>;

template <TensorOp Op, Repeated Which>
[[gnu::always_inline]] inline void map_row(const float* __restrict a, const float* __restrict b,
                                           float* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = apply_op<Op>(a[Which == Repeated::First ? 0 : i],
                          is_unary(Op) ? 0 : b[Which == Repeated::Second ? 0 : i]);
  }
}

template <TensorOp Op, Repeated Which>
[[gnu::always_inline]] inline void map_plain(InRows a, InRows b, OutRows out, std::size_t rows,
                                             std::size_t width) {
  for (std::size_t row = 0; row < rows; ++row) {
    map_row<Op, Which>(a[row], b[row], out[row], width);
  }
}

template <Repeated Which>
[[gnu::always_inline]] inline void choose_row(const float* __restrict condition,
                                              const float* __restrict a, const float* __restrict b,
                                              float* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const float first = a[Which == Repeated::First ? 0 : i];
    const float second = b[Which == Repeated::Second ? 0 : i];
    out[i] = condition[i] != 0 ? first : second;
  }
}

template <Repeated Which>
[[gnu::always_inline]] inline void choose_plain(InRows condition, InRows a, InRows b, OutRows out,
                                                std::size_t rows, std::size_t width) {
  for (std::size_t row = 0; row < rows; ++row) {
    choose_row<Which>(condition[row], a[row], b[row], out[row], width);
  }
}

using EightFloats = float __attribute__((vector_size(32)));

// Takes `Count` vectors at a time from `column` on, and returns the column that it stopped at.
template <class Vector, std::size_t Count>
[[gnu::always_inline]] inline std::size_t sum_products(std::span<const InRows> factors, OutRows out,
                                                       std::size_t row, std::size_t column,
                                                       std::size_t width) {
  constexpr std::size_t kLanes = sizeof(Vector) * 8 / sizeof(EightFloats);
  for (; column + Count * kLanes <= width; column += Count * kLanes) {
    std::array<Vector, Count> totals;
    totals.fill(-Vector{});
    for (std::size_t term = 0; term < factors.size(); term += 2) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Count; ++i) {
        Vector a;
        Vector b;
        std::memcpy(&a, factors[term][row] + column + i * kLanes, sizeof a);
        std::memcpy(&b, factors[term + 1][row] + column + i * kLanes, sizeof b);
        const Vector product = a * b;
        totals[i] += product;
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; ++i) {
      const Vector total = totals[i];
      std::memcpy(out[row] + column + i * kLanes, &total, sizeof total);
    }
  }
  return column;
}

[[gnu::always_inline]] inline void sum_products_plain(std::span<const InRows> factors, OutRows out,
                                                      std::size_t rows, std::size_t width) {
  for (std::size_t row = 0; row < rows; ++row) {
    std::size_t column = sum_products<EightFloats, 4>(factors, out, row, 0, width);
    column = sum_products<EightFloats, 1>(factors, out, row, column, width);
    sum_products<float, 1>(factors, out, row, column, width);
  }
}

// The table's scalar forms would leave the totals in memory.
template <TensorOp Op>
[[gnu::always_inline]] inline void fold_into(EightFloats& totals, const EightFloats& values) {
  if constexpr (Op == TensorOp::Add) {
    totals += values;
  } else {
    static_assert(Op == TensorOp::Max, "a reduction needs a form for vectors");
    const EightFloats larger = totals > values ? totals : values;
    totals = totals != totals ? totals : larger;  // NOLINT(misc-redundant-expression): a NaN stays.
  }
}

template <TensorOp Op>
[[gnu::always_inline]] inline float fold_vectors(const float* in, std::size_t count) {
  EightFloats low;
  EightFloats high;
  EightFloats next;
  std::memcpy(&low, in, sizeof low);
  std::memcpy(&high, in + 8, sizeof high);
  for (std::size_t i = 16; i < count; i += 16) {
    std::memcpy(&next, in + i, sizeof next);
    fold_into<Op>(low, next);
    std::memcpy(&next, in + i + 8, sizeof next);
    fold_into<Op>(high, next);
  }
  fold_into<Op>(low, high);
  fold_into<Op>(low, __builtin_shufflevector(low, low, 4, 5, 6, 7, 0, 1, 2, 3));
  fold_into<Op>(low, __builtin_shufflevector(low, low, 2, 3, 0, 1, 6, 7, 4, 5));
  fold_into<Op>(low, __builtin_shufflevector(low, low, 1, 0, 3, 2, 5, 4, 7, 6));
  return low[0];
}

template <TensorOp Op>
[[gnu::always_inline]] inline void fold_plain(InRows in, std::size_t rows, std::size_t width,
                                              float* totals) {
  const std::size_t whole = width / 16 * 16;
  for (std::size_t row = 0; row < rows; ++row) {
    float total =
        whole == 0 ? totals[row] : apply_op<Op>(totals[row], fold_vectors<Op>(in[row], whole));
    for (std::size_t i = whole; i < width; ++i) {
      total = apply_op<Op>(total, in[row][i]);
    }
    totals[row] = total;
  }
}

#if defined(__x86_64__)

template <TensorOp Op, Repeated Which>
[[gnu::target("avx2")]] void map_avx2(InRows a, InRows b, OutRows out, std::size_t rows,
                                      std::size_t width) {
  map_plain<Op, Which>(a, b, out, rows, width);
}

template <Repeated Which>
[[gnu::target("avx2")]] void choose_avx2(InRows condition, InRows a, InRows b, OutRows out,
                                         std::size_t rows, std::size_t width) {
  choose_plain<Which>(condition, a, b, out, rows, width);
}

[[gnu::target("avx2")]] void sum_products_avx2(std::span<const InRows> factors, OutRows out,
                                               std::size_t rows, std::size_t width) {
  sum_products_plain(factors, out, rows, width);
}

template <TensorOp Op>
[[gnu::target("avx2")]] void fold_avx2(InRows in, std::size_t rows, std::size_t width,
                                       float* totals) {
  fold_plain<Op>(in, rows, width, totals);
}

// The op's function in libmvec that takes this processor's widest vectors, or null if glibc lacks
// it.
template <TensorOp Op>
void* vector_function() {
  static void* const function = []() -> void* {
    const std::string name = std::string(widest_vector() == 16 ? "_ZGVeN16v_" : "_ZGVdN8v_")
                                 .append(definition_of(Op).libmvec);
    try {
      return SharedLibrary({"libmvec.so.1"}, "").function<void>(name.c_str());
    } catch (const Error&) {
      return nullptr;
    }
  }();
  return function;
}

// These two take whole vectors.
[[gnu::target("avx2")]] void call_avx2(void* function, float zero_below, const float* in,
                                       float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 8) {
    const __m256 given = _mm256_loadu_ps(in + i);
    const __m256 vanishes = _mm256_cmp_ps(given, _mm256_set1_ps(zero_below), _CMP_LT_OQ);
    const __m256 result =
        reinterpret_cast<__m256 (*)(__m256)>(function)(_mm256_andnot_ps(vanishes, given));
    _mm256_storeu_ps(out + i, _mm256_andnot_ps(vanishes, result));
  }
}

[[gnu::target("avx512f")]] void call_avx512(void* function, float zero_below, const float* in,
                                            float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 16) {
    const __m512 given = _mm512_loadu_ps(in + i);
    const __mmask16 stays = _mm512_cmp_ps_mask(given, _mm512_set1_ps(zero_below), _CMP_NLT_UQ);
    const __m512 result =
        reinterpret_cast<__m512 (*)(__m512)>(function)(_mm512_maskz_mov_ps(stays, given));
    _mm512_storeu_ps(out + i, _mm512_maskz_mov_ps(stays, result));
  }
}

// The tail is padded, so that a value's bits do not depend on where it lies.
template <TensorOp Op>
void map_libmvec(InRows a, InRows /*b*/, OutRows out, std::size_t rows, std::size_t width) {
  constexpr float kZeroBelow = definition_of(Op).zero_below;
  void* const function = vector_function<Op>();
  const auto call = widest_vector() == 16 ? call_avx512 : call_avx2;
  const std::size_t whole = width / 16 * 16;
  for (std::size_t row = 0; row < rows; ++row) {
    call(function, kZeroBelow, a[row], out[row], whole);
    if (whole != width) {
      std::array<float, 16> tail{};
      tail.fill(1);
      std::copy(a[row] + whole, a[row] + width, tail.begin());
      call(function, kZeroBelow, tail.data(), tail.data(), tail.size());
      std::copy_n(tail.begin(), width - whole, out[row] + whole);
    }
  }
}

[[gnu::target("avx2,fma")]] void erf_avx2(InRows a, InRows /*b*/, OutRows out, std::size_t rows,
                                          std::size_t width) {
  const std::size_t whole = width / 8 * 8;
  const __m256i tail = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(width - whole)),
                                          _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < whole; i += 8) {
      _mm256_storeu_ps(out[row] + i, rational_erf(_mm256_loadu_ps(a[row] + i)));
    }
    if (whole != width) {
      _mm256_maskstore_ps(out[row] + whole, tail,
                          rational_erf(_mm256_maskload_ps(a[row] + whole, tail)));
    }
  }
}

#endif

template <TensorOp Op, Repeated Which = Repeated::Neither>
MapLoop widest_map() {
#if defined(__x86_64__)
  if (Op == TensorOp::Erf && widest_vector() == 8) {
    return erf_avx2;
  }
  if constexpr (!definition_of(Op).libmvec.empty()) {
    if (widest_vector() >= 8 && vector_function<Op>() != nullptr) {
      return map_libmvec<Op>;
    }
  } else if (widest_vector() >= 8) {
    return map_avx2<Op, Which>;
  }
#endif
  return map_plain<Op, Which>;
}

template <Repeated Which>
ChoiceLoop widest_choice() {
#if defined(__x86_64__)
  if (widest_vector() >= 8) {
    return choose_avx2<Which>;
  }
#endif
  return choose_plain<Which>;
}

template <TensorOp Op>
MapLoop binary_map(Repeated repeated) {
  if (repeated == Repeated::Neither) {
    return widest_map<Op>();
  }
  return repeated == Repeated::First ? widest_map<Op, Repeated::First>()
                                     : widest_map<Op, Repeated::Second>();
}

template <TensorOp Op>
FoldLoop widest_fold() {
#if defined(__x86_64__)
  if (widest_vector() >= 8) {
    return fold_avx2<Op>;
  }
#endif
  return fold_plain<Op>;
}

}  // namespace

MapLoop map_loop(TensorOp op, Repeated repeated) {
  if (is_unary(op)) {
    return visit_op<OpKind::Unary, MapLoop>(op, []<TensorOp Op>() { return widest_map<Op>(); });
  }
  return visit_op<OpKind::Binary, MapLoop>(op,
                                           [&]<TensorOp Op>() { return binary_map<Op>(repeated); });
}

FoldLoop fold_loop(TensorOp reduction) {
  return visit_op<OpKind::Reduction, FoldLoop>(
      reduction, []<TensorOp Op>() { return widest_fold<definition_of(Op).combine>(); });
}

ChoiceLoop choice_loop(Repeated repeated) {
  if (repeated == Repeated::Neither) {
    return widest_choice<Repeated::Neither>();
  }
  return repeated == Repeated::First ? widest_choice<Repeated::First>()
                                     : widest_choice<Repeated::Second>();
}

ProductSumLoop product_sum_loop() {
#if defined(__x86_64__)
  if (widest_vector() >= 8) {
    return sum_products_avx2;
  }
#endif
  return sum_products_plain;
}

unsigned widest_vector() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 16 : 8;
  }
#endif
  return 4;
}

}  // namespace roe
