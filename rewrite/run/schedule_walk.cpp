#include "rewrite/run/schedule_walk.h"

namespace roe {

// Recursion is bounded by kMaxScheduleDepth.
// NOLINTNEXTLINE(misc-no-recursion)
bool ScheduleWalk::run_part(const Schedule& schedule) {
  if (schedule.kind == Schedule::Kind::Run) {
    return run_step(schedule);
  }
  if (schedule.kind == Schedule::Kind::LetScheduler) {
    schedulers_.push_back(std::make_unique<BackOff>(schedule.back_off));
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
    schedulers_.resize(outer_schedulers);
    any_changed = any_changed || changed;
  }
  may_go_on_ = outer_may_go_on;
  if (changed && schedule.passes > 1) {
    last_pass_saturated_ = false;
  }
  return any_changed;
}

bool ScheduleWalk::run_step(const Schedule& schedule) {
  if (schedule.until && placer_.has_match(*schedule.until, poll_)) {
    last_pass_saturated_ = false;
    return false;
  }
  RuleList& list = agenda_.list_of(schedule.ruleset);
  RuleScheduler* scheduler =
      schedule.scheduler ? schedulers_[*schedule.scheduler].get() : default_scheduler_;
  const Query* until = schedule.until ? &*schedule.until : nullptr;
  const bool goes_on = iterate(list, run_.engine.rules.name(schedule.ruleset), scheduler, until) ||
                       (!stopped_ && scheduler != nullptr && scheduler->goes_on(list.rules));
  last_pass_saturated_ = !goes_on;
  return goes_on;
}

void ScheduleWalk::run_passes(const Schedule& schedule,
                              const std::function<bool(bool)>& wants_more) {
  may_go_on_ = true;
  for (bool goes_on = true; !stopped_ && wants_more(goes_on);) {
    schedulers_.clear();
    goes_on = run_part(schedule);
  }
}

bool ScheduleWalk::iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler,
                           const Query* until) {
  if (run_.graph.is_due_for_collection()) {
    collect_values();
  }
  if (scheduler != nullptr || list.can_retract || !list.is_idempotent) {
    run_.graph.need_oldest_leaders();
  }
  placer_.restore_oldest_leaders();
  run_.limits.check_rows(run_.graph);
  run_.limits.check(run_.graph);
  reporter_.begin(name);
  const Epoch epoch = run_.state().epoch();
  if (scheduler != nullptr || list.has_naive || list.quiet_at != epoch) {
    list.work.begin(run_.state().size().rows);
    const std::size_t classes = run_.graph.classes().size();
    const std::size_t values = run_.graph.values().pool().size();
    try {
      stopped_ = placer_.advance(list, scheduler, until, may_go_on_);
    } catch (const Stop&) {
      free_undone(classes, values);
      reporter_.report().changed = run_.state().epoch() != epoch;
      reporter_.publish(run_.options.on_iteration);
      throw;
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
  for (const std::unique_ptr<BackOff>& scheduler : schedulers_) {
    scheduler->list_words(held);
  }
  run_.collect_values(std::move(held));
}

// Takes the counts from before the iteration. The run ends here, so its schedulers hold nothing.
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
