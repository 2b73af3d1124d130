#include "cli/graphviz.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "egraph/files.h"
#include "roe/egraph/error.h"

namespace roe::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using NamelessFile = std::unique_ptr<std::FILE, CloseFile>;

NamelessFile file_holding(const std::string& text) {
  NamelessFile file(std::tmpfile());
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw Error("cannot write a temporary file for Graphviz: " +
                std::generic_category().message(errno));
  }
  return file;
}

}  // namespace

std::string render_svg(const std::string& dot) {
  const NamelessFile input = file_holding(dot);
  const NamelessFile output = file_holding("");
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, fileno(output.get()), STDOUT_FILENO);
  std::string program = "dot";
  std::string format = "-Tsvg";
  const std::array<char*, 3> arguments = {program.data(), format.data(), nullptr};
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, program.c_str(), &redirections, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (failure != 0) {
    throw Error(fmt::format(
        "--to-svg cannot start Graphviz's `dot` ({}); install graphviz, or use --to-dot",
        std::generic_category().message(failure)));
  }
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
    throw Error("Graphviz's `dot` failed; --to-dot writes what it was given");
  }
  return read_file(fmt::format("/proc/self/fd/{}", fileno(output.get())), std::size_t{1} << 30);
}

}  // namespace roe::cli
