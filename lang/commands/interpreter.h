#pragma once

// The lang folder is the rule language and the C++ API. Its commands folder reads commands into
// typed values, checks them and runs them:
//
//     text, C++, a checkpoint -> Command -> Interpreter::check -> Execution -> printed::Output

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "extract/formats/graph_export.h"
#include "lang/check/scope_mark.h"
#include "lang/commands/command.h"
#include "lang/commands/named_files.h"
#include "lang/commands/provenance.h"
#include "lang/output/run_totals.h"
#include "rewrite/run/runner.h"
#include "roe/lang/command_runner.h"
#include "support/scoped.h"

namespace roe {

struct InterpreterOptions {
  RunnerOptions runner = {};
  /// For commands that choose one best term. Variants and rows go by tree cost.
  ExtractionOptions extraction = {.method = ExtractionMethod::Tree};
  bool exact_floats = false;
  bool strict = false;
  bool print_lets = false;
  /// See `LawSource::RulesAsRead`.
  bool modulo_ac = false;
  /// Keeps the history that `explain` and `prove` need, and that errors then quote.
  bool explains = false;
  /// Constructors of literals, no two rows of which may be in one class. It needs `explains`.
  std::vector<std::string> distinct_literals = {};
  /// Skips all commands but declarations, rules, `let`, `include`, `push` and `pop`.
  bool declares_only = false;
  /// No command will run, so one that needs a history is checked without it.
  bool only_checks = false;
  bool allow_files = true;  ///< `include`, `input`, `output` and `:file`.
  std::filesystem::path fact_directory = {};
  /// Lets go of text that has run, but for its declarations. Without this, every `Form` and `Span`
  /// lasts as long as the interpreter. It has no effect with `explains`.
  bool forgets_text = false;
  /// A run or a check that a limit cuts short is a `LimitError`, and not a warning.
  bool limits_are_errors = false;

  std::function<void(const printed::Output&)> on_output = {};
  std::function<void(const std::string& message)> on_warning = {};
  /// After each command that ran a schedule.
  std::function<void(Span command, StopReason reason)> on_run = {};
  /// Before each top-level command. It may refuse the command by throwing `Error`.
  std::function<void(Form command)> on_command = {};
  /// Before a file of rules or facts is read. It may refuse the file in the same way.
  std::function<void(const std::filesystem::path& path)> on_read = {};
  /// If set, it runs each top-level action in the engine's place, and gives its registers' values.
  std::function<std::vector<Word>(const Action& action)> run_action = {};

  /// These need `explains`.
  bool short_proofs = false;
  bool proof_testing = false;  ///< Each `check` that holds is proved too, and prints nothing.
  /// For each proof, with its part of a proof file.
  std::function<void(const std::string& records)> on_proof = {};
};

/// What a program's commands work on: one e-graph, with its scopes, limits and output. After an
/// `Error`, more commands can be run.
class Interpreter {
 public:
  /// The deepest nesting of `include` and `fail`.
  static constexpr unsigned kMaxNesting = 64;

  explicit Interpreter(InterpreterOptions options) : Interpreter(std::move(options), nullptr) {}

  /// Goes on from where `original` is, which it only reads.
  Interpreter(const Interpreter& original, InterpreterOptions options);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() = default;

  /// Nothing runs unless the whole text is well formed, and its outputs can be written.
  void run(Source source) { run_document(std::make_shared<const Document>(std::move(source))); }
  void run_file(const std::filesystem::path& path);
  void run_document(std::shared_ptr<const Document> document, std::size_t begin = 0,
                    std::size_t end = kAnySize);

  /// A document whose forms last as long as this needs them to.
  std::shared_ptr<const Document> read(Source source);

  /// Checks one top-level command, and runs it.
  void execute(const Command& command);

  /// A command that is refused leaves nothing declared.
  Execution check(const Command& command);

  /// Goes back to where `original` is, which has the same tables and rules.
  void rewind(const Interpreter& original);

  /// The first limit that cut a command short.
  std::optional<StopReason> cut_short() const { return cut_short_; }

  /// For a dialogue, in which each command has the limits to itself.
  void restart_limits() {
    runner_.restart_limits();
    cut_short_.reset();
  }

  /// The last few values whose best term was printed, unless a `pop` has followed.
  std::vector<Value> extracted() const;

  /// In the order of their `let`s.
  std::vector<NamedValue> globals();

  /// Between commands, those may be changed that concern only output, files and proofs.
  InterpreterOptions& options() { return options_; }
  bool forgets_text() const { return options_.forgets_text && !engine_.history; }

  Engine& engine() { return engine_; }
  const Engine& engine() const { return engine_; }
  Context& context() { return context_; }
  const Names& names() const { return scope_.names; }
  Runner& runner() { return runner_; }
  TermPrinter& printer() { return printer_; }
  Provenance& provenance() { return provenance_; }
  RuleFiles& rule_files() { return rule_files_; }
  RunTotals& totals() { return totals_; }
  Probe probe() { return {engine_, runner_, runner_.work_poll(), true}; }

  // The rest is for the commands.

  /// What `fail` and the checks within it tell one another.
  struct Failures {
    bool are_expected = false;  ///< So nobody will read why a check failed.
    std::size_t undecided_checks = 0;
  };
  Failures& failures() { return failures_; }

  /// Counts one level of nesting for the result's life. Throws `Error` if that is too deep.
  ScopedValue<unsigned> nest(Form command);

  std::vector<Word> perform(const Action& action);
  /// For a command that changes the graph without an action.
  void transact(const std::function<void()>& changes);
  void run_schedule(Form command, const Schedule& schedule);
  void push(std::uint64_t scopes);
  void pop(std::uint64_t scopes);

  /// Throws `Error` unless the options allow files.
  std::filesystem::path path_of(const NamedFile& file) const;
  Source load(const std::filesystem::path& path) const;

  void print(const printed::Output& output) const;
  void print_best(Value value, const printed::BestTerm& term);
  void print_extraction(Value value, std::uint64_t variants,
                        Extractor extractor = Extractor::Default);
  void warn(Span place, std::string_view message) const;
  void note_stop(Form command, StopReason reason);
  /// Warns of `effect` or, where limits are errors, throws `LimitError`.
  void note_limit(Form command, StopReason reason, std::string_view effect,
                  std::string_view detail = {});

 private:
  friend class Checkpoint;

  // What a `pop` goes back to.
  struct Saved {
    ScopeMark mark;
    decltype(Scope::schedulers) scheduler_names;
    Schedulers schedulers;
    std::uint64_t pushes;

    // The schedulers are left to the caller.
    void go_back(Context& context, Workers& workers) &&;
  };

  Interpreter(InterpreterOptions options, const Interpreter* original);

  RunnerOptions runner_options();
  void keep_text(const std::shared_ptr<const Document>& document);
  Execution check_keeping_parts(const Command& command);
  // Makes the declarations of a command from a checkpoint, and does nothing else.
  void declare_again(Form form, Declaration::Kind kind);
  std::string advice_on_laws();

  InterpreterOptions options_;
  std::vector<std::shared_ptr<const Document>> documents_;  // See `forgets_text`.
  Engine engine_;
  Scope scope_;
  Journal journal_;
  Context context_;
  Runner runner_;
  TermPrinter printer_;
  Provenance provenance_;
  std::vector<Saved> saved_;
  std::size_t saved_before_schedule_ = 0;  // While one runs; it may not pop these.
  std::vector<std::filesystem::path> open_files_;
  RuleFiles rule_files_;
  unsigned nesting_ = 0;
  Failures failures_;
  std::set<std::string, std::less<>> given_advice_;
  std::set<std::string> laws_noted_;
  RunTotals totals_;
  std::optional<StopReason> cut_short_;
};

/// An answer for each rule of this name. See `why_not`.
std::vector<WhyNot> ask_why_not(Interpreter& in, std::string_view rule, std::optional<Value> term);

/// Runs `union` commands that follow one another with a single rebuild. Returns false, having done
/// nothing, if they must run one by one.
bool unite_together(Interpreter& interpreter, std::span<const Form> unions);

}  // namespace roe
