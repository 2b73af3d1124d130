#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "rewrite/applier.h"
#include "rewrite/back_off.h"
#include "rewrite/engine.h"
#include "rewrite/host_matcher.h"
#include "rewrite/schedule.h"
#include "rewrite/watch.h"

namespace roe {

struct IterationReport {
  std::string_view ruleset;
  std::string_view backend;
  std::uint64_t matches = 0;
  std::size_t rows = 0;  ///< After the iteration.
  bool changed = false;
  double search_seconds = 0;
  double apply_seconds = 0;
  double rebuild_seconds = 0;
  DeviceActivity device = {};
};

struct RunnerOptions {
  unsigned threads = 1;
  Limits limits = {};
  bool naive = false;          ///< Turns semi-naive evaluation off for every rule.
  Matcher* matcher = nullptr;  ///< Null for the host's. Must outlive the runner.
  std::function<void(const IterationReport&)> on_iteration = {};
};

/// Runs schedules on an engine.
///
/// Each iteration is a transaction. If it throws, the graph is as it was before that iteration. If
/// a limit stops it, what it did is kept where that can be rebuilt within the limits, and is
/// otherwise undone. Either way the graph is rebuilt and usable.
class Runner {
 public:
  Runner(Engine& engine, RunnerOptions options);

  StopReason run(const Schedule& schedule);

  /// One iteration of a rule that is in no ruleset.
  StopReason run(RuleId rule);

  /// Whether the query has a match; or, if the search is long and meets a limit, which one.
  std::variant<bool, StopReason> holds(const Query& query);

  /// The outputs of every match, one match after another.
  std::vector<Word> matches(const Query& query);

  /// Runs an action once, as an iteration of its own and with no limits, and returns its registers.
  /// If it fails, then as in egglog the terms that it built stay; nothing else does.
  std::vector<Word> run(const Action& action);

  /// Goes back to an earlier copy of the engine.
  void restore(Engine&& earlier);

  Workers& workers() { return workers_; }

 private:
  struct RuleList {
    std::vector<RuleId> rules;
    bool direct = true;
    bool has_naive = false;
    std::size_t book_size = ~std::size_t{0};  // When the list was made.
    std::optional<Epoch> quiet_at;            // No rule has anything new to see at this epoch.
  };

  bool run_part(const Schedule& schedule);
  bool run_step(const Schedule& schedule);
  RuleList& rule_list(RulesetId ruleset);
  void describe(RuleList& list) const;
  bool iterate(RuleList& list, std::string_view name, BackOff* scheduler);
  bool transact(const RuleList& list, BackOff* scheduler, IterationReport& report);
  void fire(RuleId id, bool direct);
  void fire_if_admitted(RuleId id, bool direct, BackOff& scheduler);
  std::optional<Epoch> unseen_since(RuleId id, const RuleProgress& progress);
  void search(RuleId id, Epoch since, Matcher& matcher, MatchSink& sink);
  void note_searched(RuleId id, RuleProgress& progress);
  bool has_match(const Query& query, const Poll& poll);

  template <class Body>
  StopReason run_to_stop(const Body& body);

  Engine& engine_;
  EGraph& graph_;
  RunnerOptions options_;
  Workers workers_;
  Watch watch_;
  Poll poll_;
  HostMatcher host_;
  Matcher& matcher_;
  Applier applier_;

  std::vector<std::unique_ptr<Plan>> plans_;  // By rule.
  std::unordered_map<RulesetId, RuleList> lists_;
  std::deque<BackOff> schedulers_;
  std::vector<std::pair<RuleProgress*, RuleProgress>> searched_;  // In this iteration, to the end.
  std::vector<Word> givens_;
  bool last_pass_saturated_ = false;
};

}  // namespace roe
