#pragma once

#include <cstdint>

namespace roe {

/// What a tensor program does in one wave.
struct Work {
  double operations = 0;  ///< A multiply-add counts as two.
  double bytes = 0;       ///< Read and written, each tensor once for each node that uses it.
  double launches = 0;
};

/// The machine whose rates turn `Work` into a cost.
enum class CostTarget : std::uint8_t { H100, Cpu };

}  // namespace roe
