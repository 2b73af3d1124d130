#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rewrite/matcher.h"
#include "roe/pass/backend.h"

namespace roe {

/// The matcher to give a runner: null for the host's own. Throws `Error` if the back end cannot
/// run. `on_warning` hears of a GPU that `Auto` had to give up.
std::unique_ptr<Matcher> make_matcher(Backend backend,
                                      std::function<void(const std::string&)> on_warning = {});

}  // namespace roe
