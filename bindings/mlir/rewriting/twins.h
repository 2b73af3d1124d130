#pragma once

#include "rewriting/function.h"

namespace roe::mlir_pass {

/// Erases each op without effects or regions that has no use, or that an earlier op repeats.
/// Returns how many there were. This does for a whole function what one e-graph does for its own
/// ops.
unsigned remove_twins(Function& function);

}  // namespace roe::mlir_pass
