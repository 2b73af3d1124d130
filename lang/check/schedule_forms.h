#pragma once

#include <functional>

#include "lang/check/scope.h"
#include "rewrite/run/schedule.h"

namespace roe {

/// The command `(run [ruleset] n [:until facts...])`.
Schedule compile_run(Context& context, Form form);

/// Checks a command that stands in a schedule, and gives what runs it.
using CommandCompiler = std::function<std::function<void()>(Form command)>;

/// Items `[begin, end)` of `list`, as schedules that run once in order. Without `commands`, they
/// may hold none.
Schedule compile_schedules(Context& context, Form list, std::size_t begin, std::size_t end,
                           const CommandCompiler& commands = {});

/// Checks `(let-scheduler name (back-off ...))`, and gives its settings.
BackOffSettings read_scheduler(Form form);

}  // namespace roe
