#pragma once

#include <cstdint>

#if defined(__CUDACC__)
#define ROE_HOST_DEVICE __host__ __device__
#else
#define ROE_HOST_DEVICE
#endif

namespace roe {

/// The hash in an image's `row_signatures`, the same on host and device. It is part of the format.
class RowSignature {
 public:
  ROE_HOST_DEVICE RowSignature(std::uint32_t op, std::uint32_t arity) {
    add(op);
    add(arity);
  }

  ROE_HOST_DEVICE void add(std::uint32_t word) {
    state_ = (state_ ^ word) * 0x9E3779B1U;
    state_ ^= state_ >> 15;
  }

  ROE_HOST_DEVICE std::uint32_t value() const { return state_; }

 private:
  std::uint32_t state_ = 0x811C9DC5U;
};

}  // namespace roe
