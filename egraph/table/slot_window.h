#pragma once

// Linear probing, eight slots at a time. A probe of one at a time mispredicts about once a key.

#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace roe {

inline constexpr std::uint32_t kWindowSlots = 8;

/// Passes some of the slots from `at` that are neither empty nor have `tag` above `mask`. There are
/// `mask + 1` slots, and no other thread may be writing them.
inline std::uint32_t skip_slots(const std::uint32_t* slots, std::uint32_t at, std::uint32_t tag,
                                std::uint32_t mask) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics): the standard's vectors have no bit masks.
  const auto stops = [&](std::uint32_t first) {
    const __m128i four = _mm_loadu_si128(reinterpret_cast<const __m128i*>(slots + first));
    const __m128i tags = _mm_andnot_si128(_mm_set1_epi32(static_cast<int>(mask)), four);
    return _mm_or_si128(_mm_cmpeq_epi32(four, _mm_setzero_si128()),
                        _mm_cmpeq_epi32(tags, _mm_set1_epi32(static_cast<int>(tag))));
  };
  if (at + kWindowSlots <= mask) [[likely]] {
    const auto bits =
        static_cast<unsigned>(_mm_movemask_epi8(_mm_packs_epi32(stops(at), stops(at + 4))));
    return at + static_cast<std::uint32_t>(std::countr_zero(bits | 1U << 16)) / 2;
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  return slots[at] != 0 && (slots[at] & ~mask) != tag ? (at + 1) & mask : at;
}

}  // namespace roe
