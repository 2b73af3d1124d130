#pragma once

#include "lowering/ir/tensor_graph.h"
#include "roe/pass/tensor_compiler.h"

namespace roe {

/// The front end that turns text in the tensor dialect into the tensor IR. Throws `Error` at the
/// term that is ill-shaped or out of place.
TensorGraph read_tensor_program(const TensorText& text, const TensorCompileOptions& options = {});

}  // namespace roe
