#include "lang/api/session.h"

#include <fmt/core.h>

#include "lang/api/term_text.h"
#include "lang/check/overloads.h"
#include "lang/commands/order_blindness.h"
#include "lang/commands/schedule_forms.h"

namespace roe::detail {
namespace {

struct EmbedderPrimitive final : NativeCode {
  std::string name;
  PrimitiveCallback callback;
};

Word call_embedder_primitive(const Call& call) {
  auto& session = static_cast<Session&>(call.graph.embedder());
  const auto& code = static_cast<const EmbedderPrimitive&>(*call.primitive.native);
  std::vector<Term> arguments(call.args.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const SortId sort = call.primitive.parameters[i];
    arguments[i] = session.handles().term_of({sort, call.graph.is_committing()
                                                        ? call.graph.canonical(sort, call.args[i])
                                                        : call.args[i]});
  }
  const std::optional<Term> result =
      session.call_primitive(code.callback, arguments, call.primitive.effect == Effect::Writes);
  if (!result || call.in_query || result->kind() != Term::Kind::Call) {
    return result ? session.find(*result, call.primitive.result, true).word : kNoValue;
  }
  GroundTerms ground = session.ground_terms(false);
  const NodeId root = ground.add(*result, call.primitive.result);
  const Action action = ground.compiler().finish_action();
  std::vector<Word> registers(action.code().size());
  action.run(call.graph, {}, registers);
  return ground.value_of(root, registers).word;
}

Rules unowned_rules(Session* session) {
  return Access::rules(std::shared_ptr<Session>(std::shared_ptr<Session>(), session));
}

std::string class_list_name(const SortInfo& sort) {
  if (!sort.is_class()) {
    throw Error(fmt::format("a variable alone matches the classes of its sort, and {} has none",
                            abbreviate(sort.name)));
  }
  return sort.name + "@classes";
}

const Session* quiescent(const Session* session) {
  session->require(Session::Activity::Hook);
  return session;
}

}  // namespace

struct Session::CompiledSchedule {
  explicit CompiledSchedule(const std::string& of) : text(of), document({"<schedule>", of}) {}

  std::string text;
  Document document;
  Schedule schedule = Schedule::run(kDefaultRuleset);
};

Session::Session(LanguageOptions options, MakeAccelerator make_accelerator)
    : options_(std::move(options)),
      make_accelerator_(std::move(make_accelerator)),
      interpreter_(interpreter_options()),
      handles_(context(), options_.opaque_leaves),
      view_(unowned_rules(this)) {
  if (options_.opaque_leaves) {
    note_embedder();
  }
}

Session::Session(const Session& original, MakeAccelerator make_accelerator)
    : Embedder(),
      options_(quiescent(&original)->options_),
      make_accelerator_(std::move(make_accelerator)),
      interpreter_(original.interpreter_, interpreter_options()),
      handles_(context(), original.handles_),
      analyses_(original.analyses_),
      view_(unowned_rules(this)),
      unnamed_primitives_(original.unnamed_primitives_),
      schedule_(original.schedule_) {
  if (store().has_embedder()) {
    note_embedder();
  }
}

InterpreterOptions Session::interpreter_options() {
  InterpreterOptions options{.exact_floats = options_.exact_floats,
                             .strict = options_.strict,
                             .modulo_ac = options_.modulo_ac,
                             .explains = options_.explanations,
                             .allow_files = options_.allow_files,
                             .forgets_text = true,
                             .on_warning = std::bind_front(&Session::warn, this),
                             .short_proofs = options_.short_proofs};
  options.runner.naive = options_.naive;
  options.runner.accelerator = accelerator_.get();
  options.runner.leaves_on_device = true;
  options.runner.is_blind_to_order = [this] {
    return last_run_ != nullptr ? is_blind_to_order(context().journal, *last_run_)
                                : listeners_.is_blind_to_order && listeners_.is_blind_to_order();
  };
  if (options_.leaves_out) {
    options.runner.leaves_out = [this](RuleId id) {
      const RuleInfo rule = rule_info(context().engine.rules, id);
      return call_embedder([&] { return options_.leaves_out(rule); });
    };
  }
  options.runner.on_regrouped = [this] { analyses_.settle(*this); };
  options.runner.on_iteration = [this](const IterationReport& report) { note_iteration(report); };
  options.on_run = [this](Span /*command*/, StopReason reason) {
    if (listeners_.results != nullptr) {
      listeners_.results->stop_reasons.push_back(reason);
    }
    if (report_) {
      report_->end_run(reason);
    }
  };
  options.on_command = [this](Form command) {
    handles_.update();
    if (!analyses_.empty()) {
      analyses_.settle(*this);
    }
    if (report_) {
      report_->begin(command);
    }
  };
  return options;
}

void Session::note_iteration(const IterationReport& report) {
  double analysis_seconds = 0;
  if (!analyses_.empty()) {
    const Stopwatch stopwatch(analysis_seconds);
    runner().update_host();
    analyses_.settle(*this);
  }
  if (Progress* progress = listeners_.progress) {
    progress->matches += report.matches;
    progress->timings.search += Seconds(report.search_seconds);
    progress->timings.apply += Seconds(report.apply_seconds);
    progress->timings.rebuild += Seconds(report.rebuild_seconds + analysis_seconds);
  }
  if (report_) {
    report_->add_iteration(report, analysis_seconds);
  }
  if (listeners_.on_iteration) {
    listeners_.on_iteration(report);
  }
}

// The rule of a `for` is otherwise gone before a report could describe its plan.
void Session::set_detail(std::optional<bool> is_wanted) {
  wants_detail_ = is_wanted.value_or(wants_detail_);
  const bool report_is_detailed = report_ && report_->is_detailed();
  runner().options().detailed = wants_detail_ || report_is_detailed;
  interpreter_.options().forgets_text = !report_is_detailed;
}

void Session::update_host() {
  if (is_host_behind_) {
    const std::scoped_lock lock(fetching_);
    passing_failures([this] { runner().update_host(); });
    is_host_behind_ = false;
  }
}

Value Session::find(const Term& term, SortId expected, bool is_called_back) {
  if (term.kind() != Term::Kind::Call) {
    return leaf_value(store().values(), handles_, term, expected);
  }
  GroundTerms ground = ground_terms(false);
  const NodeId root = ground.add(term, expected);
  const auto look_up = [&] { return ground.value_of(root, ground.look_up(root)); };
  Value found = is_called_back ? look_up() : passing_failures(look_up);
  if (found.word != kNoValue && store().is_committing()) {
    found.word = store().canonical(found.sort, found.word);
  }
  return found;
}

Value Session::require_found(const Term& term) {
  const Value value = find(term);
  if (value.word == kNoValue) {
    throw Error(fmt::format("{} is not in the graph; add it first", brief(term)));
  }
  return value;
}

void Session::warn(const std::string& message) const {
  if (listeners_.results != nullptr) {
    listeners_.results->warnings.push_back(message);
  }
  if (options_.on_warning) {
    call_embedder([&] { options_.on_warning(message); });
  }
}

void Session::set_on_warning(Warn handler) {
  require(Activity::Idle);
  options_.on_warning = std::move(handler);
}

void Session::require(Activity most) const {
  if (activity_ > most) {
    throw Error(activity_ == Activity::Hook
                    ? "a hook can add and unite terms, but cannot declare, load or run"
                : activity_ == Activity::Writing
                    ? "a primitive can change terms, but cannot declare, run, copy or export"
                    : "a callback can read the graph that calls it, but cannot change or copy it");
  }
}

void Session::declare(const std::function<void(Interpreter&)>& work) {
  require(Activity::Idle);
  const auto busy = doing(Activity::Busy);
  can_rewind_ = false;
  schedule_.reset();
  prepared_queries_.clear();
  // Someone must hear of a limit that cuts a command short.
  interpreter_.options().limits_are_errors = !hears_warnings() && listeners_.results == nullptr;
  passing_failures([&] {
    try {
      work(interpreter_);
    } catch (...) {
      note_run();
      handles_.update();
      analyses_.drop_popped(store());
      throw;
    }
    note_run();
    handles_.update();
    analyses_.settle(*this);
  });
}

Session::Outcome Session::perform(const Action& action, std::string_view reason,
                                  bool is_by_analysis) {
  note_embedder();
  Outcome outcome{false, std::vector<Word>(action.code().size())};
  if (std::optional<History>& history = context().engine.history) {
    history->set_place({}, std::string(reason), is_by_analysis);
  }
  outcome.changed = runner().perform(action, outcome.registers);
  return outcome;
}

Session::Outcome Session::change(const Action& action, std::string_view reason) {
  if (activity_ == Activity::Writing) {
    return passing_failures([&] { return join_transaction(action); });
  }
  require(Activity::Hook);
  const auto busy = doing(Activity::Busy);
  return passing_failures([&] {
    runner().collect_values();
    Outcome outcome = perform(action, reason);
    analyses_.settle(*this);
    return outcome;
  });
}

Session::Outcome Session::join_transaction(const Action& action) {
  const auto busy = doing(Activity::Busy);
  Outcome outcome{false, std::vector<Word>(action.code().size())};
  try {
    if (!interruption_) {
      action.run(store(), {}, outcome.registers);
      return outcome;
    }
  } catch (const Stop&) {
    interruption_ = std::current_exception();
  } catch (const std::bad_alloc&) {
    interruption_ = std::current_exception();
  }
  throw Error("a limit has ended the run, so the primitive can change nothing more");
}

std::optional<Term> Session::call_primitive(const PrimitiveCallback& code,
                                            std::span<const Term> arguments, bool writes) {
  const auto rethrow_interruption = [this] {
    if (interruption_) {
      std::rethrow_exception(std::exchange(interruption_, {}));
    }
  };
  const auto within = doing(writes ? Activity::Writing : Activity::Busy);
  std::optional<Term> result;
  try {
    result = code(view_, arguments);
  } catch (...) {
    rethrow_interruption();
    throw CallbackFailure{std::current_exception()};
  }
  rethrow_interruption();
  return result;
}

std::string Session::add_primitive(std::string name, std::vector<SortId> sorts,
                                   PrimitiveCallback callback, PrimitiveOptions options) {
  require(Activity::Idle);
  if (!callback) {
    throw Error("the callback is empty");
  }
  if (options.is_variadic && sorts.size() == 1) {
    throw Error("a variadic primitive needs a parameter to repeat");
  }
  Scope& scope = context().scope;
  if (options.description.empty()) {
    options.description = fmt::format("the primitive `{}`", name);
  }
  // A checkpoint may have brought some of these names.
  for (const bool is_unnamed = name.empty();
       is_unnamed && (name.empty() || !scope.catalog.overloads(name).empty());) {
    name = fmt::format("callback@{}", ++unnamed_primitives_);
  }
  scope.names.check_free({name});
  using Kind = Declaration::Kind;
  const auto [effect, kind] = options.writes_graph
                                  ? std::pair(Effect::Writes, Kind::WritingCallback)
                              : options.reads_graph ? std::pair(Effect::Calls, Kind::Callback)
                                                    : std::pair(Effect::None, Kind::PureCallback);
  auto code = std::make_shared<EmbedderPrimitive>();
  code->name = name;
  code->callback = std::move(callback);
  Overload overload{{code->name,
                     call_embedder_primitive,
                     {sorts.begin(), sorts.end() - 1},
                     sorts.back(),
                     effect,
                     code},
                    options.is_variadic ? 1U : 0U};
  check_new_overload(scope.catalog, {name}, overload);
  scope.catalog.add(std::move(overload.primitive)).repeated = overload.repeated;
  context().journal.push_back({kind, {}, std::move(sorts), name, std::move(options.description)});
  note_embedder();
  can_rewind_ = false;
  return name;
}

const Overload& Session::overload_of(const Declaration& callback) {
  const auto parameters = std::span(callback.sorts).first(callback.sorts.size() - 1);
  return *std::ranges::find_if(
      context().scope.catalog.overloads(callback.name), [&](const Overload& overload) {
        return std::ranges::equal(overload.primitive.parameters, parameters);
      });
}

const PrimitiveCallback& Session::code_of(const Declaration& callback) {
  return static_cast<const EmbedderPrimitive&>(*overload_of(callback).primitive.native).callback;
}

void Session::add_analysis(SortId sort, ErasedAnalysis analysis) {
  note_embedder();
  analyses_.add(store(), sort, std::move(analysis));
  context().journal.push_back({Declaration::Kind::Analysis, {}, {sort}});
}

void Session::add_class_list(SortId sort) {
  const std::string name = class_list_name(store().values().sort(sort));
  note_embedder();
  context().journal.push_back({Declaration::Kind::ClassList, {}, {sort}});
  context().scope.names.declare({name}, analyses_.list_classes(store(), sort, name));
}

std::string Session::class_list(SortId sort) {
  std::string name = class_list_name(store().values().sort(sort));
  if (context().scope.names.find<TableId>(name) == nullptr) {
    declare([&](Interpreter& /*interpreter*/) { add_class_list(sort); });
  }
  return name;
}

const Schedule& Session::schedule(const std::string& text) {
  if (!schedule_ || schedule_->text != text) {
    const Pool::Keeping literals(store().values().pool(), Pool::Keep::ForEver);
    auto compiled = std::make_shared<CompiledSchedule>(text);
    if (const Form forms = compiled->document.forms(); forms.size() != 0) {
      compiled->schedule = compile_schedules(context(), forms.items());
    } else if (const RuleBook& rules = context().engine.rules;
               rules.rules_of(kDefaultRuleset).empty() && rules.ruleset_count() > 1) {
      compiled->schedule = {};
      for (std::uint32_t id = 1; id < rules.ruleset_count(); ++id) {
        if (!rules.is_combined(RulesetId{id})) {
          compiled->schedule.parts.push_back(Schedule::run(RulesetId{id}));
        }
      }
    }
    schedule_ = std::move(compiled);
    can_rewind_ = false;
  }
  return schedule_->schedule;
}

bool Session::rewind(const Session& original) {
  // A query may have interned a function.
  if (!can_rewind_ || store().declared() != original.interpreter_.engine().graph.declared()) {
    return false;
  }
  interpreter_.rewind(original.interpreter_);
  analyses_.rewind(original.analyses_);
  handles_.note_undone();
  return true;
}

Session& Access::session(const Rules& rules) {
  Session& session = resident_session(rules);
  session.update_host();
  return session;
}

Session& Access::tidy_session(const Rules& rules) {
  Session& tidy = session(rules);
  tidy.collect_values();
  return tidy;
}

Session& Access::resident_session(const Rules& rules) {
  if (!rules.session_) {
    throw Error("these rules, or their graph, have been moved from");
  }
  return *rules.session_;
}

}  // namespace roe::detail
