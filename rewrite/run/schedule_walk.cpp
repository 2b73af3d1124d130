#include "rewrite/run/schedule_walk.h"

namespace roe {

ScheduleWalk::~ScheduleWalk() {
  end_schedulers(0);
  if (default_back_off_) {
    run_.schedulers.erase(*default_back_off_);
  }
}

// NOLINTBEGIN(misc-no-recursion): bounded by kMaxScheduleDepth.
bool ScheduleWalk::run_part(const Schedule& schedule) {
  switch (schedule.kind) {
    case Schedule::Kind::Run:
      return !stopped_ && run_step(schedule);
    case Schedule::Kind::Loop:
      return run_loop(schedule);
    case Schedule::Kind::LetScheduler:
      schedulers_.push_back({run_.start_scheduler(schedule.back_off), schedule.back_off});
      break;
    case Schedule::Kind::Command:
      schedule.command();
      agenda_.update();
      break;
  }
  return false;
}

// After a limit, the commands of each pass that has begun still run, as do those after a schedule.
bool ScheduleWalk::run_loop(const Schedule& loop) {
  bool any_changed = false;
  std::uint64_t idle = 0;
  const bool outer_may_go_on = may_go_on_;
  for (std::uint64_t pass = 0; pass < loop.passes && idle < loop.idle_passes; ++pass) {
    if (pass != 0 && loop.has_commands) {
      run_.limits.check_rows(run_.graph);
      run_.limits.check(run_.graph);
    }
    may_go_on_ = outer_may_go_on || pass + 1 < loop.passes;
    const bool changed = run_pass(loop);
    if (stopped_) {
      return false;
    }
    idle = changed ? 0 : idle + 1;
    any_changed = any_changed || changed;
  }
  may_go_on_ = outer_may_go_on;
  if (idle == 0 && loop.passes > 1) {
    last_pass_saturated_ = false;
  }
  return any_changed;
}

bool ScheduleWalk::run_pass(const Schedule& loop) {
  const std::size_t outer_schedulers = schedulers_.size();
  bool changed = false;
  for (const Schedule& part : loop.parts) {
    const std::size_t schedulers = schedulers_.size();
    try {
      changed = run_part(part) || changed;
    } catch (const Stop& stop) {
      if (!loop.has_commands) {
        throw;
      }
      stopped_ = stop.reason;
      end_schedulers(schedulers);
    }
  }
  end_schedulers(outer_schedulers);
  return changed;
}
// NOLINTEND(misc-no-recursion)

void ScheduleWalk::end_schedulers(std::size_t kept) {
  for (; schedulers_.size() > kept; schedulers_.pop_back()) {
    run_.schedulers.erase(schedulers_.back().id);
  }
}

RuleScheduler* ScheduleWalk::scheduler_for(const Schedule& step) {
  if (step.scheduler) {
    // A `pop` may have removed this scheduler. If so, it starts afresh.
    const auto& [id, settings] = schedulers_[*step.scheduler];
    return &run_.schedulers.try_emplace(id, settings).first->second;
  }
  const std::optional<SchedulerId> id =
      step.lasting_scheduler ? step.lasting_scheduler : default_back_off_;
  return id ? &run_.schedulers.at(*id) : default_scheduler_;
}

// Once it has failed, only matches with a newer row are sought.
bool ScheduleWalk::holds(const Schedule::Until& until) {
  if (names_cleared_global(run_.graph, until.query.givens)) {
    return false;
  }
  Plan& plan = plans_.try_emplace(&until, until.query).first->second;
  const Epoch now = run_.state().epoch();
  const bool has_match = placer_.has_match(plan, poll_, agenda_.failed_at(until));
  agenda_.set_failed_at(until, has_match ? 0 : now);
  return has_match;
}

bool ScheduleWalk::run_step(const Schedule& schedule) {
  if (schedule.until && holds(*schedule.until)) {
    last_pass_saturated_ = false;
    return false;
  }
  RuleList& list = agenda_.list_of(schedule.ruleset);
  RuleScheduler* scheduler = scheduler_for(schedule);
  const Query* until = schedule.until ? &schedule.until->query : nullptr;
  const bool goes_on =
      iterate(list, run_.engine.rules.name(schedule.ruleset), scheduler, until) ||
      (!stopped_ && scheduler != nullptr && scheduler->goes_on(run_.graph, list.rules));
  last_pass_saturated_ = !goes_on;
  return goes_on;
}

void ScheduleWalk::run_passes(const Schedule& schedule,
                              const std::function<bool(bool)>& wants_more) {
  may_go_on_ = true;
  for (bool goes_on = true; !stopped_ && wants_more(goes_on);) {
    end_schedulers(0);
    goes_on = run_part(schedule);
  }
}

bool ScheduleWalk::iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler,
                           const Query* until) {
  if (run_.graph.is_due_for_collection()) {
    collect_values();
  }
  run_.limits.check_rows(run_.graph);
  run_.limits.check(run_.graph);
  reporter_.begin(name);
  reporter_.report().ruleset_id = list.ruleset;
  const Epoch epoch = run_.state().epoch();
  if (scheduler != nullptr || list.has_naive || list.quiet_at != epoch) {
    list.work.begin(run_.state().size().rows);
    const std::size_t classes = run_.graph.classes().size();
    const std::size_t values = run_.graph.values().pool().size();
    const auto forget_matches = [scheduler] {
      if (scheduler != nullptr) {
        scheduler->forget_matches();
      }
    };
    try {
      stopped_ = placer_.advance(list, scheduler, until, may_go_on_);
    } catch (const Stop&) {
      forget_matches();
      free_undone(classes, values);
      reporter_.report().changed = run_.state().epoch() != epoch;
      reporter_.publish(run_.options.on_iteration);
      throw;
    } catch (...) {
      forget_matches();
      throw;
    }
    if (stopped_) {
      forget_matches();
    }
    list.work.end(reporter_.matches());
    if (scheduler == nullptr && !stopped_) {
      list.quiet_at = epoch;
    }
  }
  const bool changed = reporter_.report().changed;
  reporter_.publish(run_.options.on_iteration);
  return changed;
}

void ScheduleWalk::collect_values() {
  std::vector<Key> held;
  if (default_scheduler_ != nullptr) {
    default_scheduler_->list_words(held);
  }
  run_.collect_values(std::move(held));
}

// Frees what an undone iteration made. `classes` and `values` are the counts from before it.
void ScheduleWalk::free_undone(std::size_t classes, std::size_t values) {
  if (run_.engine.history) {
    run_.engine.history->begin();
    run_.graph.forget_origins(classes);
  }
  if (run_.graph.values().pool().size() != values) {
    run_.collect_values();
  }
}

}  // namespace roe
