#pragma once

// The commands of the rule language, as typed values. Each is read from a form, with no regard to
// what has been declared, or is made by the C++ API. Expressions and schedules within it stay
// forms.
//
// A new command needs a type here, a row in command_table.cpp, and its `read` and `check` in the
// file of its group.

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "lang/check/declarations.h"
#include "lang/check/rule_declarations.h"
#include "lang/commands/schedule_forms.h"
#include "lang/output/term_printer.h"

namespace roe {

class Interpreter;

/// What is left to do once a command has been checked, if anything. `fail` catches only the errors
/// of this part.
using Execution = std::function<void()>;

/// A command's use of a file.
struct NamedFile {
  enum class Use : std::uint8_t { Include, Input, Append, Replace };

  /// Throws `Error` unless the path is a string.
  NamedFile(Use how, Form written) : use(how), form(written), path(written.string("a path")) {}

  Use use;
  Form form;
  std::string path;
};

// `read` is given a list whose length the command's row allows. `check` resolves names and sorts,
// and makes the declarations; its form is the whole command. Both throw `Error`.
namespace command {

// In declaring_commands.cpp.

/// An `Error` is a step that could not be read. The steps before it are still declared, as a
/// checkpoint of such a command expects.
struct Declare {
  std::vector<std::variant<SortDeclaration, TableDeclaration, RulesetDeclaration,
                           PrimitiveDeclaration, Error>>
      steps;
  static Declare read_sort(Form form);
  static Declare read_datatype(Form form);
  static Declare read_datatypes(Form form);
  static Declare read_table(Form form);
  static Declare read_ruleset(Form form);
  static Declare read_primitive(Form form);
  static Declare read_dynamic_costs(Form form);
  Execution check(Interpreter& in, Form form) const;

  /// The other way, for one sort, table or plain ruleset that the C++ API has made.
  std::string to_text() const;
};

// In rule_commands.cpp.

struct AddRule {
  RuleDeclaration rule;
  static AddRule read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct WithRuleset {
  Symbol ruleset;
  std::vector<Form> rules;
  static WithRuleset read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct RemoveRule {
  std::string name;
  std::optional<Symbol> ruleset;
  static RemoveRule read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct For {
  RuleDeclaration rule;
  static For read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

// In running_commands.cpp.

struct Run {
  RunStep step;
  std::uint64_t iterations;
  static Run read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct RunSchedule {
  std::vector<Form> schedules;
  static RunSchedule read(Form form) { return {form.items(1)}; }
  Execution check(Interpreter& in, Form form) const;
};

struct LetScheduler {
  Symbol name;
  BackOffSettings settings;
  static LetScheduler read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

/// `push` or `pop`.
struct ChangeScope {
  bool pops;
  std::uint64_t count;
  static ChangeScope read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

// In action_commands.cpp.

struct Let {
  Form name;
  Form value;
  static Let read(Form form) { return {form[1], form[2]}; }
  Execution check(Interpreter& in, Form form) const;
};

/// Anything that a rule can do, or a term to add.
struct Act {
  Form action;
  static Act read(Form form) { return {form}; }
  Execution check(Interpreter& in, Form form) const;
};

struct Eval {
  std::vector<Form> expressions;
  static Eval read(Form form) { return {form.items(1)}; }
  Execution check(Interpreter& in, Form form) const;
};

// In checking_commands.cpp.

struct Check {
  std::vector<Form> facts;
  static Check read(Form form) { return {form.items(1)}; }
  Execution check(Interpreter& in, Form form) const;
};

struct Fail {
  Form inner;
  static Fail read(Form form) { return {form[1]}; }
  Execution check(Interpreter& in, Form form) const;
};

struct Explain {
  Form left;
  Form right;
  static Explain read(Form form) { return {form[1], form[2]}; }
  Execution check(Interpreter& in, Form form) const;
};

struct Prove {
  std::vector<Form> facts;
  std::optional<Symbol> table = {};  ///< For `prove-exists`, in place of facts.
  static Prove read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

// In diagnosing_commands.cpp.

struct AskWhyNot {
  Form rule;
  std::optional<Form> term;
  static AskWhyNot read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct CheckSteps {
  std::vector<Form> terms;
  static CheckSteps read(Form form) { return {form.items(1)}; }
  Execution check(Interpreter& in, Form form) const;
};

// In extracting_commands.cpp.

struct Extract {
  Form term;
  std::optional<Form> variants = {};
  Extractor extractor = Extractor::Default;
  std::optional<Symbol> combine = {};
  bool is_older_form = false;
  static Extract read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct ExtractTop {
  Form term;
  Form count;
  static ExtractTop read(Form form) { return {form[1], form[2]}; }
  Execution check(Interpreter& in, Form form) const;
};

struct MultiExtract {
  Form variants;
  std::vector<Form> terms;
  bool shares;
  Extractor extractor;
  static MultiExtract read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct KeepBest {
  std::vector<Form> names;  ///< Expressions that give strings.
  Extractor extractor;
  static KeepBest read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

// In printing_commands.cpp. As in egglog, a table is looked up only when the command runs, so that
// `fail` catches a missing one.

struct PrintSize {
  std::optional<Symbol> table;
  static PrintSize read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct PrintFunction {
  Symbol table;
  std::size_t most_rows;
  bool as_csv;
  std::optional<NamedFile> file;
  static PrintFunction read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct PrintStats {
  std::optional<NamedFile> file;
  static PrintStats read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct PrintTableStats {
  std::optional<Symbol> table;
  static PrintTableStats read(Form form) { return {PrintSize::read(form).table}; }
  Execution check(Interpreter& in, Form form) const;
};

// In file_commands.cpp.

struct Include {
  NamedFile file;
  static Include read(Form form) { return {{NamedFile::Use::Include, form[1]}}; }
  Execution check(Interpreter& in, Form form) const;
};

struct Input {
  Symbol table;
  NamedFile file;
  static Input read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct Output {
  NamedFile file;
  std::vector<Form> terms;
  static Output read(Form form) { return {{NamedFile::Use::Append, form[1]}, form.items(2)}; }
  Execution check(Interpreter& in, Form form) const;
};

// In older_commands.cpp.

struct DeclareConstant {
  Form name;
  Symbol sort;
  static DeclareConstant read(Form form) { return {form[1], form[2].symbol("the name of a sort")}; }
  Execution check(Interpreter& in, Form form) const;
};

struct QueryExtract {
  Form pattern;
  std::uint64_t variants;
  static QueryExtract read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

struct Simplify {
  Form schedule;
  Form term;
  static Simplify read(Form form) { return {form[1], form[2]}; }
  Execution check(Interpreter& in, Form form) const;
};

/// One that does nothing. Reading refuses those that cannot be ignored.
struct Retired {
  std::string_view advice;
  static Retired read(Form form);
  Execution check(Interpreter& in, Form form) const;
};

using Body = std::variant<Declare, AddRule, WithRuleset, RemoveRule, For, Run, RunSchedule,
                          LetScheduler, ChangeScope, Let, Act, Eval, Check, Fail, Explain, Prove,
                          AskWhyNot, CheckSteps, Extract, ExtractTop, MultiExtract, KeepBest,
                          PrintSize, PrintFunction, PrintStats, PrintTableStats, Include, Input,
                          Output, DeclareConstant, QueryExtract, Simplify, Retired>;

}  // namespace command

/// All that is known of one command apart from what it does.
struct CommandRow {
  enum Trait : std::uint16_t {
    Scheduled = 1,      ///< It may stand in `run-schedule`.
    OnlyScheduled = 2,  ///< Anywhere else, its word is an ordinary name.
    Yields = 4,         ///< Plain egglog lacks it, so a program may give its name to a table.
    SetsUp = 8,         ///< It still runs where only the rules of a program are wanted.
    Declares = 16,      ///< A checkpoint keeps its text, and checks that again when it is loaded.
    ChangesRules = 32,  ///< Loading runs it too. If running it fails, it is taken back.
    OnDevice = 64,      ///< It can start while the graph's rows are on a device.
    Blind = 128,        ///< It neither sees nor shows the order of class ids or of writes.
    NamesFile = 256,    ///< Its type has a member `file`.
  };

  std::string_view usage;  ///< It starts with the command's word.
  std::size_t least;       ///< Items after the word.
  std::size_t most;
  unsigned traits;
  command::Body (*read)(Form form);
  std::string_view group = {};  ///< For help, which leaves out a command that has none.
  std::string_view meaning = {};
  std::string_view name = usage.substr(1, usage.find_first_of(" )") - 1);

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

struct Command {
  const CommandRow& row;
  Form form;  ///< Its text, for errors, checkpoints and proofs.
  command::Body body;
};

std::span<const CommandRow> command_table();

/// Null if no command has this word.
const CommandRow* find_command(std::string_view word);

/// Throws `Error` if the form is not as the row's usage has it.
Command read_command(const CommandRow& row, Form form);

/// Whichever command the form is in a scope with these names. Anything else is a term to add.
Command read_command(const Scope& scope, Form form, bool is_scheduled = false);

}  // namespace roe
