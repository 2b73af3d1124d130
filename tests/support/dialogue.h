#pragma once

#include <string>
#include <utility>

#include "lang/commands/interpreter.h"

namespace roe::test {

/// An interpreter that is given one piece of a program after another.
class Dialogue {
 public:
  explicit Dialogue(InterpreterOptions options = {}) : interpreter(listening(std::move(options))) {}

  /// Returns what the commands print.
  std::string operator()(const std::string& commands) {
    printed_.clear();
    interpreter.run({"test.egg", commands});
    return printed_;
  }

  EGraph& graph() { return interpreter.engine().graph; }
  const Pool& pool() { return graph().values().pool(); }

  std::string warnings;
  Interpreter interpreter;

 private:
  InterpreterOptions listening(InterpreterOptions options) {
    options.on_output = [this](const printed::Output& output) {
      printed_ += printed::to_text(output);
    };
    options.on_warning = [this](const std::string& message) { warnings += message + '\n'; };
    return options;
  }

  std::string printed_;
};

/// Declares the relation `n`, and fills it with the numbers below `count`.
inline std::string numbers_below(int count) {
  std::string program = "(relation n (i64))";
  for (int number = 0; number < count; ++number) {
    program += " (n " + std::to_string(number) + ")";
  }
  return program + '\n';
}

}  // namespace roe::test
