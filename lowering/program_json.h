#pragma once

#include <string>
#include <string_view>

#include "lowering/program.h"

namespace roe {

std::string to_json(const ExecutionProgram& program);

/// Throws `Error`, naming the part at fault, unless the whole program is safe to run: every tensor
/// aligned and inside the arena, every shape right for its op, and no output over its own inputs.
ExecutionProgram program_from_json(std::string_view text);

}  // namespace roe
