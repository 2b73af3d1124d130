#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>

#include "lang/commands/interpreter.h"
#include "support/property.h"

namespace roe::test {

/// What a program, named test.egg, prints as text.
std::string run(const std::string& program, InterpreterOptions options = {});

/// The message of the `Error` that `body` throws, or "no error".
std::string error_from(const std::function<void()>& body);
std::string error_of(const std::string& program, const InterpreterOptions& options = {});

/// A folder that is removed with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

/// Random programs over one signature, whose results do not depend on the order of matches.
class RandomPrograms {
 public:
  explicit RandomPrograms(Choices& choices) : choices_(choices) {}

  static std::string declarations();

  /// Terms, unions and rules, and a short run.
  std::string commands();

  /// Prints every table.
  static std::string dump();

  /// In a shape, `#` stands for a subterm.
  std::string term(unsigned depth, const std::vector<std::string>& variables = {},
                   const std::vector<std::string>& shapes = {"(F #)", "(G # #)", "(G # #)",
                                                             "(H # #)", "(L (vec-of # #))"});

 private:
  std::string rule();

  Choices& choices_;
};

/// Runs commutativity and associativity on a sum of `variables`, which ends with 3^n - 2^(n+1) + 1
/// rows of Add.
std::string sum_program(int variables);

}  // namespace roe::test
