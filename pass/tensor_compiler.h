#pragma once

#include "lowering/ir/tensor_graph.h"
#include "roe/pass/tensor_compiler.h"

namespace roe {

/// The tensor compiler behind every front end. It uses the graph's host ops, and not the options'.
CompiledTensorProgram compile_tensor_graph(const TensorGraph& original,
                                           const TensorCompileOptions& options = {});

}  // namespace roe
