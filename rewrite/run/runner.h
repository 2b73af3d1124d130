#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "rewrite/engine/engine.h"
#include "rewrite/match/host_matcher.h"
#include "rewrite/run/accelerator.h"
#include "rewrite/run/applier.h"
#include "rewrite/run/back_off.h"
#include "rewrite/run/limit_checker.h"
#include "rewrite/run/schedule.h"

namespace roe {

struct RunnerOptions {
  unsigned threads = 1;
  Limits limits = {};
  bool naive = false;                  ///< Turns semi-naive evaluation off for every rule.
  Accelerator* accelerator = nullptr;  ///< If any. Must outlive the runner.
  /// A run may end with the graph's rows still on a device. Whoever reads or changes them other
  /// than through the runner must then call `Runner::update_host` first.
  bool leaves_on_device = false;
  bool detailed = false;  ///< Reports count classes, and tell of each rule.
  /// For the steps that name no scheduler. Each `run` starts one afresh.
  std::optional<BackOffSettings> back_off = {};
  /// Rules for which this holds are taken to be in no ruleset.
  std::function<bool(const Rule&)> leaves_out = {};
  bool rewinds = false;  ///< Small tables are planned as if equal, so plans outlast `rewind`.
  /// The graph may be behind a device's copy: call `Runner::update_host` before reading it.
  std::function<void(const IterationReport&)> on_iteration = {};
  /// Every so often inside a long iteration, with its figures so far.
  std::function<void(const IterationReport&)> on_progress = {};
};

/// Runs schedules on an engine.
///
/// Each iteration is a transaction. If it throws, the graph is as it was before that iteration. If
/// a limit stops it, what it did is kept where that can be rebuilt within the limits, and is
/// otherwise undone. Either way the graph is rebuilt and usable.
///
/// With an accelerator, each iteration is placed on the host or the device. Iterations that stay on
/// the device reach the host's graph when something needs it, or when `run` ends unless
/// `leaves_on_device` is set. If the device fails before then, the host runs them again.
class Runner {
 public:
  Runner(Engine& engine, RunnerOptions options);

  StopReason run(const Schedule& schedule);

  /// Runs passes of `schedule` while `wants_more` says so. It is told whether a loop would go on
  /// after the last one. `scheduler`, if any, serves the steps that name none.
  StopReason run_passes(const Schedule& schedule, RuleScheduler* scheduler,
                        const std::function<bool(bool goes_on)>& wants_more);

  /// One iteration of a rule that is in no ruleset.
  StopReason run(RuleId rule);

  /// Whether the query has a match; or, if the search is long and meets a limit, which one.
  std::variant<bool, StopReason> holds(const Query& query);

  /// The outputs of one match, if there is any.
  std::optional<std::vector<Word>> first_match(const Query& query);

  /// The outputs of every match, one match after another.
  std::vector<Word> matches(const Query& query);

  /// Runs an action once, as an iteration of its own and with no limits, and returns its registers.
  /// If it fails, then as in egglog the terms that it built stay; nothing else does.
  std::vector<Word> run(const Action& action);

  /// Goes back to an earlier copy of the engine.
  void restore(Engine&& earlier);

  /// The same for an engine with the same tables and rules. It keeps memory and plans, where that
  /// cannot affect a result.
  void rewind(const Engine& earlier);

  /// Whether a limit but that on rows has been met.
  bool must_stop();

  /// Brings the graph up to date with a device's copy, if that is ahead.
  void update_host();
  bool is_host_behind() { return &state() != &host_state_; }

  /// The graph's sizes and globals, wherever its rows are.
  GraphState& state();

  /// These two answer from a device's copy that is ahead. They give nothing if there is none or it
  /// cannot answer, and the caller then needs `update_host`.
  ///
  /// The registers of an action that only names terms which the graph has.
  std::optional<std::vector<Word>> look_up(const Action& action);
  /// See `Accelerator::cheapest_rows`.
  std::optional<Excerpt> cheapest_rows(Key roots);

  /// Between runs: time counts from now, and an earlier cancellation is forgotten.
  void restart_limits() { limits_ = LimitChecker(options_.limits); }
  void set_limits(const Limits& limits) {
    options_.limits = limits;
    restart_limits();
  }

  Workers& workers() { return workers_; }

 private:
  struct RuleList {
    std::vector<RuleId> rules;
    bool direct = true;
    bool has_naive = false;
    bool can_retract = false;
    WorkForecast work;
    std::size_t book_size = ~std::size_t{0};  // When the list was made.
    std::optional<Epoch> quiet_at;            // No rule has anything new to see at this epoch.
  };

  // An iteration that only the device has seen.
  struct Resident {
    RuleList list;
    std::optional<std::size_t> row_limit;  // If that ended it.
  };

  // In runner.cpp.
  bool run_part(const Schedule& schedule);
  bool run_step(const Schedule& schedule);
  RuleList& rule_list(RulesetId ruleset);
  void describe(RuleList& list) const;
  std::optional<std::vector<Word>> first_match(const Query& query, Matcher& matcher,
                                               const Poll& poll);

  // In runner_iteration.cpp.
  bool iterate(RuleList& list, std::string_view name, RuleScheduler* scheduler, const Query* until);
  void transact(const RuleList& list, RuleScheduler* scheduler);
  std::optional<Stop> fire_all(const RuleList& list, RuleScheduler* scheduler);
  bool can_keep(Stop stop) const;
  void fire(RuleId id, bool direct);
  void fire_if_admitted(RuleId id, bool direct, RuleScheduler& scheduler);
  void begin_rule(RuleReport& report, bool direct);
  void end_rule();
  void note_applied();
  std::optional<Epoch> unseen_since(RuleId id, const RuleProgress& progress);
  Plan& plan(RuleId id);
  void search(RuleId id, Epoch since, MatchSink& sink);
  void note_searched(RuleId id, RuleProgress& progress);
  void commit_progress();
  void poll();
  std::uint64_t completed_matches() const;
  const IterationReport& completed_report();

  // In runner_on_device.cpp.
  void advance(const RuleList& list, RuleScheduler* scheduler, const Query* until);
  void place(const RuleList& list, const RuleScheduler* scheduler, const Query* until);
  std::vector<RuleSearch> list_searches(const RuleList& list);
  void fire_on_device(const RuleList& list);
  void run_resident(const RuleList& list);
  bool has_match(const Query& query, const Poll& poll);
  void write_back();
  void drop_device_copy();
  void recover(const DeviceFailure& failure);
  void repeat_on_host(const Resident& iteration, bool was_reported);

  template <class Question>
  std::invoke_result_t<Question> ask_device(const Question& question);

  template <class Body>
  StopReason run_to_stop(const Body& body);

  Engine& engine_;
  EGraph& graph_;
  RunnerOptions options_;
  Workers workers_;
  LimitChecker limits_;
  Poll poll_;
  HostMatcher host_;
  HostState host_state_;
  Applier applier_;

  std::vector<std::unique_ptr<Plan>> plans_;  // By rule.
  std::deque<Query> full_queries_;  // What those plans search for, where a history is kept.
  std::unordered_map<RulesetId, RuleList> lists_;
  std::deque<BackOff> schedulers_;
  RuleScheduler* default_scheduler_ = nullptr;
  std::vector<std::pair<RuleProgress*, RuleProgress>> searched_;  // In this iteration, to the end.
  std::vector<Word> givens_;
  bool last_pass_saturated_ = false;
  // A stop whose iteration is kept sets this and throws nothing, which a small run would feel.
  std::optional<StopReason> stopped_;

  // The iteration in hand.
  IterationReport report_;
  std::vector<RuleReport> rule_reports_;  // Never reallocated during one.
  struct Firing {
    RuleReport* report;
    std::uint64_t matches;
    double apply_seconds;
    EGraph::Effects effects;
    Clock::time_point start;
  };
  std::optional<Firing> firing_;  // The rule being applied, and the totals that it has had.

  Accelerator* accelerator_;
  DeviceGate gate_;
  bool may_go_on_ = false;  // An enclosing loop has passes left.
  std::string placement_reason_;
  std::vector<Resident> ahead_;
  std::size_t reported_ = 0;                    // Those of `ahead_` whose runs have ended.
  std::vector<RuleProgress> progress_on_host_;  // From before those.
};

}  // namespace roe
