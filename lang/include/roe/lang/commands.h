#pragma once

// Commands of the rule language as values, read from text or put together in code.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "roe/lang/term.h"

namespace roe {

class Document;

/// Commands, put together a token at a time. Names and strings are data: whatever characters they
/// hold, they are never taken for anything else.
///
///     Syntax().open("print-size").name(table).close()
class Syntax {
 public:
  /// Starts a list, which may begin with a word.
  Syntax& open();
  Syntax& open(std::string_view first_word) { return open().word(first_word); }
  Syntax& close();

  /// A word of the language: a command, an action, `=`, a keyword such as `:name`, or the wildcard
  /// `_`. Throws `Error` if it is not one token.
  Syntax& word(std::string_view text);

  /// Of a sort, function, primitive, ruleset, global or variable.
  Syntax& name(std::string_view text);

  /// Unit, a bool, a number or a string. Throws `Error` for any other term.
  Syntax& literal(const Term& value);

  Syntax& append(const Syntax& more) { return token(more.text_); }

  /// The same commands as rule text, which is what errors show.
  const std::string& text() const { return text_; }

 private:
  Syntax& token(std::string_view text);

  std::string text_;
};

/// Commands that a `CommandRunner` can run, on any graph and any number of times. Cheap to copy.
class Commands {
 public:
  /// Errors are placed in the file `name`, where the text starts at `first_line`. Both throw
  /// `Error` unless they are given a sequence of whole s-expressions.
  explicit Commands(std::string text, std::string name = "<commands>", std::size_t first_line = 1);
  explicit Commands(const Syntax& syntax, std::string name = "<commands>");

  std::size_t size() const { return end_ - begin_; }

  /// One of them. Throws `Error` if there is none at that position.
  Commands operator[](std::size_t position) const;

  /// Every word, keyword and name in them, as often and in the order that they are written. The
  /// views last as long as these commands or a copy.
  std::vector<std::string_view> words() const;

 private:
  friend class CommandRunner;

  std::shared_ptr<const Document> document_;
  std::size_t begin_ = 0;
  std::size_t end_;
};

struct CommandHelp {
  std::string_view name;
  std::string_view group;  ///< Such as "Declaring" or "Running".
  std::string_view usage;
  std::string_view meaning;
};

/// For each command of the language, a group at a time.
std::vector<CommandHelp> command_help();

/// A rule file, and every file that running it could read through `include` or `input`. It is
/// not run. A file that is not regular, or cannot be parsed, is not looked into.
std::set<std::filesystem::path> files_read_by(const std::filesystem::path& program,
                                              const std::filesystem::path& fact_directory = {});

/// Whether the file's name, or that of the file it links to, ends in .egg. No command writes to
/// such a file, unless an earlier command has created it.
bool has_rule_file_name(const std::filesystem::path& path);

}  // namespace roe
