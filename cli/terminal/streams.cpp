#include "cli/terminal/streams.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/terminal/interrupt.h"
#include "roe/support/error.h"

namespace roe::cli {
namespace {

bool is_status_shown = false;

void check_written(bool written) {
  if (!written && !DeferredSignals::is_waiting(SIGPIPE)) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace

void show_status(const std::string& line) {
  std::fflush(stdout);
  std::fputs(("\r\x1b[K" + line).c_str(), stderr);
  is_status_shown = !line.empty();
}

void wipe_status() {
  if (is_status_shown) {
    show_status("");
  }
}

void print_result(std::string_view text) {
  wipe_status();
  check_written(fwrite_unlocked(text.data(), 1, text.size(), stdout) == text.size());
}

void flush_results() { check_written(std::fflush(stdout) == 0 && std::ferror(stdout) == 0); }

void print_diagnostic(const std::string& message) {
  wipe_status();
  std::fflush(stdout);
  std::fputs((message + '\n').c_str(), stderr);
}

}  // namespace roe::cli
