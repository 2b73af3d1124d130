#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// Picks the rules of a list that may have new matches, from the tables that recent commits changed
/// and the values of the globals.
class RuleWaker {
 public:
  /// Puts a rule at the end of the list.
  void add(RuleId id, const RuleBook::Entry& entry, bool is_naive);

  /// The rules, in order, that are new or read a table or global which has changed since the start
  /// of the last iteration that called `settle`. `scopes` are open. Valid until the next call.
  std::span<const RuleId> wake(EGraph& graph, std::size_t scopes);

  /// Call when all the rules from the last `wake` have searched, and that has been committed.
  void settle();

  /// Call when the graph or the rules' progress goes back: `forget_scopes` if that is to the start
  /// of a scope, outside which `kept` are open.
  void forget() { settled_.clear(); }
  void forget_scopes(std::size_t kept);

 private:
  template <class Id>
  struct Readers {
    Id id;
    std::vector<std::uint32_t> positions = {};  // In `rules_`.
    Word last_value = kNoValue;                 // Used only for a global.
  };

  // When an iteration began, and how many rules and open scopes there were.
  struct Moment {
    Epoch epoch = 0;
    std::size_t rules = 0;
    std::size_t scopes = 0;
  };

  std::vector<RuleId> rules_;
  std::vector<Readers<TableId>> tables_;
  std::vector<Readers<GlobalId>> globals_;
  std::unordered_map<TableId, std::size_t> table_places_;
  std::unordered_map<GlobalId, std::size_t> global_places_;
  std::vector<std::uint32_t> naive_;
  std::vector<Moment> settled_;  // The last in each scope that has one, outermost first.
  Moment woken_;
  bool has_seen_globals_ = false;        // The last values are those of the last settled moment.
  std::vector<std::uint64_t> is_awake_;  // A bit for each position.
  std::vector<RuleId> awake_;
};

}  // namespace roe
