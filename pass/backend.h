#pragma once

#include <cstdint>
#include <memory>

#include "rewrite/matcher.h"

namespace roe {

enum class Backend : std::uint8_t { Auto, Cpu, Cuda, Emulated };

/// The matcher to give a runner: null for the host's own. Throws `Error` if the back end cannot
/// run.
std::unique_ptr<Matcher> make_matcher(Backend backend);

}  // namespace roe
