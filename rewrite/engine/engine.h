#pragma once

// The engine folder holds the state that `push` saves and `pop` restores: an e-graph, its rules,
// and what those have done so far.

#include <optional>
#include <vector>

#include "egraph/egraph.h"
#include "rewrite/engine/history.h"
#include "rewrite/engine/law_state.h"
#include "rewrite/rule/rule_book.h"

namespace roe {

/// What a rule has already seen.
struct RuleProgress {
  bool has_run = false;
  Epoch epoch = 0;
  std::vector<Word> globals;  ///< The values of the rule's globals when it last ran.
};

/// An e-graph, its rules, and which rows each rule has searched. A copy shares no mutable state.
struct Engine {
  EGraph graph;
  RuleBook rules = {};
  std::vector<RuleProgress> progress = {};  ///< Indexed by rule. The runner adds new entries.
  std::optional<History> history = {};
  LawState laws = {};

  /// Makes explanations possible. Call before the graph has a row or a runner has run.
  void keep_history(History::Blame blame) {
    graph.keep_origins();
    history.emplace(blame);
  }

  /// Call while handling an error that ended a transaction. With a history, the error gets notes.
  [[noreturn]] void rethrow_with_blame(const Error& error) const {
    if (history) {
      history->throw_blamed(*this, error);
    }
    throw;
  }
};

}  // namespace roe
