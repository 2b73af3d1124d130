#pragma once

#include <functional>

#include "lang/commands/interpreter.h"

namespace roe::cli {

/// Runs each command as soon as its last line is complete, so that another program can hold a
/// dialogue with roe. The first error comes out as an `Error`.
void run_piped_input(Interpreter& interpreter);

/// The same with prompts, line editing and a history. An error or Ctrl-C ends only the command, and
/// each has the time limit to itself. Calls `before_command` when one has been typed.
void run_repl(Interpreter& interpreter, const std::function<void()>& before_command);

}  // namespace roe::cli
