#include "cli/terminal/interrupt.h"

#include <csignal>

namespace roe::cli {
namespace {

std::atomic<bool> interrupted = false;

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

}  // namespace roe::cli
