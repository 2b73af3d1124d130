#include "rewrite/runner.h"

#include <algorithm>

#include "rewrite/blame.h"

namespace roe {
namespace {

class FirstMatch final : public MatchSink {
 public:
  bool take(Key words, std::size_t count) override {
    found_.emplace(words.begin(),
                   words.begin() + static_cast<std::ptrdiff_t>(words.size() / count));
    return false;
  }
  std::optional<std::vector<Word>> found() && { return std::move(found_); }

 private:
  std::optional<std::vector<Word>> found_;
};

}  // namespace

Runner::Runner(Engine& engine, RunnerOptions options)
    : engine_(engine),
      graph_(engine.graph),
      options_(std::move(options)),
      workers_(options_.threads),
      watch_(options_.limits),
      poll_([this] { poll(); }),
      host_(workers_),
      host_state_(graph_),
      applier_(engine, workers_, watch_),
      accelerator_(options_.matcher != nullptr ? options_.matcher->as_accelerator() : nullptr) {}

template <class Body>
StopReason Runner::run_to_stop(const Body& body) {
  plans_.resize(engine_.rules.rule_count());
  engine_.progress.resize(engine_.rules.rule_count());
  schedulers_.clear();
  default_scheduler_ = nullptr;
  last_pass_saturated_ = false;
  std::optional<StopReason> stopped;
  std::exception_ptr failure;
  try {
    body();
  } catch (const Stop& stop) {
    stopped = stop.reason;
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    update_host();
  } catch (const Stop& stop) {
    stopped = stop.reason;
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (!stopped) {
    return last_pass_saturated_ ? StopReason::Saturated : StopReason::Finished;
  }
  schedulers_.clear();
  graph_.drop_indexes();
  return *stopped;
}

StopReason Runner::run(const Schedule& schedule) {
  std::optional<BackOff> back_off(options_.back_off);
  return run_to_stop([&] {
    default_scheduler_ = back_off ? &*back_off : nullptr;
    run_part(schedule);
  });
}

StopReason Runner::run_passes(const Schedule& schedule, RuleScheduler* scheduler,
                              const std::function<bool(bool)>& wants_more) {
  return run_to_stop([&] {
    default_scheduler_ = scheduler;
    for (bool goes_on = true; wants_more(goes_on);) {
      schedulers_.clear();
      goes_on = run_part(schedule);
    }
  });
}

StopReason Runner::run(RuleId rule) {
  return run_to_stop([&] {
    RuleList list;
    list.rules = {rule};
    describe(list);
    iterate(list, "", nullptr, nullptr);
  });
}

std::vector<Word> Runner::run(const Action& action) {
  std::vector<Word> registers(action.code().size());
  graph_.compact(workers_);
  std::optional<History>& history = engine_.history;
  try {
    if (history) {
      history->begin();
      graph_.transact(workers_, [&] { history->perform(graph_, action, registers); });
      history->commit();
    } else {
      graph_.transact(workers_, [&] { action.run(graph_, {}, registers); });
    }
  } catch (const Error& error) {
    graph_.transact(workers_, [&] { action.add_terms(graph_, registers); });
    rethrow_with_blame(engine_, error);
  }
  return registers;
}

std::variant<bool, StopReason> Runner::holds(const Query& query) {
  // A check that follows a stop should still be answered, if that is quick.
  const Clock::time_point start = Clock::now();
  try {
    return first_match(query, host_,
                       [&] {
                         if (seconds_since(start) > 0.05) {
                           watch_.check(graph_);
                         }
                       })
        .has_value();
  } catch (const Stop& stop) {
    return stop.reason;
  }
}

std::optional<std::vector<Word>> Runner::first_match(const Query& query) {
  return first_match(query, host_, {});
}

std::vector<Word> Runner::matches(const Query& query) {
  Plan plan(query);
  MatchList list;
  host_.search(graph_, {plan, values_of(graph_, query.givens, givens_), 0, {}}, list);
  return {list.words.begin(), list.words.end()};
}

void Runner::restore(Engine&& earlier) {
  plans_.clear();
  full_queries_.clear();
  lists_.clear();
  graph_.restore(std::move(earlier.graph));
  engine_.rules = std::move(earlier.rules);
  engine_.progress = std::move(earlier.progress);
  engine_.history = std::move(earlier.history);
}

void Runner::rewind(const Engine& earlier) {
  for (std::unique_ptr<Plan>& plan : plans_) {
    if (plan) {
      plan->forget_large_tables();
    }
  }
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.last_matches = entry.second.last_rows = 0;
  }
  graph_.restore(EGraph(earlier.graph));
  engine_.progress = earlier.progress;
  engine_.history = earlier.history;
}

bool Runner::must_stop() {
  try {
    watch_.check(graph_);
    return false;
  } catch (const Stop&) {
    return true;
  }
}

// Returns whether an enclosing loop should go on. Recursion is bounded by kMaxScheduleDepth.
// NOLINTNEXTLINE(misc-no-recursion)
bool Runner::run_part(const Schedule& schedule) {
  if (schedule.kind == Schedule::Kind::Run) {
    return run_step(schedule);
  }
  if (schedule.kind == Schedule::Kind::LetScheduler) {
    schedulers_.emplace_back(schedule.back_off);
    return false;
  }
  bool any_changed = false;
  bool changed = true;
  for (std::uint64_t pass = 0; pass < schedule.passes && changed; ++pass) {
    const std::size_t outer_schedulers = schedulers_.size();
    changed = false;
    for (const Schedule& part : schedule.parts) {
      changed = run_part(part) || changed;
    }
    while (schedulers_.size() > outer_schedulers) {
      schedulers_.pop_back();
    }
    any_changed = any_changed || changed;
  }
  if (changed && schedule.passes > 1) {
    last_pass_saturated_ = false;
  }
  return any_changed;
}

bool Runner::run_step(const Schedule& schedule) {
  if (schedule.until && has_reached(*schedule.until)) {
    last_pass_saturated_ = false;
    return false;
  }
  RuleList& list = rule_list(schedule.ruleset);
  RuleScheduler* scheduler =
      schedule.scheduler ? &schedulers_[*schedule.scheduler] : default_scheduler_;
  const Query* until = schedule.until ? &*schedule.until : nullptr;
  const bool goes_on = iterate(list, engine_.rules.name(schedule.ruleset), scheduler, until) ||
                       (scheduler != nullptr && scheduler->goes_on(list.rules));
  last_pass_saturated_ = !goes_on;
  return goes_on;
}

Runner::RuleList& Runner::rule_list(RulesetId ruleset) {
  RuleList& list = lists_[ruleset];
  if (list.book_size != engine_.rules.rule_count()) {
    list = {};
    list.rules = engine_.rules.rules_of(ruleset);
    if (options_.leaves_out) {
      std::erase_if(list.rules,
                    [this](RuleId id) { return options_.leaves_out(engine_.rules[id].rule); });
    }
    list.book_size = engine_.rules.rule_count();
    describe(list);
  }
  return list;
}

void Runner::describe(RuleList& list) const {
  for (const RuleId id : list.rules) {
    list.direct = list.direct && !engine_.rules[id].observes_pending_rows;
    list.has_naive = list.has_naive || engine_.rules[id].rule.naive || options_.naive;
    list.can_retract = list.can_retract || engine_.rules[id].can_retract;
  }
}

bool Runner::iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler,
                     const Query* until) {
  watch_.check_rows(graph_);
  watch_.check(graph_);
  report_ = {name};
  rule_reports_.clear();
  const auto publish = [&] {
    if (options_.on_iteration) {
      options_.on_iteration(completed_report());
    }
  };
  const Epoch epoch = state().epoch();
  if (scheduler != nullptr || list.has_naive || list.quiet_at != epoch) {
    const std::size_t rows = state().size().rows;
    try {
      advance(list, scheduler, until);
    } catch (const Stop&) {
      report_.changed = state().epoch() != epoch;
      publish();
      throw;
    }
    list.last_matches = completed_matches();
    list.last_rows = rows;
    if (scheduler == nullptr) {
      list.quiet_at = epoch;
    }
  }
  const bool changed = report_.changed;
  publish();
  return changed;
}

std::uint64_t Runner::completed_matches() const {
  std::uint64_t matches = 0;
  for (const RuleReport& rule : rule_reports_) {
    matches += rule.matches;
  }
  return matches;
}

const IterationReport& Runner::completed_report() {
  report_.matches = completed_matches();
  report_.rows = state().size().rows;
  if (options_.detailed) {
    report_.rules = rule_reports_;
    report_.classes = state().leader_count();
    for (std::uint32_t table = 0; table < graph_.table_count(); ++table) {
      if (graph_.schema(TableId{table}).kind == TableKind::Relation) {
        report_.classes -= state().live_rows(TableId{table});
      }
    }
  }
  return report_;
}

void Runner::poll() {
  watch_.check(graph_);
  if (options_.on_progress) {
    note_applied();
    options_.on_progress(completed_report());
  }
}

void Runner::transact(const RuleList& list, RuleScheduler* scheduler) {
  const double applying = applier_.seconds();
  std::optional<Stop> stop;
  searched_.clear();
  rule_reports_.clear();
  rule_reports_.reserve(list.rules.size());
  firing_.reset();
  if (engine_.history) {
    engine_.history->begin();
  }
  try {
    {
      const Stopwatch stopwatch(report_.rebuild_seconds);
      graph_.compact(workers_);
    }
    const Clock::time_point start = Clock::now();
    stop = fire_all(list, scheduler);
    report_.apply_seconds = applier_.seconds() - applying;
    report_.search_seconds = seconds_since(start) - report_.apply_seconds;
    if (stop && !can_keep(*stop)) {
      throw Stop{stop->reason};
    }
    const Stopwatch stopwatch(report_.rebuild_seconds);
    report_.changed = graph_.commit(workers_, [this] { watch_.check_with_grace(graph_); });
  } catch (const std::bad_alloc&) {
    graph_.roll_back(workers_);
    throw Stop{StopReason::MemoryLimit};
  } catch (const Error& error) {
    graph_.roll_back(workers_);
    rethrow_with_blame(engine_, error);
  } catch (...) {
    graph_.roll_back(workers_);
    throw;
  }
  if (engine_.history) {
    engine_.history->commit();
  }
  commit_progress();
  if (stop) {
    throw Stop{stop->reason};
  }
}

std::optional<Stop> Runner::fire_all(const RuleList& list, RuleScheduler* scheduler) {
  try {
    if (report_.placement == Placement::DeviceMatching) {
      fire_on_device(list);
      return std::nullopt;
    }
    for (const RuleId id : list.rules) {
      scheduler != nullptr ? fire_if_admitted(id, list.direct, *scheduler) : fire(id, list.direct);
      if (firing_) {
        return Stop{StopReason::RowLimit};
      }
    }
    return std::nullopt;
  } catch (const Stop& stop) {
    note_applied();
    return stop;
  }
}

// The rule that was stopped will see its matches again, and a merge such as `+` would count them
// twice.
bool Runner::can_keep(Stop stop) const {
  return stop.reason != StopReason::MemoryLimit &&
         !(firing_ && engine_.rules[firing_->report->rule].sets_functions);
}

void Runner::fire(RuleId id, bool direct) {
  RuleProgress& progress = engine_.progress[index_of(id)];
  if (const std::optional<Epoch> since = unseen_since(id, progress)) {
    begin_rule(rule_reports_.emplace_back(RuleReport{id}), direct);
    search(id, *since, applier_);
    end_rule();
    if (!firing_) {
      note_searched(id, progress);
    }
  }
}

void Runner::fire_if_admitted(RuleId id, bool direct, RuleScheduler& scheduler) {
  RuleScheduler::RuleState& state = scheduler.state(id);
  const std::optional<Epoch> since = unseen_since(id, state.progress);
  begin_rule(rule_reports_.emplace_back(RuleReport{id}), direct);
  state.missed_search = since && state.held_back;
  if (since && !state.held_back) {
    search(id, *since, state.waiting);
    note_searched(id, state.progress);
  }
  if (const std::size_t admitted = scheduler.admit(id, state)) {
    const Rule& rule = engine_.rules[id].rule;
    const std::vector<SortId> sorts =
        engine_.history ? variable_sorts(graph_, rule.query) : rule.output_sorts;
    const std::span<Word> words = std::span(state.waiting.words).first(admitted * sorts.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = graph_.committed_form(sorts[i % sorts.size()], words[i]);
    }
    applier_.take(words, admitted);
    state.waiting.drop_first(admitted);
  }
  end_rule();
}

void Runner::begin_rule(RuleReport& report, bool direct) {
  applier_.begin(report.rule, direct);
  firing_ = {&report, applier_.matches(), applier_.seconds(), {}, {}};
  if (options_.detailed) {
    firing_->effects = graph_.effects();
    firing_->start = Clock::now();
  }
}

// A rule that has passed the row limit may have matches left, and so is still `firing_`.
void Runner::end_rule() {
  if (firing_) {
    applier_.finish();
    note_applied();
    if (!options_.limits.rows || graph_.size().rows <= *options_.limits.rows) {
      firing_.reset();
    }
  }
}

// Moves what the applier has done since the last call into the rule's report.
void Runner::note_applied() {
  if (!firing_) {
    return;
  }
  RuleReport& report = *firing_->report;
  const bool searches = report_.placement == Placement::Host;
  if (searches) {
    report.matches += applier_.matches() - std::exchange(firing_->matches, applier_.matches());
  }
  if (options_.detailed) {
    const double applying =
        applier_.seconds() - std::exchange(firing_->apply_seconds, applier_.seconds());
    report.apply_seconds += applying;
    report.search_seconds +=
        searches ? seconds_since(std::exchange(firing_->start, Clock::now())) - applying : 0;
    graph_.credit(report.effects, std::exchange(firing_->effects, graph_.effects()));
    graph_.credit_writes(report.effects);
  }
}

// The epoch after which rows are new to the rule, or nothing if it can have no new match.
std::optional<Epoch> Runner::unseen_since(RuleId id, const RuleProgress& progress) {
  const RuleBook::Entry& entry = engine_.rules[id];
  GraphState& graph = state();
  Epoch newest = 0;
  for (const TableId table : entry.tables) {
    if (graph.live_rows(table) == 0) {
      return std::nullopt;
    }
    newest = std::max(newest, graph.newest_epoch(table));
  }
  const auto value = [&](GlobalId global) { return graph.global(global); };
  if (!progress.has_run || entry.rule.naive || options_.naive ||
      !std::ranges::equal(entry.globals, progress.globals, {}, value)) {
    return 0;
  }
  return newest > progress.epoch ? std::optional(progress.epoch) : std::nullopt;
}

Plan& Runner::plan(RuleId id) {
  std::unique_ptr<Plan>& plan = plans_[index_of(id)];
  if (!plan) {
    const Query& query = engine_.rules[id].rule.query;
    plan = std::make_unique<Plan>(
        engine_.history ? full_queries_.emplace_back(with_all_outputs(query)) : query,
        options_.rewinds);
  }
  return *plan;
}

void Runner::search(RuleId id, Epoch since, MatchSink& sink) {
  const Key givens = values_of(graph_, engine_.rules[id].rule.query.givens, givens_);
  host_.search(graph_, {plan(id), givens, since, poll_}, sink);
}

// The progress counts only once the iteration has been committed.
void Runner::note_searched(RuleId id, RuleProgress& progress) {
  RuleProgress reached{true, state().epoch(), {}};
  for (const GlobalId global : engine_.rules[id].globals) {
    reached.globals.push_back(state().global(global));
  }
  searched_.emplace_back(&progress, std::move(reached));
}

void Runner::commit_progress() {
  for (auto& [progress, reached] : searched_) {
    *progress = std::move(reached);
  }
}

std::optional<std::vector<Word>> Runner::first_match(const Query& query, Matcher& matcher,
                                                     const Poll& poll) {
  Plan plan(query);
  FirstMatch sink;
  matcher.search(graph_, {plan, state().values_of(query.givens), 0, poll}, sink);
  return std::move(sink).found();
}

GraphState& Runner::state() {
  GraphState* remote = accelerator_ != nullptr ? accelerator_->state() : nullptr;
  return remote != nullptr ? *remote : host_state_;
}

}  // namespace roe
