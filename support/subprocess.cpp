#include "support/subprocess.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "roe/support/error.h"
#include "support/files.h"

namespace roe {
namespace {

class NamelessFile {
 public:
  explicit NamelessFile(std::string_view text = "") : file_(std::tmpfile()) {
    if (!file_ || (!text.empty() && std::fwrite(text.data(), text.size(), 1, file_.get()) != 1) ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw Error("no temporary file: " + std::generic_category().message(errno));
    }
  }

  int descriptor() const { return fileno(file_.get()); }
  std::string text() const {
    return read_file(fmt::format("/proc/self/fd/{}", descriptor()), std::size_t{1} << 30);
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

ProgramOutcome run_program(std::vector<std::string> words, std::string_view input) {
  const NamelessFile given(input);
  const NamelessFile output;
  const NamelessFile errors;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, given.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &redirections, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (failure != 0) {
    throw Error(std::generic_category().message(failure));
  }
  int status = -1;
  while (waitpid(child, &status, 0) == -1 && errno == EINTR) {
  }
  return {status == 0, output.text(), errors.text()};
}

}  // namespace roe
