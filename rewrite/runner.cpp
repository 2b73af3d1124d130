#include "rewrite/runner.h"

#include <algorithm>

namespace roe {
namespace {

class FirstMatch final : public MatchSink {
 public:
  bool take(Key /*words*/, std::size_t /*count*/) override {
    found_ = true;
    return false;
  }
  bool found() const { return found_; }

 private:
  bool found_ = false;
};

}  // namespace

Runner::Runner(Engine& engine, RunnerOptions options)
    : engine_(engine),
      graph_(engine.graph),
      options_(std::move(options)),
      workers_(options_.threads),
      watch_(options_.limits),
      poll_([this] { watch_.check(graph_); }),
      host_(workers_),
      matcher_(options_.matcher != nullptr ? *options_.matcher : host_),
      applier_(graph_, workers_, watch_) {}

template <class Body>
StopReason Runner::run_to_stop(const Body& body) {
  plans_.resize(engine_.rules.rule_count());
  engine_.progress.resize(engine_.rules.rule_count());
  schedulers_.clear();
  last_pass_saturated_ = false;
  try {
    body();
    return last_pass_saturated_ ? StopReason::Saturated : StopReason::Finished;
  } catch (const Stop& stop) {
    schedulers_.clear();
    graph_.drop_indexes();
    return stop.reason;
  }
}

StopReason Runner::run(const Schedule& schedule) {
  return run_to_stop([&] { run_part(schedule); });
}

StopReason Runner::run(RuleId rule) {
  return run_to_stop([&] {
    RuleList list;
    list.rules = {rule};
    describe(list);
    iterate(list, "", nullptr);
  });
}

std::vector<Word> Runner::run(const Action& action) {
  std::vector<Word> registers(action.code().size());
  graph_.compact(workers_);
  try {
    graph_.transact(workers_, [&] { action.run(graph_, {}, registers); });
  } catch (const Error&) {
    graph_.transact(workers_, [&] { action.add_terms(graph_, registers); });
    throw;
  }
  return registers;
}

std::variant<bool, StopReason> Runner::holds(const Query& query) {
  // A check that follows a stop should still be answered, if that is quick.
  const Clock::time_point start = Clock::now();
  try {
    return has_match(query, [&] {
      if (seconds_since(start) > 0.05) {
        watch_.check(graph_);
      }
    });
  } catch (const Stop& stop) {
    return stop.reason;
  }
}

std::vector<Word> Runner::matches(const Query& query) {
  Plan plan(query);
  MatchList list;
  host_.search(graph_, {plan, values_of(graph_, query.givens, givens_), 0, {}}, list);
  return {list.words.begin(), list.words.end()};
}

void Runner::restore(Engine&& earlier) {
  plans_.clear();
  lists_.clear();
  graph_.restore(std::move(earlier.graph));
  engine_.rules = std::move(earlier.rules);
  engine_.progress = std::move(earlier.progress);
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
  if (schedule.until && has_match(*schedule.until, poll_)) {
    last_pass_saturated_ = false;
    return false;
  }
  RuleList& list = rule_list(schedule.ruleset);
  BackOff* scheduler = schedule.scheduler ? &schedulers_[*schedule.scheduler] : nullptr;
  const bool goes_on = iterate(list, engine_.rules.name(schedule.ruleset), scheduler) ||
                       (scheduler != nullptr && scheduler->shorten_bans(list.rules));
  last_pass_saturated_ = !goes_on;
  return goes_on;
}

Runner::RuleList& Runner::rule_list(RulesetId ruleset) {
  RuleList& list = lists_[ruleset];
  if (list.book_size != engine_.rules.rule_count()) {
    list = {};
    list.rules = engine_.rules.rules_of(ruleset);
    list.book_size = engine_.rules.rule_count();
    describe(list);
  }
  return list;
}

void Runner::describe(RuleList& list) const {
  for (const RuleId id : list.rules) {
    list.direct = list.direct && !engine_.rules[id].observes_pending_rows;
    list.has_naive = list.has_naive || engine_.rules[id].rule.naive || options_.naive;
  }
}

bool Runner::iterate(RuleList& list, std::string_view name, BackOff* scheduler) {
  watch_.check_rows(graph_);
  watch_.check(graph_);
  // Semi-naive match counts depend on the order of ids, and a scheduler would observe them.
  Matcher& matcher = scheduler != nullptr ? host_ : matcher_;
  IterationReport report{name, matcher.name()};
  const auto publish = [&] {
    report.rows = graph_.size().rows;
    report.device = matcher.take_activity();
    if (options_.on_iteration) {
      options_.on_iteration(report);
    }
  };
  const Epoch epoch = graph_.epoch();
  if (scheduler != nullptr || list.has_naive || list.quiet_at != epoch) {
    try {
      report.changed = transact(list, scheduler, report);
    } catch (const Stop&) {
      report.changed = graph_.epoch() != epoch;
      publish();
      throw;
    }
    if (scheduler == nullptr) {
      list.quiet_at = epoch;
    }
  }
  publish();
  return report.changed;
}

bool Runner::transact(const RuleList& list, BackOff* scheduler, IterationReport& report) {
  const std::uint64_t matches = applier_.matches();
  const double applying = applier_.seconds();
  std::optional<Stop> stop;
  bool changed = false;
  searched_.clear();
  try {
    {
      const Stopwatch stopwatch(report.rebuild_seconds);
      graph_.compact(workers_);
    }
    const Clock::time_point start = Clock::now();
    bool can_keep = true;
    for (const RuleId id : list.rules) {
      try {
        scheduler != nullptr ? fire_if_admitted(id, list.direct, *scheduler)
                             : fire(id, list.direct);
      } catch (const Stop& reached) {
        // The rule will see these matches again, and a merge such as `+` would count them twice.
        can_keep = reached.reason != StopReason::MemoryLimit && !engine_.rules[id].sets_functions;
        stop = reached;
        break;
      }
    }
    report.matches = applier_.matches() - matches;
    report.apply_seconds = applier_.seconds() - applying;
    report.search_seconds = seconds_since(start) - report.apply_seconds;
    if (stop && !can_keep) {
      throw Stop{stop->reason};
    }
    const Stopwatch stopwatch(report.rebuild_seconds);
    changed = graph_.commit(workers_, [this] { watch_.check_with_grace(graph_); });
  } catch (const std::bad_alloc&) {
    graph_.roll_back(workers_);
    throw Stop{StopReason::MemoryLimit};
  } catch (...) {
    graph_.roll_back(workers_);
    throw;
  }
  for (auto& [progress, reached] : searched_) {
    *progress = std::move(reached);
  }
  if (stop) {
    throw Stop{stop->reason};
  }
  return changed;
}

void Runner::fire(RuleId id, bool direct) {
  const Rule& rule = engine_.rules[id].rule;
  RuleProgress& progress = engine_.progress[index_of(id)];
  if (const std::optional<Epoch> since = unseen_since(id, progress)) {
    applier_.begin(rule.action, rule.query.outputs.size(), direct);
    search(id, *since, matcher_, applier_);
    applier_.finish();
    note_searched(id, progress);
  }
}

void Runner::fire_if_admitted(RuleId id, bool direct, BackOff& scheduler) {
  const Rule& rule = engine_.rules[id].rule;
  BackOff::RuleState& state = scheduler.state(id);
  if (const std::optional<Epoch> since = unseen_since(id, state.progress);
      since && !state.held_back) {
    search(id, *since, host_, state.waiting);
    note_searched(id, state.progress);
  }
  if (scheduler.admit(state)) {
    const std::size_t width = rule.output_sorts.size();
    Buffer<Word>& words = state.waiting.words;
    for (std::size_t i = 0; i < words.size(); ++i) {
      words[i] = graph_.committed_form(rule.output_sorts[i % width], words[i]);
    }
    applier_.begin(rule.action, width, direct);
    applier_.take(words, std::exchange(state.waiting.count, 0));
    applier_.finish();
    words.clear();
  }
}

// The epoch after which rows are new to the rule, or nothing if it can have no new match.
std::optional<Epoch> Runner::unseen_since(RuleId id, const RuleProgress& progress) {
  const RuleBook::Entry& entry = engine_.rules[id];
  Epoch newest = 0;
  for (const TableId table : entry.tables) {
    if (graph_.table(table).live_when_sealed() == 0) {
      return std::nullopt;
    }
    newest = std::max(newest, graph_.table(table).newest_epoch());
  }
  const auto value = [this](GlobalId global) { return graph_.global(global); };
  if (!progress.has_run || entry.rule.naive || options_.naive ||
      !std::ranges::equal(entry.globals, progress.globals, {}, value)) {
    return 0;
  }
  return newest > progress.epoch ? std::optional(progress.epoch) : std::nullopt;
}

void Runner::search(RuleId id, Epoch since, Matcher& matcher, MatchSink& sink) {
  const Query& query = engine_.rules[id].rule.query;
  std::unique_ptr<Plan>& plan = plans_[index_of(id)];
  if (!plan) {
    plan = std::make_unique<Plan>(query);
  }
  matcher.search(graph_, {*plan, values_of(graph_, query.givens, givens_), since, poll_}, sink);
}

// The progress counts only once the iteration has been committed.
void Runner::note_searched(RuleId id, RuleProgress& progress) {
  RuleProgress reached{true, graph_.epoch(), {}};
  for (const GlobalId global : engine_.rules[id].globals) {
    reached.globals.push_back(graph_.global(global));
  }
  searched_.emplace_back(&progress, std::move(reached));
}

bool Runner::has_match(const Query& query, const Poll& poll) {
  Plan plan(query);
  FirstMatch sink;
  host_.search(graph_, {plan, values_of(graph_, query.givens, givens_), 0, poll}, sink);
  return sink.found();
}

}  // namespace roe
