#pragma once

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <utility>
#include <vector>

namespace roe::cli {

/// Clears the flag. From now on the first Ctrl-C sets it, which stops work as a limit does. A
/// second ends the process.
const std::atomic<bool>& catch_interrupt();

/// From now on Ctrl-C only makes a read that is waiting fail with `EINTR`.
void interrupt_reads();

/// Puts signals off for its own life, on every thread, and then lets those that came take effect.
class DeferredSignals {
 public:
  /// The default is the signals that ask a process to end, which must wait while files are written.
  explicit DeferredSignals(std::initializer_list<int> signals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool is_waiting(int signal);

 private:
  std::vector<std::pair<int, struct sigaction>> before_;
};

}  // namespace roe::cli
