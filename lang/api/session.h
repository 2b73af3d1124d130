#pragma once

// The api folder implements the public `Rules`, `Graph`, `Term` and `Adapter` on top of the
// interpreter.

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "lang/api/analyses.h"
#include "lang/api/ground_terms.h"
#include "lang/commands/interpreter.h"
#include "lang/output/report_writer.h"

namespace roe {

/// Carries what an embedder's callback threw past the engine, which would add a place to an
/// `Error`, let `fail` catch it, or take `std::bad_alloc` for a limit.
struct CallbackFailure {
  std::exception_ptr thrown;
};

template <class Callback>
decltype(auto) call_embedder(const Callback& callback) {
  try {
    return callback();
  } catch (...) {
    throw CallbackFailure{std::current_exception()};
  }
}

/// Runs work that may reach a callback, and throws again what the callback threw.
template <class Work>
decltype(auto) passing_failures(const Work& work) {
  try {
    return work();
  } catch (const CallbackFailure& failure) {
    std::rethrow_exception(failure.thrown);
  }
}

struct PreparedQuery;

namespace detail {

/// What a `Rules` is, alone or within a `Graph`: an interpreter, and what C++ has added to it.
class Session final : public Embedder {
 public:
  using Warn = std::function<void(const std::string& message)>;
  using MakeAccelerator = std::function<std::unique_ptr<Accelerator>(Warn)>;

  /// What the session is in the middle of, which decides whether a callback may read or change it.
  enum class Activity : std::uint8_t {
    Idle,
    Hook,     ///< Between the iterations of a run: terms may change, and declarations may not.
    Writing,  ///< In a primitive that may change terms, as part of a transaction.
    Busy,
  };

  /// Sets the activity for the result's life.
  ScopedValue<Activity> doing(Activity activity) { return {activity_, activity}; }

  explicit Session(LanguageOptions options, MakeAccelerator make_accelerator = {});

  /// Only reads `original`. Copies of the copy use the same back end as it does.
  Session(const Session& original, MakeAccelerator make_accelerator);
  Session(const Session& original) : Session(original, original.make_accelerator_) {}
  Session& operator=(const Session&) = delete;
  ~Session() override = default;

  /// One with the same options and back end, and no declarations.
  std::shared_ptr<Session> blank() const {
    return std::make_shared<Session>(options_, make_accelerator_);
  }

  Interpreter& interpreter() { return interpreter_; }
  Context& context() { return interpreter_.context(); }
  EGraph& store() { return interpreter_.engine().graph; }
  Runner& runner() { return interpreter_.runner(); }
  const Handles& handles() const { return handles_; }
  Analyses& analyses() { return analyses_; }
  GroundTerms ground_terms(bool may_declare) { return {context(), handles_, may_declare}; }

  /// A term's value among the committed rows. Its word is `kNoValue`, or else this throws `Error`,
  /// if it is not there. Within the engine, `is_called_back` leaves a `CallbackFailure` as it is.
  Value find(const Term& term, SortId expected = kAnySort, bool is_called_back = false);
  Value require_found(const Term& term);

  /// Fetches the rows that an earlier call left on a device. Threads that share `const Rules` may
  /// call it together.
  void update_host();

  /// Call after anything that may have run rules.
  void note_run() { is_host_behind_ = runner().is_host_behind(); }

  /// What callbacks are given.
  Graph& view() { return view_; }

  void warn(const std::string& message) const;
  bool hears_warnings() const { return options_.on_warning != nullptr; }
  void set_on_warning(Warn handler);

  /// Throws `Error` if the session's activity is past `most`, as when a callback changes the graph.
  void require(Activity most) const;

  bool may_change() const { return activity_ <= Activity::Hook; }

  /// Runs `work`, which declares things or runs commands.
  void declare(const std::function<void(Interpreter&)>& work);

  struct Outcome {
    bool changed;
    std::vector<Word> registers;
  };

  /// Runs an action as a transaction, wholly or not at all, and records it for explanations.
  Outcome perform(const Action& action, std::string_view reason = {}, bool is_by_analysis = false);

  /// The same for a change by the embedder. It also brings the analyses up to date. A primitive's
  /// change joins the transaction that is under way, and never counts as `changed`.
  Outcome change(const Action& action, std::string_view reason = {});

  /// A primitive that calls the embedder. `sorts` has its parameters, then its result. If `name` is
  /// empty, it gets one, and needs a description. Returns the name.
  std::string add_primitive(std::string name, std::vector<SortId> sorts, PrimitiveCallback callback,
                            PrimitiveOptions options);

  /// The overload that a journal's entry for a callback declared, and its code.
  const Overload& overload_of(const Declaration& callback);
  const PrimitiveCallback& code_of(const Declaration& callback);

  /// Runs an embedder's primitive. If a limit was met within it, that ends the call whatever the
  /// primitive made of it.
  std::optional<Term> call_primitive(const PrimitiveCallback& code, std::span<const Term> arguments,
                                     bool writes);

  /// Call these two within `declare`.
  void add_analysis(SortId sort, ErasedAnalysis analysis);
  void add_class_list(SortId sort);

  /// The name of a hidden table that has a row for each class of the sort. Declares it if need be.
  std::string class_list(SortId sort);

  /// Call when the graph comes to have something that no program's text could have given it.
  void note_embedder() { store().set_embedder(*this); }

  /// Frees the values that earlier calls have left, unless this one is a callback's.
  void collect_values() {
    if (activity_ == Activity::Idle) {
      runner().collect_values();
    }
  }

  /// The last one is kept, in copies too.
  const Schedule& schedule(const std::string& text);

  /// The queries of recent goals. A declaration empties the list.
  std::vector<std::shared_ptr<PreparedQuery>>& prepared_queries() { return prepared_queries_; }

  /// How an `Optimizer` steers this graph's runs. The first two are as in `Limits`.
  struct Pace {
    double seconds_kept_for_a_row = 0;
    Rations* rations = nullptr;
    /// Asked between iterations, when nothing else ends the run. The rows may be on a device.
    std::function<bool(const Progress&)> goes_on = {};
  };
  Pace& pace() { return pace_; }

  /// Who hears of the run or the commands that are under way.
  struct Listeners {
    bool is_taken = false;
    Progress* progress = nullptr;
    CommandResults* results = nullptr;
    std::function<void(const IterationReport&)> on_iteration = {};
    /// Whether nothing to come can tell the order of ids. If empty, anything can.
    std::function<bool()> is_blind_to_order = {};
  };
  Listeners& listeners() { return listeners_; }
  std::unique_ptr<ReportWriter>& report() { return report_; }

  /// The engine counts classes and each rule's effects if this or a detailed `report` wants them.
  void set_detail(std::optional<bool> is_wanted = {});

  /// Set it while a run is followed only by an extraction, and calls nothing of the embedder's. It
  /// is the text of that run's schedule.
  const std::string*& last_run() { return last_run_; }

  /// Goes back to the unchanged session that this one was copied from, and keeps its memory and
  /// plans. Returns false, and does nothing, if something has been declared since.
  bool rewind(const Session& original);

 private:
  InterpreterOptions interpreter_options();
  void note_iteration(const IterationReport& report);
  Outcome join_transaction(const Action& action);

  LanguageOptions options_;
  MakeAccelerator make_accelerator_;
  std::unique_ptr<Accelerator> accelerator_ =
      make_accelerator_ ? make_accelerator_(std::bind_front(&Session::warn, this)) : nullptr;
  Interpreter interpreter_;
  Handles handles_;
  Analyses analyses_;
  Graph view_;
  Activity activity_ = Activity::Idle;
  std::exception_ptr interruption_;  // What ended a primitive's change, if no `Error` did.
  Listeners listeners_;
  Pace pace_;
  std::vector<std::shared_ptr<PreparedQuery>> prepared_queries_;
  const std::string* last_run_ = nullptr;
  std::unique_ptr<ReportWriter> report_;
  bool wants_detail_ = false;
  std::atomic<bool> is_host_behind_ = false;
  std::recursive_mutex fetching_;  // A warning of a failed device may call back.
  bool can_rewind_ = true;
  std::size_t unnamed_primitives_ = 0;

  struct CompiledSchedule;
  std::shared_ptr<const CompiledSchedule> schedule_;
};

}  // namespace detail
}  // namespace roe
