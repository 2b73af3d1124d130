#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "egraph/source.h"
#include "lowering/program.h"
#include "pass/backend.h"

namespace roe {

struct CompileOptions {
  Backend backend = Backend::Auto;
  bool strict_math = false;        ///< Leaves out the ruleset `tensor-rounding`.
  std::vector<Source> rules = {};  ///< Loaded after the shipped rules.
  std::function<void(const std::string& message)> on_warning = {};
};

struct CompiledTensors {
  TensorGraph original;
  TensorGraph optimized;
  ExecutionProgram program;
};

/// Saturates a program in the tensor dialect within fixed bounds, extracts and lowers it.
CompiledTensors compile_tensors(Source program, const CompileOptions& options = {});

/// Writes optimized.egg, kernels.cu and program.json.
void save(const CompiledTensors& compiled, const std::filesystem::path& folder);

ExecutionProgram load_program(const std::filesystem::path& folder);

}  // namespace roe
