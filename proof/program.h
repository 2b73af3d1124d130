#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "syntax/reader.h"

namespace roe::proof {

/// Where a program has a rule, an action or a goal. Commands count from 1, and an `include` is
/// replaced by its file's commands. A command can have several parts, which count from 0: the rules
/// of a `birewrite` or a `with-ruleset`, or the actions in a schedule.
struct Address {
  std::uint32_t command = 0;
  std::uint32_t part = 0;

  auto operator<=>(const Address&) const = default;
};

/// What a proof may cite of a program's text: the names, rules and actions that are in scope after
/// the commands added so far. This class runs nothing, and assumes that the text is well typed.
class Program {
 public:
  struct Name {
    enum class Is : std::uint8_t { ClassSort, Constructor, Function, Global, Primitive };
    Is is;
    std::uint32_t command;
    std::vector<std::string_view> columns = {};  ///< Argument sorts, then a function's result.
    std::optional<Form> body = {};               ///< A function's `:merge`, or a primitive's body.
    std::string_view sort = {};                  ///< The result sort. A relation has none.
    std::optional<Form> declaration = {};        ///< Of a constructor.

    bool is_table() const { return is == Is::Constructor || is == Is::Function; }
  };

  struct Part {
    enum class Is : std::uint8_t { Rule, Backwards, Command, Scheduled, Goal };
    Is is;
    Form form;
  };

  /// `read_facts` gives the text of the file that an `input` command names.
  explicit Program(std::function<const Source&(Form input)> read_facts)
      : read_facts_(std::move(read_facts)) {}

  /// Adds the next command, which must not be an `include`.
  void add(Form command);
  std::uint32_t size() const { return commands_; }

  /// Null unless a command before this one declared the name.
  const Name* find(std::string_view name, std::uint32_t command) const;

  /// The primitives of this name that commands before this one defined.
  std::vector<const Name*> overloads(std::string_view name, std::uint32_t command) const;

  const std::unordered_map<std::string_view, Name>& names() const { return names_; }
  const std::map<Address, Part>& parts() const { return parts_; }
  const Source& facts_of(Form input) const { return read_facts_(input); }

  /// The commands in scope that may run rules, by their numbers. A `fail` counts as one.
  const std::map<std::uint32_t, Form>& runs() const { return runs_; }

  /// Whether merging a value in again changes nothing, so that a proof need not count its writes.
  bool ignores_repeats(const Name& function) const;

  /// Whether the program so far uses a primitive or a command whose unions, writes or deletions
  /// cannot be read from the text, such as `vec-union`, `keep-best` or a declared law.
  bool has_hidden_effects() const { return has_hidden_effects_; }

  /// Whether some command or rule so far could have removed a row of this table.
  bool may_delete(std::string_view table) const { return deletes_any_ || deleted_.contains(table); }

  /// The first command after which only a run could tell what is in scope.
  std::optional<Form> obstacle() const { return obstacle_; }

 private:
  void declare(Form name, Name::Is is, std::vector<std::string_view> columns = {},
               std::optional<Form> body = {}, std::string_view sort = {});
  void note_constructor(Form name, Form declaration);
  bool add_declaration(Form form);
  void add_datatypes(Form form);
  void add_function(Form form);
  void add_rule(Form form);
  void add_schedule(Form form, bool may_fail);
  void add_failure(Form form);
  void add_part(Part::Is is, Form form);
  void note_effects(Form command);
  void pop(std::uint64_t count);

  std::function<const Source&(Form)> read_facts_;
  std::uint32_t commands_ = 0;
  std::uint32_t next_part_ = 0;
  std::unordered_map<std::string_view, Name> names_;
  std::unordered_multimap<std::string_view, Name> primitives_;
  std::map<Address, Part> parts_;
  std::map<std::uint32_t, Form> runs_;
  std::vector<std::pair<std::uint32_t, std::uint64_t>> pushes_;  // Command number and count.
  std::optional<Form> obstacle_;
  std::set<std::string_view> deleted_;
  bool deletes_any_ = false;
  bool has_hidden_effects_ = false;
};

/// The item that follows a keyword such as `:merge`.
std::optional<Form> option_of(Form form, std::string_view keyword);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

}  // namespace roe::proof
