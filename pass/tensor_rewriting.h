#pragma once

// The two uses that the tensor compiler makes of the rule language.

#include <vector>

#include "lowering/saturate/tensor_egraph.h"
#include "roe/pass/tensor_compiler.h"

namespace roe {

/// Throws `Error` at the term that is ill-shaped or out of place.
TensorGraph read_tensor_program(const TensorText& text, const TensorCompileOptions& options = {});

/// Saturates within bounds in rounds and rows, and extracts some programs that equal this one.
std::vector<TensorGraph> rewrite_tensor_program(const TensorGraph& program,
                                                const TensorCompileOptions& options,
                                                const WorkCost& cost);

}  // namespace roe
