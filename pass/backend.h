#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rewrite/run/accelerator.h"
#include "roe/pass/backend.h"

namespace roe {

/// What to give a runner: null for the host alone. Throws `Error` if the back end cannot
/// run. `on_warning` hears of a GPU that `Auto` had to give up.
std::unique_ptr<Accelerator> make_accelerator(
    Backend backend, std::function<void(const std::string&)> on_warning = {});

}  // namespace roe
