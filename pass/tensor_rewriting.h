#pragma once

#include <vector>

#include "lowering/saturate/tensor_egraph.h"
#include "roe/pass/tensor_compiler.h"

namespace roe {

/// Saturates within bounds in rounds and rows, and extracts some programs that equal this one.
std::vector<TensorGraph> rewrite_tensor_program(const TensorGraph& program,
                                                const TensorCompileOptions& options,
                                                const WorkCost& cost);

}  // namespace roe
