#pragma once

#include <memory>

#include "rewrite/laws/sum_matcher.h"
#include "rewrite/run/agenda.h"
#include "rewrite/run/rule_scheduler.h"

namespace roe {

/// Does for a `Runner` all that commutative and associative constructors need. Each call is made
/// between transactions, with the graph on the host, and may throw `Stop`.
class LawKeeper {
 public:
  explicit LawKeeper(RunContext& run) : run_(run), state_(run.engine.laws) {}

  /// If this is false, no other call is needed.
  bool has_work() const {
    return run_.graph.has_laws() || state_.source != LawSource::Declarations;
  }

  EGraph& graph() { return run_.graph; }

  /// See `LawState::is_abridged`.
  bool is_abridged() const { return state_.is_abridged; }
  void note_lightest() { state_.is_abridged = false; }

  /// Takes the laws that the rules state by now. `starting` are about to run.
  void take_laws(std::span<const RuleId> starting = {});

  /// Makes terms equal that are so by the laws.
  void settle(const Poll& poll);

  /// The same after an action. If `poll` stops it, the rest is left for the next call.
  void follow(const Action& action, Key registers, const Poll& poll);

  /// How much an iteration does for sums that are not the input's. Without a share, it would grow a
  /// graph as much as several iterations do with rules of associativity.
  enum class Share : std::uint8_t { None, Later, Usual, All };

  /// None, if the laws have been taken from rules that are not among these. Mostly later, while the
  /// graph is growing fast without it.
  Share share_of(const RuleList& list);

  /// The parts of an iteration before and after its rules. Each covers only a part at the row
  /// limit.
  Coverage regroup_for(const RuleList& list, RuleScheduler* scheduler, Share share,
                       const Poll& poll);
  Coverage carry(Share share, const Poll& poll);

  /// Adds groupings for a query until `holds` is true or none is left. Returns which it was.
  bool regroup_until(const Query& query, const std::function<bool()>& holds, const Poll& poll);

  /// Runs `change` in a transaction, and settles.
  void change(const std::function<void(const LawWork&, Closure&)>& change, const Poll& poll);

  /// Call when rules have been taken back.
  void forget_patterns() { patterns_.clear(); }

 private:
  template <class Body>
  void transact(const Poll& poll, bool adds_classes, const Body& body);
  void set_law(TableId table, std::optional<Law> law, std::span<const RuleId> rules);
  const SumPattern& pattern_of(RuleId id);
  std::vector<RuleId> rules_to_regroup_for(const RuleList& list, RuleScheduler* scheduler,
                                           Share share);
  Coverage regroup_for(RuleId id, const SumProgress& now, std::size_t rows, std::size_t steps,
                       const std::function<bool()>& is_full);
  std::size_t rows_of(Share share) const;
  std::size_t most_steps() const;

  RunContext& run_;
  LawState& state_;
  WorkMeter meter_;
  SumMatcher matcher_;

  std::vector<std::unique_ptr<SumPattern>> patterns_;  // By rule.
  std::vector<std::pair<TableId, std::optional<Law>>> laws_of_patterns_;
  std::vector<Word> givens_;
};

}  // namespace roe
