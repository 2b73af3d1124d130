#pragma once

#include <atomic>

namespace roe::cli {

/// Clears the flag. From now on the first Ctrl-C sets it, which stops work as a limit does. A
/// second ends the process.
const std::atomic<bool>& catch_interrupt();

/// From now on Ctrl-C only makes a read that is waiting fail with `EINTR`.
void interrupt_reads();

}  // namespace roe::cli
