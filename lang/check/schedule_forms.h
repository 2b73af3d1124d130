#pragma once

#include "lang/check/scope.h"
#include "rewrite/run/schedule.h"

namespace roe {

/// The command `(run [ruleset] n [:until facts...])`.
Schedule compile_run(Context& context, Form form);

/// Items `[begin, end)` of `list`, as schedules that run once in order.
Schedule compile_schedules(Context& context, Form list, std::size_t begin, std::size_t end);

}  // namespace roe
