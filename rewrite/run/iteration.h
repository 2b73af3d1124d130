#pragma once

#include "rewrite/run/agenda.h"
#include "rewrite/run/overlap.h"
#include "rewrite/run/reporter.h"
#include "rewrite/run/rule_scheduler.h"
#include "rewrite/small/small_matcher.h"

namespace roe {

/// Runs one iteration: every rule's search, its actions, and the rebuild.
class Iteration {
 public:
  Iteration(RunContext& run, Agenda& agenda, Reporter& reporter);

  /// Applies and rebuilds on the host, as one transaction. The device searches if the report's
  /// placement says so. If a limit ends the iteration and its changes are kept, returns that limit
  /// (throwing took 5% of a small run). If they are undone, throws `Stop`.
  std::optional<StopReason> transact(RuleList& list, RuleScheduler* scheduler);

  /// Runs the whole iteration on the device. If a limit stops it, its changes are always kept.
  std::optional<StopReason> run_resident(const RuleList& list);

  HostMatcher& host_matcher() { return host_; }

  /// Checks the limits and reports progress.
  const Poll& poll() const { return poll_; }

 private:
  std::optional<StopReason> fire_all(RuleList& list, RuleScheduler* scheduler);
  bool can_keep(StopReason stop) const;
  bool commit();
  bool skips_repeats(RuleId id) const;
  void fire(RuleId id, const RuleList& list);
  bool fire_rationed(RuleId id, Epoch since, bool direct, std::size_t ration);
  void fire_known_matches(RuleId id, Epoch since);
  void fire_if_admitted(RuleId id, bool direct, RuleScheduler& scheduler);
  void fire_on_device(const RuleList& list);
  std::vector<RuleSearch> list_searches(const RuleList& list);
  bool search(RuleId id, Epoch since, const RuleProgress& progress, MatchSink& sink,
              bool skips_repeats);
  void begin_rule(RuleReport& report, bool direct);
  void end_rule();

  RunContext& run_;
  Agenda& agenda_;
  Reporter& reporter_;
  Poll poll_;
  HostMatcher host_;
  SmallMatcher small_;
  Applier applier_;
  Overlap overlap_;
  std::vector<Word> givens_;
  bool first_pass_united_ = false;  // A `KnownMatches` pass of this iteration made a union.
};

}  // namespace roe
