// The part of `Runner` that runs one iteration on the host.

#include <algorithm>

#include "rewrite/explain/blame.h"
#include "rewrite/run/runner.h"

namespace roe {

bool Runner::iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler,
                     const Query* until) {
  limits_.check_rows(graph_);
  limits_.check(graph_);
  report_ = {name};
  rule_reports_.clear();
  const auto publish = [&] {
    if (options_.on_iteration) {
      options_.on_iteration(completed_report());
    }
  };
  const Epoch epoch = state().epoch();
  if (scheduler != nullptr || list.has_naive || list.quiet_at != epoch) {
    list.work.begin(state().size().rows);
    try {
      advance(list, scheduler, until);
    } catch (const Stop&) {
      report_.changed = state().epoch() != epoch;
      publish();
      throw;
    }
    list.work.end(completed_matches());
    if (scheduler == nullptr && !stopped_) {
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
  limits_.check(graph_);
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
    report_.changed = graph_.commit(workers_, [this] { limits_.check_with_grace(graph_); });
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
    stopped_ = stop->reason;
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
    if (!limits_.has_too_many_rows(graph_)) {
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

}  // namespace roe
