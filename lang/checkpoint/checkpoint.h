#pragma once

// The checkpoint folder writes all that an interpreter holds to a file, and reads it back.
// Declarations are kept as text and compiled again, and the rest as data. docs/checkpoints.md has
// the format.

#include <filesystem>
#include <functional>
#include <string>

#include "lang/commands/interpreter.h"
#include "support/framed_file.h"

namespace roe {

class Checkpoint {
 public:
  static constexpr FileFrame kFrame{"ROECHECK", 3,
                                    "it is not a checkpoint; `roe run --save` writes those"};

  /// Makes a declaration that needs the embedder, or throws `Error`. Its sorts have been checked.
  using Bind = std::function<void(const Declaration& declaration)>;

  /// Between commands or iterations.
  static std::string to_bytes(Interpreter& interpreter);

  /// Into an interpreter that has run nothing. After an `Error` it is of no use.
  static void from_bytes(Interpreter& interpreter, std::string_view file, const Bind& bind = {});
  static void load(Interpreter& interpreter, const std::filesystem::path& path,
                   const Bind& bind = {});

  /// The error for a declaration that needs the embedder, where there is none.
  [[noreturn]] static void fail_without_embedder(const Values& values,
                                                 const Declaration& declaration);

 private:
  static std::vector<std::string> states_of_scopes(Interpreter& interpreter);
  static void declare_again(Interpreter& interpreter, ByteReader& in, const Bind& bind);
};

}  // namespace roe
