#pragma once

// The rewrite folder finds rules' matches in an e-graph (e-matching) and applies them. `Runner` is
// its entry point, and only connects these parts:
//
//   ScheduleWalk  follows a schedule, and asks for one iteration at a time
//   Placer        puts that iteration on the host or a device, and recovers if the device fails
//   Iteration     searches, applies and rebuilds
//   LawKeeper     adds what commutativity and associativity give, before and after each of those
//   Agenda        knows what each rule has yet to search, and its plan
//   Reporter      keeps the figures

#include <functional>
#include <variant>

#include "rewrite/run/placer.h"

namespace roe {

/// Runs schedules on an engine.
///
/// Each iteration is a transaction. If it throws, the graph is as it was before that iteration. If
/// a limit stops it, what it did is kept where that can be rebuilt within the limits, and is
/// otherwise undone. Either way the graph is rebuilt and usable.
///
/// With an accelerator, iterations may stay on the device. They reach the host's graph when `run`
/// ends or, with `leaves_on_device`, when something needs it.
class Runner {
 public:
  Runner(Engine& engine, RunnerOptions options);

  StopReason run(const Schedule& schedule);

  /// Runs passes of `schedule` while `wants_more` returns true. Its argument says whether a loop
  /// would go on after the last pass. `scheduler`, if any, serves the steps that name none. Rules
  /// are timed singly only if reports are detailed.
  StopReason run_passes(const Schedule& schedule, RuleScheduler* scheduler,
                        const std::function<bool(bool goes_on)>& wants_more);

  /// One iteration of a rule that is in no ruleset.
  StopReason run(RuleId rule);

  /// Whether the query has a match. If the search is long and meets a limit, returns that limit.
  std::variant<bool, StopReason> holds(Plan& plan);
  std::variant<bool, StopReason> holds(const Query& query) {
    Plan plan(query);
    return holds(plan);
  }

  /// The outputs of one match, if there is any.
  std::optional<std::vector<Word>> first_match(const Query& query);

  /// Gives `sink` the matches that use a row newer than `since`. It adds no grouping for a law.
  void search(const Query& query, Epoch since, MatchSink& sink, const Poll& poll);

  /// The outputs of every match, one match after another.
  std::vector<Word> matches(const Query& query);

  /// Runs a command's action once, as an iteration of its own, and returns its registers. If it
  /// fails, then as in egglog the terms that it built stay; nothing else does. If it meets a limit,
  /// it is undone and throws `Stop`.
  std::vector<Word> run(const Action& action);

  /// Like `run(action)`, but a failure undoes everything, only `poll` can stop it, and an error is
  /// passed on as thrown. Fills `registers`, and returns true if the graph changed.
  bool perform(const Action& action, std::span<Word> registers, const Poll& poll = {});

  /// Polls for commands other than runs; see `LimitChecker::check_command` and `check_work`.
  const Poll& command_poll() const { return command_poll_; }
  const Poll& work_poll() const { return work_poll_; }
  void require_room(std::size_t bytes) { run_.limits.check_work(run_.graph, bytes); }

  /// Call after a run of `schedule` that ended early; `run` does so itself after a limit. Runs the
  /// schedule's rules that work out costs until they have priced every row; see `CostRules`.
  void finish_costs(const Schedule& schedule);

  /// Call before the engine's newest scope is closed. `rules` is the mark that it will go back to.
  void leave_scope(const RuleBook::Mark& rules);

  /// Goes back to an earlier copy of the engine, which has the same tables and rules.
  void rewind(const Engine& earlier);

  /// Frees unused values if there are likely to be many. Does nothing during a run. Any value that
  /// the caller still needs must be kept by the pool or listed in `held_values`.
  void collect_values() {
    if (run_.graph.is_due_for_collection() && !is_running_) {
      run_.collect_values();
    }
  }

  /// Whether the time, the memory or the rows have run out, or the work is cancelled.
  bool must_stop();

  /// Of the searches on the host that had a plan.
  HostMatcher::Counts planned_counts() { return iteration_.host_matcher().counts(); }

  /// Brings the graph up to date with a device's copy, if that is ahead.
  void update_host() { placer_.update_host(); }
  bool is_host_behind() { return run_.is_host_behind(); }

  /// The graph's sizes and globals, wherever its rows are.
  GraphState& state() { return run_.state(); }

  /// `look_up` and `cheapest_rows` ask a device's copy that is ahead. They return nothing if there
  /// is none or it cannot answer, and the caller then needs `update_host`. `look_up` returns the
  /// registers of an action that only names terms which are already in the graph.
  std::optional<std::vector<Word>> look_up(const Action& action) { return placer_.look_up(action); }
  /// See `Accelerator::cheapest_rows`.
  std::optional<Excerpt> cheapest_rows(Key roots) { return placer_.cheapest_rows(roots); }

  /// Between runs: time counts from now, and an earlier cancellation is forgotten.
  void restart_limits() {
    run_.limits.restart();
    has_given_up_on_costs_ = false;
  }
  void set_limits(const Limits& limits) {
    run_.limits = LimitChecker(run_.options.limits = limits);
    run_.limits.accept_size(run_.graph);
    has_given_up_on_costs_ = false;
  }

  /// Values that the caller keeps from one command to the next, and that must not be freed.
  std::vector<Value>& held_values() { return run_.held_values; }
  const std::vector<Value>& held_values() const { return run_.held_values; }

  /// Call when the engine's newest rules have been taken back.
  void forget_newest_rules() {
    agenda_.update();
    laws_.forget_patterns();
  }

  /// Call after a change that was made other than through the runner.
  void keep_laws(const Action& action = {}, Key registers = {}, const Poll& poll = {});
  LawKeeper& laws() { return laws_; }

  /// A scheduler that keeps its bans from one schedule to the next.
  SchedulerId start_scheduler(BackOffSettings settings) { return run_.start_scheduler(settings); }

  /// Code that saves or restores the engine must save or restore these with it.
  Schedulers& schedulers() { return run_.schedulers; }
  const Schedulers& schedulers() const { return run_.schedulers; }

  /// Between runs, `detailed`, `back_off` and `on_progress` may be changed.
  RunnerOptions& options() { return run_.options; }

  Workers& workers() { return run_.workers; }

 private:
  template <class Body>
  StopReason run_to_stop(RuleScheduler* scheduler, const Body& body);

  RunContext run_;
  Agenda agenda_;
  Reporter reporter_;
  Iteration iteration_;
  LawKeeper laws_;
  Placer placer_;
  Poll strict_poll_ = [this] { run_.limits.check(run_.graph); };
  Poll command_poll_ = [this] { run_.limits.check_command(run_.graph); };
  Poll work_poll_ = [this] { run_.limits.check_work(run_.graph); };
  bool is_running_ = false;
  bool has_given_up_on_costs_ = false;  // `finish_costs` ran out since the limits were reset.
};

}  // namespace roe
