#pragma once

#include <functional>
#include <vector>

#include "rewrite/run/placer.h"

namespace roe {

/// One run of a schedule: its loops, its `:until` conditions and its schedulers. Each call may
/// throw `Stop`.
class ScheduleWalk {
 public:
  /// `scheduler`, if any, serves the steps that name none.
  ScheduleWalk(RunContext& run, Agenda& agenda, Reporter& reporter, Placer& placer,
               const Poll& poll, RuleScheduler* scheduler)
      : run_(run),
        agenda_(agenda),
        reporter_(reporter),
        placer_(placer),
        poll_(poll),
        default_scheduler_(scheduler) {}
  ScheduleWalk(const ScheduleWalk&) = delete;
  ScheduleWalk& operator=(const ScheduleWalk&) = delete;
  ~ScheduleWalk();

  /// Starts a back-off scheduler for the steps that name none.
  void back_off_by_default(BackOffSettings settings) {
    default_back_off_ = run_.start_scheduler(settings);
  }

  /// Returns whether an enclosing loop should go on.
  bool run_part(const Schedule& schedule);

  /// See `Runner::run_passes`.
  void run_passes(const Schedule& schedule, const std::function<bool(bool)>& wants_more);

  /// Returns true if the graph changed.
  bool iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler, const Query* until);

  /// Why the walk ended, if it threw nothing.
  StopReason outcome() const {
    return stopped_.value_or(last_pass_saturated_ ? StopReason::Saturated : StopReason::Finished);
  }

 private:
  struct LocalScheduler {
    SchedulerId id;
    BackOffSettings settings;
  };

  bool holds(const Schedule::Until& until);
  bool run_loop(const Schedule& loop);
  bool run_pass(const Schedule& loop);
  bool run_step(const Schedule& schedule);
  RuleScheduler* scheduler_for(const Schedule& step);
  void end_schedulers(std::size_t kept);
  void collect_values();
  void free_undone(std::size_t classes, std::size_t values);

  RunContext& run_;
  Agenda& agenda_;
  Reporter& reporter_;
  Placer& placer_;
  const Poll& poll_;
  RuleScheduler* default_scheduler_;
  std::optional<SchedulerId> default_back_off_;
  std::vector<LocalScheduler> schedulers_;  // Those in scope, outermost first.
  std::map<const Schedule::Until*, Plan> plans_;
  bool may_go_on_ = false;  // An enclosing loop has passes left.
  bool last_pass_saturated_ = false;
  std::optional<StopReason> stopped_;
};

}  // namespace roe
