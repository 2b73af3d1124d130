#pragma once

#include <atomic>

namespace roe::cli {

/// From now on the first Ctrl-C sets the flag, which stops work as a limit does. A second ends the
/// process.
const std::atomic<bool>& catch_interrupt();

}  // namespace roe::cli
