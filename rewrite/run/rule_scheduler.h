#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>

#include "rewrite/engine/engine.h"
#include "rewrite/match/matcher.h"

namespace roe {

/// Stands between searching and applying: each rule's matches wait until they are admitted.
class RuleScheduler {
 public:
  struct RuleState {
    RuleProgress progress;
    MatchList waiting;
    bool held_back = false;      ///< In the step before; it then does not search.
    bool missed_search = false;  ///< In this step, though there was something new.
  };

  virtual ~RuleScheduler() = default;

  RuleState& state(RuleId rule) { return states_[rule]; }
  const std::unordered_map<RuleId, RuleState>& states() const { return states_; }

  /// Counts a step of the rule, and says how many of its waiting matches are applied in it.
  virtual std::size_t admit(const EGraph& graph, RuleId rule, RuleState& state) = 0;

  /// After a step of `rules` that changed nothing: whether a loop should go on all the same.
  virtual bool goes_on(const EGraph& graph, std::span<const RuleId> rules) = 0;

  /// True if `admit` reads `EGraph::nodes`.
  virtual bool counts_nodes() const { return false; }

  /// For after a step that was undone or cut short, which may have lost matches that waited. Each
  /// rule then searches the whole graph again.
  void forget_matches() { states_.clear(); }

  bool has_backlog() const {
    return std::ranges::any_of(states_,
                               [](auto& entry) { return entry.second.waiting.count != 0; });
  }

  /// Adds the words that it keeps from one iteration to the next.
  void list_words(std::vector<Key>& held) const {
    for (const auto& entry : states_) {
      held.insert(held.end(), {entry.second.waiting.words, entry.second.progress.globals});
    }
  }

 protected:
  /// Whether one of the rules has yet to search the graph as it is at `epoch`.
  bool is_behind(std::span<const RuleId> rules, Epoch epoch) {
    return std::ranges::any_of(rules, [&](RuleId rule) {
      return state(rule).missed_search && state(rule).progress.epoch != epoch;
    });
  }

 private:
  std::unordered_map<RuleId, RuleState> states_;
};

}  // namespace roe
