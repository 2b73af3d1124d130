#pragma once

#include "lang/commands/interpreter.h"
#include "roe/pass/tensor_compiler.h"

namespace roe {

/// The settings of every interpreter that is given tensor programs or their rules.
InterpreterOptions tensor_interpreter_options(const TensorCompileOptions& compile);

/// Declares rules/tensor_dialect.egg, and a constructor for each registered host op.
void declare_tensor_dialect(Interpreter& interpreter, const HostOps& host_ops);

/// A shipped rule file, in which each built-in op that yields its name to a host op has its other.
Source tensor_rules_source(std::string_view name, const HostOps& host_ops);

}  // namespace roe
