#pragma once

#include <string>

#include "lowering/program.h"

namespace roe {

/// A kernel for each elementwise node. Each takes the arena and runs on any grid. The source holds
/// no text from the user.
std::string cuda_source(const ExecutionProgram& program);

std::string kernel_name(std::size_t node_index);

}  // namespace roe
