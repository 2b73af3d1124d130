#include "rewrite/run/runner.h"

#include <algorithm>

#include "rewrite/explain/blame.h"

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
      limits_(options_.limits),
      poll_([this] { poll(); }),
      host_(workers_),
      host_state_(graph_),
      applier_(engine, workers_, limits_),
      accelerator_(options_.accelerator) {}

template <class Body>
StopReason Runner::run_to_stop(const Body& body) {
  plans_.resize(engine_.rules.rule_count());
  engine_.progress.resize(engine_.rules.rule_count());
  schedulers_.clear();
  default_scheduler_ = nullptr;
  last_pass_saturated_ = false;
  stopped_.reset();
  may_go_on_ = false;
  if (accelerator_ != nullptr) {
    accelerator_->set_limits(options_.limits);
    limits_.set_remote_size(is_host_behind() ? std::optional(state().size()) : std::nullopt);
  }
  std::exception_ptr failure;
  try {
    body();
  } catch (const Stop& stop) {
    stopped_ = stop.reason;
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    if (!options_.leaves_on_device) {
      update_host();
    }
  } catch (const Stop& stop) {
    stopped_ = stop.reason;
  }
  reported_ = ahead_.size();
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (!stopped_) {
    return last_pass_saturated_ ? StopReason::Saturated : StopReason::Finished;
  }
  schedulers_.clear();
  graph_.drop_indexes();
  return *stopped_;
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
    may_go_on_ = true;
    for (bool goes_on = true; !stopped_ && wants_more(goes_on);) {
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
  update_host();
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
    return has_match(query, [&] {
      if (seconds_since(start) > 0.05) {
        limits_.check(graph_);
      }
    });
  } catch (const Stop& stop) {
    return stop.reason;
  }
}

std::optional<std::vector<Word>> Runner::first_match(const Query& query) {
  update_host();
  return first_match(query, host_, {});
}

std::vector<Word> Runner::matches(const Query& query) {
  update_host();
  Plan plan(query);
  MatchList list;
  host_.search(graph_, {plan, values_of(graph_, query.givens, givens_), 0, {}}, list);
  return {list.words.begin(), list.words.end()};
}

void Runner::restore(Engine&& earlier) {
  drop_device_copy();
  plans_.clear();
  full_queries_.clear();
  lists_.clear();
  graph_.restore(std::move(earlier.graph));
  engine_.rules = std::move(earlier.rules);
  engine_.progress = std::move(earlier.progress);
  engine_.history = std::move(earlier.history);
}

void Runner::rewind(const Engine& earlier) {
  drop_device_copy();
  gate_ = {};
  for (std::unique_ptr<Plan>& plan : plans_) {
    if (plan) {
      plan->forget_large_tables();
    }
  }
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.work = {};
  }
  graph_.rewind(earlier.graph);
  engine_.progress = earlier.progress;
  engine_.history = earlier.history;
}

bool Runner::must_stop() {
  try {
    limits_.check(graph_);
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
  const bool outer_may_go_on = may_go_on_;
  for (std::uint64_t pass = 0; pass < schedule.passes && changed; ++pass) {
    const std::size_t outer_schedulers = schedulers_.size();
    changed = false;
    may_go_on_ = outer_may_go_on || pass + 1 < schedule.passes;
    for (const Schedule& part : schedule.parts) {
      changed = run_part(part) || changed;
      if (stopped_) {
        return false;
      }
    }
    while (schedulers_.size() > outer_schedulers) {
      schedulers_.pop_back();
    }
    any_changed = any_changed || changed;
  }
  may_go_on_ = outer_may_go_on;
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
  RuleScheduler* scheduler =
      schedule.scheduler ? &schedulers_[*schedule.scheduler] : default_scheduler_;
  const Query* until = schedule.until ? &*schedule.until : nullptr;
  const bool goes_on = iterate(list, engine_.rules.name(schedule.ruleset), scheduler, until) ||
                       (!stopped_ && scheduler != nullptr && scheduler->goes_on(list.rules));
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
