#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include "support/programs.h"

namespace roe::test {

inline std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

/// For tests of the command as people run it.
class ShellTest : public testing::Test {
 protected:
  /// Runs a shell line in the scratch folder, with roe on the path, and returns its exit status.
  int shell(const std::string& line) {
    scratch.write("line.sh", fmt::format("cd '{}'; PATH='{}':$PATH; exec >out 2>err </dev/null\n{}",
                                         scratch.path().string(), program_folder().string(), line));
    const int status =
        std::system(fmt::format("bash '{}/line.sh'", scratch.path().string()).c_str());
    out = scratch.read("out");
    err = scratch.read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void expect_error(const std::string& line, int status, const std::string& message) {
    EXPECT_EQ(shell(line), status) << line;
    EXPECT_THAT(err, testing::HasSubstr(message)) << line;
    EXPECT_EQ(err.find("error:"), err.rfind("error:")) << line;
    EXPECT_EQ(out, "") << line;
  }

  Scratch scratch;
  std::string out;
  std::string err;
};

}  // namespace roe::test
