#pragma once

// The order in which a kernel's values are computed when a row cannot be held whole.

#include <cstdint>
#include <vector>

#include "lowering/program/program.h"

namespace roe {

/// For each value, whether it is the same all along a row. Without rows, only constants are.
std::vector<bool> per_row_values(const Kernel& kernel);

/// One walk along a row. Each list holds instruction indexes, ascending.
struct KernelPass {
  std::vector<std::uint32_t> per_row;      ///< Computed first, and kept to the end of the row.
  std::vector<std::uint32_t> per_element;  ///< Computed at each point, anew in each pass.
  std::vector<std::uint32_t> reductions;   ///< Fed at each point, and known after the pass.
};

/// A pass for each depth of reductions, and then one without any, which makes the stores.
std::vector<KernelPass> passes_of(const Kernel& kernel);

}  // namespace roe
