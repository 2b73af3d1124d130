#pragma once

#include <cstddef>
#include <cstdint>

namespace roe::dag {

/// The same numbers on every platform, which the standard distributions do not promise.
class SearchRandom {
 public:
  std::uint32_t below(std::size_t bound) {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return static_cast<std::uint32_t>((state_ >> 32) * bound >> 32);
  }

  double fraction() { return below(1U << 30) * 0x1p-30; }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace roe::dag
