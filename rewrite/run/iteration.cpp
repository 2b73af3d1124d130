#include "rewrite/run/iteration.h"

#include "rewrite/run/known_matches.h"
#include "rewrite/run/rations.h"

namespace roe {

Iteration::Iteration(RunContext& run, Agenda& agenda, Reporter& reporter)
    : run_(run),
      agenda_(agenda),
      reporter_(reporter),
      poll_([this] {
        run_.limits.check(run_.graph);
        if (run_.options.on_progress) {
          reporter_.note_applied(applier_);
          reporter_.publish(run_.options.on_progress);
        }
      }),
      host_(run.workers),
      applier_(run.engine, run.workers, run.limits, poll_),
      overlap_(applier_, run.workers) {}

std::optional<StopReason> Iteration::transact(RuleList& list, RuleScheduler* scheduler) {
  const double applying = applier_.seconds();
  std::optional<StopReason> stop;
  bool made_duplicates = false;
  IterationReport& report = reporter_.report();
  agenda_.begin_iteration();
  reporter_.begin_rules(list.rules.size());
  applier_.begin_iteration();
  first_pass_united_ = false;
  if (run_.engine.history) {
    run_.engine.history->begin();
  }
  const Pool::Keeping collectable(run_.graph.values().pool(), Pool::Keep::Not);
  run_.graph.count_waiting_rows(run_.limits.limits_rows() ||
                                (scheduler != nullptr && scheduler->counts_nodes()));
  try {
    {
      const Stopwatch stopwatch(report.rebuild_seconds);
      run_.graph.compact(run_.workers);
    }
    const Clock::time_point start = Clock::now();
    stop = fire_all(list, scheduler);
    report.apply_seconds = applier_.seconds() - applying;
    report.search_seconds = seconds_since(start) - report.apply_seconds;
    if (stop && !can_keep(*stop)) {
      throw Stop{*stop};
    }
    const Stopwatch stopwatch(report.rebuild_seconds);
    const std::size_t made = run_.graph.sealed_rows() + run_.graph.effects().rows;
    report.changed = commit();
    made_duplicates = first_pass_united_ || made > 3 * run_.graph.sealed_rows() + 1024;
  } catch (const std::bad_alloc&) {
    run_.graph.roll_back(run_.workers);
    throw Stop{StopReason::MemoryLimit};
  } catch (const Error& error) {
    run_.graph.roll_back(run_.workers);
    run_.engine.rethrow_with_blame(error);
  } catch (...) {
    run_.graph.roll_back(run_.workers);
    throw;
  }
  if (run_.engine.history) {
    run_.engine.history->commit();
  }
  agenda_.commit_progress(made_duplicates);
  // A rule that a law stands for has not searched, and may have to once the law is given up.
  if (!stop && scheduler == nullptr && report.placement != Placement::DeviceMatching &&
      run_.engine.laws.is_taken.empty()) {
    list.waker.settle();
  }
  return !stop && run_.limits.has_too_many_rows(run_.graph) ? StopReason::RowLimit : stop;
}

// During a commit only merge functions can add rows, so only they can pass the row limit here.
bool Iteration::commit() {
  const std::size_t excess =
      run_.limits.excess_rows(run_.graph.size().rows + run_.graph.promised_rows());
  return run_.graph.commit(run_.workers, [this, excess] {
    run_.limits.check_with_grace(run_.graph);
    if (run_.limits.excess_rows(run_.graph) > excess + run_.graph.promised_rows()) {
      throw Stop{StopReason::RowLimit};
    }
    reporter_.publish(run_.options.on_progress);
  });
}

std::optional<StopReason> Iteration::fire_all(RuleList& list, RuleScheduler* scheduler) {
  const auto count_every_row = [](LimitChecker* limits) { limits->overlook_rows(0); };
  const std::unique_ptr<LimitChecker, decltype(count_every_row)> at_exit(&run_.limits,
                                                                         count_every_row);
  try {
    if (reporter_.report().placement == Placement::DeviceMatching) {
      fire_on_device(list);
      return std::nullopt;
    }
    const std::span<const RuleId> rules =
        scheduler != nullptr ? list.rules : list.waker.wake(run_.graph, run_.engine.scopes.size());
    for (const RuleId id : rules) {
      scheduler != nullptr ? fire_if_admitted(id, list.direct, *scheduler) : fire(id, list);
      if (reporter_.firing() != nullptr) {
        return StopReason::RowLimit;
      }
    }
    return std::nullopt;
  } catch (const Stop& stop) {
    reporter_.note_applied(applier_);
    return stop.reason;
  }
}

// A stopped rule will see its matches again, and a merge such as `+` would count them twice. A
// half-run action is harmless, unless it can remove its own match or a history must explain it.
bool Iteration::can_keep(StopReason stop) const {
  if (stop == StopReason::MemoryLimit || reporter_.firing() == nullptr) {
    return stop != StopReason::MemoryLimit;
  }
  const RuleBook::Entry& rule = run_.engine.rules[reporter_.firing()->rule];
  const bool needs_whole_actions = rule.can_retract || run_.engine.history;
  return !rule.sets_functions && (!applier_.is_midway() || !needs_whole_actions);
}

bool Iteration::skips_repeats(RuleId id) const {
  return run_.engine.rules[id].skips_repeats && !run_.engine.history;
}

void Iteration::fire(RuleId id, const RuleList& list) {
  RuleProgress& progress = run_.engine.progress[index_of(id)];
  if (const std::optional<Epoch> since = agenda_.unseen_since(id, progress)) {
    Rations* rations = run_.limits.rations();
    if (const std::size_t ration = rations != nullptr ? rations->matches_of(id) : Rations::kAll;
        ration != Rations::kAll) {
      if (ration == 0 || fire_rationed(id, *since, list.direct, ration)) {
        rations->cut.push_back(id);
      }
      agenda_.note_searched(id, progress);
      return;
    }
    begin_rule(reporter_.add_rule(id), list.direct);
    applier_.expect_distinct_matches();
    if (progress.made_duplicates && applier_.can_merge_early(list.direct) &&
        KnownMatches::suits(run_.graph, run_.engine.rules[id].rule.action)) {
      fire_known_matches(id, *since);
    }
    const bool has_matched =
        applier_.is_past_limit() || search(id, *since, progress, applier_, skips_repeats(id));
    end_rule();
    if (reporter_.firing() == nullptr) {
      agenda_.note_searched(id, progress, has_matched);
    }
  }
}

// Returns whether the ration was used up.
bool Iteration::fire_rationed(RuleId id, Epoch since, bool direct, std::size_t ration) {
  begin_rule(reporter_.add_rule(id), direct);
  RationedSink sink(applier_, ration);
  search(id, since, run_.engine.progress[index_of(id)], sink, skips_repeats(id));
  end_rule();
  return sink.is_used_up() || reporter_.firing() != nullptr;
}

// Matches that add no row never reach the row limit, so their number is capped in proportion to it.
void Iteration::fire_known_matches(RuleId id, Epoch since) {
  constexpr std::size_t kMatchesPerRow = 256;
  const Rule& rule = run_.engine.rules[id].rule;
  const std::size_t most = std::min(run_.limits.row_limit(), std::size_t{1} << 48) * kMatchesPerRow;
  const std::size_t unions = run_.graph.effects().unions;
  KnownMatches known(run_.graph, rule.action, most, applier_);
  host_.search(run_.graph,
               {agenda_.plan(id), values_of(run_.graph, rule.query.givens, givens_), since, poll_,
                skips_repeats(id)},
               known);
  applier_.finish_first_pass();
  first_pass_united_ = first_pass_united_ || run_.graph.effects().unions != unions;
}

void Iteration::fire_if_admitted(RuleId id, bool direct, RuleScheduler& scheduler) {
  RuleScheduler::RuleState& state = scheduler.state(id);
  const std::optional<Epoch> since = agenda_.unseen_since(id, state.progress);
  RuleReport& report = reporter_.add_rule(id);
  begin_rule(report, direct);
  state.missed_search = since && state.held_back;
  if (since && !state.held_back) {
    const bool has_matched = search(id, *since, state.progress, state.waiting, false);
    agenda_.note_searched(id, state.progress, has_matched);
  }
  if (const std::size_t admitted = scheduler.admit(run_.graph, id, state)) {
    const Rule& rule = run_.engine.rules[id].rule;
    const std::vector<SortId> sorts =
        run_.engine.history ? variable_sorts(run_.graph, rule.query) : rule.output_sorts;
    const std::span<Word> words = std::span(state.waiting.words).first(admitted * sorts.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = run_.graph.committed_form(sorts[i % sorts.size()], words[i]);
    }
    applier_.take(words, admitted);
    state.waiting.drop_first(admitted);
  }
  report.is_held_back = state.waiting.count != 0 || state.missed_search;
  end_rule();
}

void Iteration::begin_rule(RuleReport& report, bool direct) {
  applier_.begin(report.rule, direct);
  reporter_.open_rule(report, applier_);
}

// A rule that passed the row limit may have matches left, so it stays open in the reporter.
void Iteration::end_rule() {
  if (reporter_.firing() != nullptr) {
    applier_.finish();
    reporter_.note_applied(applier_);
    if (!applier_.is_past_limit()) {
      reporter_.close_rule();
    }
  }
}

// Returns whether it has found a match, now or before.
bool Iteration::search(RuleId id, Epoch since, const RuleProgress& progress, MatchSink& sink,
                       bool skips_repeats) {
  const RuleBook::Entry& entry = run_.engine.rules[id];
  const Key givens = values_of(run_.graph, entry.rule.query.givens, givens_);
  const bool had_match = !entry.has_pure_query || (since != 0 && progress.may_have_matched);
  // A ration wants only the first matches, and a planned search can stop after those.
  if (agenda_.is_small(id) && run_.limits.rations() == nullptr &&
      small_.is_worth_trying(run_.graph, entry.rule.query, since)) {
    if (const std::optional<std::size_t> matches =
            small_.search(run_.graph, agenda_.small_query(id), givens, poll_, sink)) {
      return had_match || matches != 0;
    }
  }
  const Search search{agenda_.plan(id), givens, since, poll_, skips_repeats, !had_match};
  const std::uint64_t matches = host_.counts().matches;
  if (run_.workers.threads() > 1 && &sink == &applier_ && entry.can_overlap) {
    overlap_.search(host_, run_.graph, search);
  } else {
    host_.search(run_.graph, search, sink);
  }
  return had_match || host_.counts().matches != matches;
}

std::vector<RuleSearch> Iteration::list_searches(const RuleList& list) {
  std::vector<RuleSearch> searches;
  for (const RuleId id : list.rules) {
    if (const std::optional<Epoch> since =
            agenda_.unseen_since(id, run_.engine.progress[index_of(id)])) {
      searches.push_back(
          {&run_.engine.rules[id].rule, &agenda_.plan(id), *since, &reporter_.add_rule(id)});
    }
  }
  return searches;
}

void Iteration::fire_on_device(const RuleList& list) {
  const std::vector<RuleSearch> searches = list_searches(list);
  std::size_t finished = 0;
  const auto finish_before = [&](std::size_t end) {
    for (; finished < end; ++finished) {
      end_rule();
      run_.limits.check_rows(run_.graph);
      const RuleId id = searches[finished].report->rule;
      agenda_.note_searched(id, run_.engine.progress[index_of(id)]);
    }
  };
  const bool prunes = !list.can_retract && !run_.engine.history;
  run_.accelerator->search_rules(run_.graph, searches, prunes, poll_,
                                 [&](std::size_t index, Key words, std::size_t count) {
                                   finish_before(index);
                                   if (reporter_.firing() == nullptr) {
                                     begin_rule(*searches[index].report, list.direct);
                                   }
                                   applier_.take(words, count);
                                   run_.limits.check_rows(run_.graph);
                                 });
  finish_before(searches.size());
}

// A resident rule can safely see a match twice, so a stopped iteration need not be undone.
std::optional<StopReason> Iteration::run_resident(const RuleList& list) {
  agenda_.begin_iteration();
  reporter_.begin_rules(list.rules.size());
  const std::vector<RuleSearch> searches = list_searches(list);
  for (const RuleSearch& search : searches) {
    agenda_.note_searched(search.report->rule, run_.engine.progress[index_of(search.report->rule)]);
  }
  if (const std::optional<Stop> stop =
          run_.accelerator->iterate(run_.graph, searches, run_.limits, poll_, reporter_.report())) {
    return stop->reason;
  }
  agenda_.commit_progress(false);
  return std::nullopt;
}

}  // namespace roe
