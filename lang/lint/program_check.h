#pragma once

// The lint folder checks rule files without running them, for `roe check` and for editors.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "syntax/reader.h"

namespace roe {

struct Finding {
  bool is_error;
  Span place;  ///< It points nowhere if a file could not be read.
  std::string cause;
  Span command =
      {};  ///< The command in one of the given files that led to it, such as an `include`.
};

/// Something that a program can name.
struct Named {
  enum class Kind : std::uint8_t {
    Sort,
    Constructor,
    Function,
    Relation,
    Ruleset,
    Global,
    Variable,
    Primitive,
    Rule
  };

  Kind kind;
  std::string name;
  std::string signature;
  Span place = {};  ///< Of its name. It points nowhere for what is built in.
};

struct Mention {
  Span place;
  std::size_t declared;   ///< A position in `CheckedProgram::declared`.
  std::string call = {};  ///< For a primitive, the signature of this very call.
};

struct CheckOptions {
  bool strict = false;
  bool lists_names = false;  ///< Fills `declared` and `mentions`.
  /// The text of a file that an editor holds, in place of what is on disk.
  std::function<std::optional<std::string>(const std::filesystem::path&)> unsaved = {};
};

struct CheckedProgram {
  std::vector<Finding> findings;  ///< In the order of the commands; warnings about the whole, last.
  std::vector<Named> declared;
  std::vector<Mention> mentions;

  /// What the spans point into: each file without the commands that could not be read, and each
  /// that has such commands as it was written.
  std::vector<std::shared_ptr<const Document>> documents;
  std::vector<std::unique_ptr<const Source>> unread;
};

/// Takes the files as one program, in order. It reports each command's first error, and goes on. It
/// adds no term, runs no rule and writes no file.
CheckedProgram check_program(std::span<const std::filesystem::path> files,
                             const CheckOptions& options);

}  // namespace roe
