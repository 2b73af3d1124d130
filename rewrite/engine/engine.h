#pragma once

// The engine folder holds the state that `pop` takes back to its `push`: an e-graph, its rules, and
// what those have done so far.

#include <map>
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
  std::vector<Word> globals;     ///< The values of the rule's globals when it last ran.
  bool may_have_matched = true;  ///< If false, the rows up to `epoch` hold no match.
  /// Its last iteration added far more rows than survived; see `KnownMatches`.
  bool made_duplicates = false;
};

/// An e-graph, its rules, and which rows each rule has searched. A copy shares no mutable state.
struct Engine {
  EGraph graph;
  RuleBook rules = {};
  std::vector<RuleProgress> progress = {};  ///< Indexed by rule. The runner adds new entries.
  std::optional<History> history = {};
  LawState laws = {};

  /// What an open scope keeps beside the graph's own record of it.
  struct Scope {
    std::map<RuleId, RuleProgress> progress;  ///< As it was, for the rules that have run since.
    std::size_t rules_with_progress;
    std::optional<History::Mark> history;
  };
  std::vector<Scope> scopes = {};

  void open_scope(Workers& workers);

  /// The scope's rules are left for the caller to take back.
  void close_scope(Workers& workers);

  /// Call before a rule's progress changes.
  void keep_progress(RuleId id) {
    if (!scopes.empty() && index_of(id) < scopes.back().rules_with_progress) {
      scopes.back().progress.try_emplace(id, progress[index_of(id)]);
    }
  }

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
