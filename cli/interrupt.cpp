#include "cli/interrupt.h"

#include <csignal>

namespace roe::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

const std::atomic<bool>& catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  return interrupted;
}

}  // namespace roe::cli
