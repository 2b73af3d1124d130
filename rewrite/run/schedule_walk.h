#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "rewrite/run/back_off.h"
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
  bool run_step(const Schedule& schedule);
  void collect_values();
  void free_undone(std::size_t classes, std::size_t values);

  RunContext& run_;
  Agenda& agenda_;
  Reporter& reporter_;
  Placer& placer_;
  const Poll& poll_;
  RuleScheduler* default_scheduler_;
  std::vector<std::unique_ptr<BackOff>> schedulers_;  // Those in scope, outermost first.
  bool may_go_on_ = false;                            // An enclosing loop has passes left.
  bool last_pass_saturated_ = false;
  std::optional<StopReason> stopped_;
};

}  // namespace roe
