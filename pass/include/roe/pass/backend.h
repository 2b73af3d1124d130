#pragma once

#include <cstdint>

namespace roe {

/// Where rules are matched. The answer is the same on each.
enum class Backend : std::uint8_t {
  Auto,      ///< The CPU, moving to a GPU when one is present and the work will repay it.
  Cpu,       ///< Never touches CUDA.
  Cuda,      ///< A GPU. An error where there is none.
  Emulated,  ///< The device code on the CPU: for tests and debugging, never for speed.
};

}  // namespace roe
