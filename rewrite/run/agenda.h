#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "rewrite/run/rule_waker.h"
#include "rewrite/run/run_context.h"
#include "rewrite/run/schedule.h"
#include "rewrite/small/small_query.h"

namespace roe {

/// The rules of one iteration, with their combined properties and statistics.
struct RuleList {
  std::vector<RuleId> rules;
  std::optional<RulesetId> ruleset;
  bool direct = true;  ///< See `Applier::begin`.
  bool has_naive = false;
  bool can_retract = false;
  WorkForecast work;
  RuleWaker waker;
  std::size_t book_version = ~std::size_t{0};  ///< `RuleBook::version` when the list was made.
  std::optional<Epoch> quiet_at;               ///< No rule has anything new to see at this epoch.
};

/// Knows which rules a ruleset has, which rows each has yet to search, and with what plan.
class Agenda {
 public:
  explicit Agenda(RunContext& run) : run_(run) {}

  /// Call before a run, since rules may have been added.
  void update();

  RuleList& list_of(RulesetId ruleset);
  RuleList list_of(std::vector<RuleId> rules) const;

  /// Whether the rule's query suits a `SmallQuery`.
  bool is_small(RuleId id) const { return compiled_[index_of(id)].is_small; }

  /// A rule is compiled to each of these when a search first needs it.
  Plan& plan(RuleId id);
  const SmallQuery& small_query(RuleId id);

  /// The epoch after which rows are new to the rule, or nothing if it can have no new match.
  std::optional<Epoch> unseen_since(RuleId id, const RuleProgress& progress);

  /// The epoch at which the condition last had no match, or 0. It lasts from one command to the
  /// next. Call `set_failed_at` after the search that follows.
  Epoch failed_at(const Schedule::Until& until);
  void set_failed_at(const Schedule::Until& until, Epoch epoch);

  /// A rule's progress is noted when its search ends, and takes effect when the iteration commits.
  void begin_iteration();
  void note_searched(RuleId id, RuleProgress& progress, bool may_have_matched = true);
  void commit_progress(bool made_duplicates);

  /// Call one of these when the graph goes back: `forget_epochs` for an earlier epoch, `rewind` for
  /// an earlier graph with the same rules, and `leave_scope` before a scope that began with `rules`
  /// is closed.
  void forget_epochs();
  void rewind();
  void leave_scope(const RuleBook::Mark& rules);

 private:
  struct Compiled {
    bool is_small = false;
    std::unique_ptr<SmallQuery> small = {};
    std::unique_ptr<Plan> plan = {};
  };

  // A search whose progress has yet to take effect.
  struct Searched {
    RuleId rule;
    RuleProgress* progress;
    bool may_have_matched;
  };

  struct Failure {
    std::vector<Given> givens;
    std::vector<Word> values;
    Epoch epoch = 0;
  };

  void extend(RuleList& list, std::vector<RuleId> rules) const;
  const Query& query_of(RuleId id);
  template <class State>
  std::optional<Epoch> unseen_since(State& graph, RuleId id, const RuleProgress& progress);

  RunContext& run_;
  std::vector<Compiled> compiled_;        // By rule.
  std::map<RuleId, Query> full_queries_;  // With a history: every variable is an output.
  std::unordered_map<RulesetId, RuleList> lists_;
  std::unordered_map<std::string, Failure> failures_;  // By the text of an `:until`.

  // Of the iteration.
  GraphState* state_ = nullptr;
  Epoch epoch_ = 0;
  Buffer<Searched> searched_;
  Buffer<Word> searched_globals_;  // The values that those searches saw, one after another.
};

}  // namespace roe
