#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roe {

struct ProgramOutcome {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

/// Runs `words[0]`, which is looked for on the PATH, with no shell, and waits for it. If it cannot
/// be started, throws `Error` with the system's reason alone.
ProgramOutcome run_program(std::vector<std::string> words, std::string_view input = {});

}  // namespace roe
