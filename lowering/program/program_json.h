#pragma once

// program.json. docs/tensors.md has the format.

#include <string>
#include <string_view>

#include "lowering/program/program.h"

namespace roe {

std::string program_to_json(const ExecutionProgram& program);

/// Throws `Error`, with the place in the document, unless it is well formed and safe to run.
ExecutionProgram program_from_json(std::string_view text, const HostOps& host_ops);

}  // namespace roe
