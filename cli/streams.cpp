#include "cli/streams.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "roe/egraph/error.h"

namespace roe::cli {
namespace {

void check_written(bool written) {
  if (!written) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace

void print_result(std::string_view text) {
  check_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void flush_results() { check_written(std::fflush(stdout) == 0 && std::ferror(stdout) == 0); }

void print_diagnostic(const std::string& message) {
  std::fflush(stdout);
  std::fputs((message + '\n').c_str(), stderr);
}

}  // namespace roe::cli
