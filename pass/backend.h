#pragma once

#include <memory>

#include "rewrite/matcher.h"
#include "roe/pass/backend.h"

namespace roe {

/// The matcher to give a runner: null for the host's own. Throws `Error` if the back end cannot
/// run.
std::unique_ptr<Matcher> make_matcher(Backend backend);

}  // namespace roe
