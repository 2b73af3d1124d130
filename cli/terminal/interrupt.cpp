#include "cli/terminal/interrupt.h"

#include <array>

namespace roe::cli {
namespace {

std::atomic<bool> interrupted = false;
std::array<std::atomic<bool>, NSIG> waiting_signals;

std::atomic<bool>& waits(int signal) { return waiting_signals[static_cast<std::size_t>(signal)]; }

void handle_interrupt(unsigned flags) {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(flags);
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

const std::atomic<bool>& catch_interrupt() {
  interrupted = false;
  handle_interrupt(SA_RESETHAND | SA_RESTART);
  return interrupted;
}

void interrupt_reads() { handle_interrupt(0); }

// Without SA_RESTART, so that a write to a pipe that nobody reads still ends.
DeferredSignals::DeferredSignals(std::initializer_list<int> signals) {
  struct sigaction action{};
  action.sa_handler = [](int signal) { waits(signal) = true; };
  before_.reserve(signals.size());
  for (const int signal : signals) {
    sigaction(signal, &action, &before_.emplace_back(signal, action).second);
  }
}

DeferredSignals::~DeferredSignals() {
  for (const auto& [signal, action] : before_) {
    sigaction(signal, &action, nullptr);
    if (waits(signal).exchange(false)) {
      raise(signal);
    }
  }
}

bool DeferredSignals::is_waiting(int signal) { return waits(signal); }

}  // namespace roe::cli
