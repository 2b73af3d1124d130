#include "lowering/cpu/vector_loops.h"

#include <algorithm>
#include <array>
#include <string>

#include "lowering/cpu/op_dispatch.h"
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

template <TensorOp Op, Repeated Which>
[[gnu::always_inline]] inline void map_plain(const float* __restrict a, const float* __restrict b,
                                             float* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = apply_op<Op>(a[Which == Repeated::First ? 0 : i],
                          is_unary(Op) ? 0 : b[Which == Repeated::Second ? 0 : i]);
  }
}

template <TensorOp Op, std::size_t Lanes>
[[gnu::always_inline]] inline void fold_into(float* __restrict lanes, const float* __restrict in) {
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < Lanes; ++lane) {
    lanes[lane] = apply_op<Op>(lanes[lane], in[lane]);
  }
}

template <TensorOp Op>
[[gnu::always_inline]] inline void fold_plain(const float* in, std::size_t rows, std::size_t width,
                                              float* totals) {
  constexpr std::size_t kLanes = 16;
  for (std::size_t row = 0; row < rows; ++row, in += width) {
    std::size_t i = 0;
    float total = totals[row];
    if (width >= kLanes) {
      std::array<float, kLanes> lanes{};
      std::copy_n(in, kLanes, lanes.begin());
      for (i = kLanes; i + kLanes <= width; i += kLanes) {
        fold_into<Op, kLanes>(lanes.data(), in + i);
      }
      fold_into<Op, 8>(lanes.data(), &lanes[8]);
      fold_into<Op, 4>(lanes.data(), &lanes[4]);
      total = apply_op<Op>(
          total, apply_op<Op>(apply_op<Op>(lanes[0], lanes[2]), apply_op<Op>(lanes[1], lanes[3])));
    }
    for (; i < width; ++i) {
      total = apply_op<Op>(total, in[i]);
    }
    totals[row] = total;
  }
}

#if defined(__x86_64__)

template <TensorOp Op, Repeated Which>
[[gnu::target("avx2")]] void map_avx2(const float* a, const float* b, float* out,
                                      std::size_t count) {
  map_plain<Op, Which>(a, b, out, count);
}

template <TensorOp Op>
[[gnu::target("avx2")]] void fold_avx2(const float* in, std::size_t rows, std::size_t width,
                                       float* totals) {
  fold_plain<Op>(in, rows, width, totals);
}

// The op's function in libmvec that takes eight floats with AVX2, or null if glibc lacks it.
template <TensorOp Op>
void* vector_function() {
  static void* const function = []() -> void* {
    const std::string name = std::string("_ZGVdN8v_").append(definition_of(Op).libmvec);
    try {
      return SharedLibrary({"libmvec.so.1"}, "").function<void>(name.c_str());
    } catch (const Error&) {
      return nullptr;
    }
  }();
  return function;
}

// The tail is padded, so that a value's bits do not depend on where it lies.
template <TensorOp Op>
[[gnu::target("avx2")]] void map_libmvec(const float* a, const float* /*b*/, float* out,
                                         std::size_t count) {
  const auto function = reinterpret_cast<__m256 (*)(__m256)>(vector_function<Op>());
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(out + i, function(_mm256_loadu_ps(a + i)));
  }
  if (i != count) {
    std::array<float, 8> tail = {1, 1, 1, 1, 1, 1, 1, 1};
    std::copy(a + i, a + count, tail.begin());
    _mm256_storeu_ps(tail.data(), function(_mm256_loadu_ps(tail.data())));
    std::copy_n(tail.begin(), count - i, out + i);
  }
}

#endif

template <TensorOp Op, Repeated Which = Repeated::Neither>
MapLoop widest_map() {
#if defined(__x86_64__)
  if constexpr (!definition_of(Op).libmvec.empty()) {
    if (has_avx2() && vector_function<Op>() != nullptr) {
      return map_libmvec<Op>;
    }
  } else if (has_avx2()) {
    return map_avx2<Op, Which>;
  }
#endif
  return map_plain<Op, Which>;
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
  if (has_avx2()) {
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

bool has_avx2() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace roe
