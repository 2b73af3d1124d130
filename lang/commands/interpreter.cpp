#include "lang/commands/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "rewrite/laws/law_rules.h"
#include "support/framed_file.h"
#include "syntax/text_file.h"

namespace roe {
namespace {

namespace fs = std::filesystem;

// Such a command may add a table while it is checked.
bool may_add_tables(Form command) {
  const std::string_view text = command.span().text();
  return text.find("unstable-fresh!") != std::string_view::npos ||
         text.find("unstable-cost") != std::string_view::npos;
}

}  // namespace

Interpreter::Interpreter(const Interpreter& original, InterpreterOptions options)
    : Interpreter(std::move(options), &original) {
  documents_ = original.documents_;
  journal_ = original.journal_;
  saved_ = original.saved_;
  runner_.schedulers() = original.runner_.schedulers();
  given_advice_ = original.given_advice_;
  laws_noted_ = original.laws_noted_;
  rule_files_ = original.rule_files_;
  totals_ = original.totals_;
}

Interpreter::Interpreter(InterpreterOptions options, const Interpreter* original)
    : options_(std::move(options)),
      engine_(original != nullptr ? original->engine_ : Engine{EGraph(options_.exact_floats)}),
      scope_(original != nullptr ? original->scope_ : Scope{Names(engine_.graph.values())}),
      context_{
          engine_, scope_, journal_, options_.strict,
          [this](Span place, std::string_view advice) {
            if (given_advice_.emplace(advice).second) {
              warn(place,
                   fmt::format("this is an older form, which egglog no longer reads; {}", advice));
            }
          }},
      runner_(engine_, runner_options()),
      printer_(
          engine_.graph, scope_, options_.print_lets, options_.extraction,
          [this](std::string_view message) { warn({}, message); }, runner_.work_poll(),
          runner_.laws()),
      provenance_(*this, original != nullptr ? &original->provenance_ : nullptr) {
  if (options_.modulo_ac) {
    engine_.laws.source = LawSource::RulesAsRead;
  }
}

RunnerOptions Interpreter::runner_options() {
  RunnerOptions options = options_.runner;
  options.on_law = [this](const std::string& note) {
    if (options_.on_warning && engine_.laws.source == LawSource::RulesAsRead &&
        laws_noted_.insert(note).second) {
      options_.on_warning("note: " + note);
    }
  };
  options.on_iteration = [this](const IterationReport& report) {
    totals_.add(report, engine_.rules);
    if (report.changed) {
      printer_.kept().forget_if_outdated();
    }
    if (options_.runner.on_iteration) {
      options_.runner.on_iteration(report);
    }
    provenance_.require_distinct_literals();
  };
  return options;
}

void Interpreter::run_file(const fs::path& path) {
  std::error_code ignored;
  const fs::path identity = fs::weakly_canonical(path, ignored);
  if (!identity.empty() && std::ranges::count(open_files_, identity) != 0) {
    throw Error(
        fmt::format("`{}` includes itself, directly or through other files", path.string()));
  }
  Source source = load(path);
  rule_files_.add(path);
  open_files_.push_back(identity);
  finally([&] { run(std::move(source)); }, [this] { open_files_.pop_back(); });
}

void Interpreter::run_document(std::shared_ptr<const Document> document, std::size_t begin,
                               std::size_t end) {
  std::vector<Form> forms = document->forms().items(begin, end);
  // A proof knows a command by its place, so one that runs again needs a text of its own.
  if (engine_.history &&
      std::ranges::any_of(forms, [this](Form form) { return provenance_.has_noted(form); })) {
    document = std::make_shared<const Document>(*forms.front().span().source);
    forms = document->forms().items(begin, end);
  }
  keep_text(document);
  if (options_.allow_files) {
    rule_files_.look_ahead(forms, options_.fact_directory,
                           nesting_ == 0 && !options_.declares_only);
  }
  const auto is_union = [](Form form) { return form.head() == "union"; };
  for (auto next = forms.begin(); next != forms.end();) {
    const auto last = std::max(next + 1, std::find_if_not(next, forms.end(), is_union));
    for (next = unite_together(*this, {next, last}) ? last : next; next != last; ++next) {
      execute(read_command(scope_, *next));
    }
  }
}

std::shared_ptr<const Document> Interpreter::read(Source source) {
  auto document = std::make_shared<const Document>(std::move(source));
  keep_text(document);
  return document;
}

void Interpreter::keep_text(const std::shared_ptr<const Document>& document) {
  if (!forgets_text() && (documents_.empty() || documents_.back() != document)) {
    documents_.push_back(document);
  }
}

void Interpreter::execute(const Command& command) {
  const Form form = command.form;
  const auto forget_half_done = [this] {
    printer_.kept().forget();
    provenance_.forget_replays();
  };
  located(form.span(), [&] {
    runner_.collect_values();
    if (options_.on_command) {
      options_.on_command(form);
    }
    if (options_.declares_only && !command.row.has(CommandRow::SetsUp)) {
      return;
    }
    if (engine_.history) {
      engine_.history->set_place(form.span());
    }
    provenance_.note_command(form);
    try {
      const Pool::Keeping literals = context_.keep_literals();
      if (const Execution execution = check(command)) {
        execution();
      }
      if (const std::optional<StopReason> reason = printer_.take_limit()) {
        note_limit(form, *reason, "there may be a cheaper term");
      }
    } catch (const Error&) {
      provenance_.note_failure(form);
      throw;
    } catch (const Stop& stop) {
      forget_half_done();
      provenance_.note_failure(form);
      const ScopedValue is_error(options_.limits_are_errors, true);
      note_limit(form, stop.reason, "this command was given up");
    } catch (const std::bad_alloc&) {
      forget_half_done();
      throw;
    }
    provenance_.require_distinct_literals();
  });
}

Execution Interpreter::check(const Command& command) {
  const auto or_take_back = [this, mark = ScopeMark(context_)](const auto& work) {
    try {
      return work();
    } catch (...) {
      mark.take_back(context_);
      throw;
    }
  };
  Execution execution = or_take_back([&] { return check_keeping_parts(command); });
  if (command.row.has(CommandRow::ChangesRules)) {
    return [or_take_back, change = std::move(execution)] { or_take_back(change); };
  }
  return execution;
}

Execution Interpreter::check_keeping_parts(const Command& command) {
  if (!command.row.has(CommandRow::OnDevice) ||
      (runner_.is_host_behind() && may_add_tables(command.form))) {
    runner_.update_host();
  }
  std::optional<Pool::Keeping> literals;
  if (command.row.has(CommandRow::Declares)) {
    literals.emplace(context_.values().pool(), Pool::Keep::ForEver);
    journal_.push_back(
        {context_.strict ? Declaration::Kind::StrictCommand : Declaration::Kind::Command,
         command.form});
  }
  return std::visit([&](const auto& body) { return body.check(*this, command.form); },
                    command.body);
}

void Interpreter::declare_again(Form form, Declaration::Kind kind) {
  const CommandRow* row = find_command(form.head());
  require_well_formed(row != nullptr && row->has(CommandRow::Declares),
                      "it holds a command that is no declaration");
  const ScopedValue strict(context_.strict, kind == Declaration::Kind::StrictCommand);
  const ScopedValue combines(context_.combines_later_rulesets,
                             kind == Declaration::Kind::EarlyCombination);
  provenance_.note_command(form);
  try {
    const Execution execution = check_keeping_parts(read_command(*row, form));
    if (row->has(CommandRow::ChangesRules)) {
      execution();
    }
  } catch (const Error&) {  // It failed the first time too.
    provenance_.note_failure(form);
  }
}

void Interpreter::rewind(const Interpreter& original) {
  provenance_.forget_replays();
  runner_.rewind(original.engine_);
  printer_.note_undone();
  runner_.schedulers() = original.runner_.schedulers();
}

std::vector<Value> Interpreter::extracted() const {
  std::vector<Value> values = runner_.held_values();
  for (Value& value : values) {
    value.word = engine_.graph.canonical(value.sort, value.word);
  }
  return values;
}

std::vector<NamedValue> Interpreter::globals() {
  std::map<GlobalId, std::string_view> names;
  for (const auto& [name, id] : engine_.graph.named_globals()) {
    names[id] = name;
  }
  std::vector<NamedValue> values;
  values.reserve(names.size());
  for (const auto& [id, name] : names) {
    values.push_back(
        {std::string(name), {engine_.graph.global_sort(id), engine_.graph.global(id)}});
  }
  return values;
}

ScopedValue<unsigned> Interpreter::nest(Form command) {
  if (nesting_ == kMaxNesting) {
    command.fail(fmt::format("`include` and `fail` may nest at most {} deep", kMaxNesting));
  }
  return {nesting_, nesting_ + 1};
}

std::vector<Word> Interpreter::perform(const Action& action) {
  return options_.run_action ? options_.run_action(action) : runner_.run(action);
}

// The history gets an empty action, whose place says what was done.
void Interpreter::transact(const std::function<void()>& changes) {
  std::optional<History>& history = engine_.history;
  if (history) {
    history->begin();
    history->perform(engine_.graph, {}, {});
  }
  engine_.graph.transact(runner_.workers(), changes, runner_.command_poll());
  if (history) {
    history->commit();
  }
  runner_.keep_laws({}, {}, runner_.command_poll());
}

// The schedule has been compiled for this scope's tables and rules, so it must not leave the scope.
void Interpreter::run_schedule(Form command, const Schedule& schedule) {
  const ScopedValue fixed(saved_before_schedule_, saved_.size());
  note_stop(command, runner_.run(schedule));
}

void Interpreter::push(std::uint64_t scopes) {
  if (scopes != 0) {
    saved_.push_back({ScopeMark(context_), scope_.schedulers, runner_.schedulers(), scopes});
    try {
      engine_.open_scope(runner_.workers());
    } catch (...) {
      saved_.pop_back();
      throw;
    }
  }
}

void Interpreter::Saved::go_back(Context& context, Workers& workers) && {
  context.engine.close_scope(workers);
  mark.take_back(context);
  context.scope.schedulers = std::move(scheduler_names);
}

void Interpreter::pop(std::uint64_t scopes) {
  // Nothing is discarded unless enough scopes are open.
  std::size_t kept = saved_.size();
  for (; kept != 0 && scopes > saved_[kept - 1].pushes; --kept) {
    scopes -= saved_[kept - 1].pushes;
  }
  if (scopes == 0) {
    return;
  }
  if (kept <= saved_before_schedule_) {
    throw Error(kept == 0
                    ? "there is no `push` left for this `pop`"
                    : "a `pop` inside a schedule can only undo a `push` of the same schedule");
  }
  const std::uint64_t still_open = saved_[kept - 1].pushes - scopes;
  runner_.held_values().clear();
  provenance_.forget_replays();
  for (; saved_.size() >= kept; saved_.pop_back()) {
    Saved& saved = saved_.back();
    totals_.retire_rules(engine_.rules, saved.mark.rules().rules);
    runner_.leave_scope(saved.mark.rules());
    runner_.schedulers() = std::move(saved.schedulers);
    std::move(saved).go_back(context_, runner_.workers());
    printer_.note_undone();
  }
  push(still_open);
}

fs::path Interpreter::path_of(const NamedFile& file) const {
  if (!options_.allow_files) {
    file.form.fail("commands that read or write files are turned off here");
  }
  return resolved_path(file, options_.fact_directory);
}

Source Interpreter::load(const fs::path& path) const {
  if (options_.on_read) {
    options_.on_read(path);
  }
  return load_source(path);
}

void Interpreter::print(const printed::Output& output) const {
  if (options_.on_output) {
    options_.on_output(output);
  }
}

void Interpreter::print_best(Value value, const printed::BestTerm& term) {
  constexpr std::size_t kMostKept = 8;
  print(term);
  std::vector<Value>& extracted = runner_.held_values();
  extracted.push_back(value);
  if (extracted.size() > kMostKept) {
    extracted.erase(extracted.begin());
  }
}

void Interpreter::print_extraction(Value value, std::uint64_t variants, Extractor extractor) {
  if (variants == 0) {
    print_best(value, printer_.best(value, extractor));
  } else {
    print(
        printed::Variants{std::move(printer_.variants({&value, 1}, variants, extractor).front())});
  }
}

void Interpreter::warn(Span place, std::string_view message) const {
  if (options_.on_warning) {
    options_.on_warning(render(place, "warning", message));
  }
}

std::string Interpreter::advice_on_laws() {
  const std::string advice = blame_laws(engine_.graph, engine_.rules,
                                        [this](RuleId id) { return totals_.matches_of(id); });
  return advice.empty() ? advice : "; " + advice;
}

void Interpreter::note_stop(Form command, StopReason reason) {
  if (is_cut_short(reason)) {
    note_limit(command, reason, "stopped early",
               fmt::format(" ({} rows){}", runner_.state().size().rows,
                           reason == StopReason::Cancelled ? "" : advice_on_laws()));
  }
  if (options_.on_run) {
    options_.on_run(command.span(), reason);
  }
}

void Interpreter::note_limit(Form command, StopReason reason, std::string_view effect,
                             std::string_view detail) {
  cut_short_ = cut_short_.value_or(reason);
  const std::string message = fmt::format("{}: {}{}", effect, describe_limit(reason), detail);
  if (options_.limits_are_errors) {
    throw LimitError(error_at(command.span(), message));
  }
  warn(command.span(), message);
}

}  // namespace roe
