#pragma once

#include <set>
#include <vector>

#include "egraph/laws/closure.h"
#include "rewrite/laws/sum_matcher.h"
#include "rewrite/rule/rule_book.h"

namespace roe {

/// Where laws come from, beside declarations.
enum class LawSource : std::uint8_t {
  Declarations,
  RulesAsRun,   ///< From a rewrite that states one, once its ruleset has begun to run.
  RulesAsRead,  ///< The same, but a rewrite that names no ruleset counts at once.
};

/// What the rules have to do with the laws, and how far each has come.
struct LawProgress {
  LawSource source = LawSource::Declarations;
  /// Rules of associativity still run, for costs that depend on the grouping.
  bool regroups_by_rules_too = false;

  std::size_t rules_version = ~std::size_t{0};  ///< Of the rules that the lists below are for.
  std::vector<bool> is_taken = {};              ///< By rule: a law has taken its place.
  std::vector<RuleId> untaken = {};             ///< They may state laws, but have yet to run.
  std::vector<std::pair<TableId, RuleId>> units = {};  ///< See `states_unit`.
  std::set<RuleId> started = {};
  std::set<RuleId> waiting = {};  ///< They have run without the rules that state the laws.

  std::vector<SumProgress> searched = {};  ///< By rule.
  std::size_t carried = 0;                 ///< Of the closure's changes.
  std::vector<Word> due = {};              ///< Classes into which equations have yet to be carried.
  bool is_abridged = false;                ///< Some sum may lack a cheaper form that is known.
  std::size_t rows_before = 0;             ///< When the last iteration began.
  unsigned waits = 0;                      ///< Iterations in a row that have put their share off.

  bool has_taken(RuleId id) const {
    return index_of(id) < is_taken.size() && is_taken[index_of(id)];
  }
};

/// An engine's laws at work; see `LawKeeper`.
class LawState : public LawProgress {
 public:
  Closure closure;

  void forget_sums();

  /// Forgets the rules' progress too, and from now on takes laws from there.
  void restart(LawSource from);

  /// If `open_scope` throws, it has opened none.
  void open_scope();
  void close_scope(Workers& workers);

  /// Makes the newest scope go back to this state in place of the one that it was opened in.
  void set_scope_start(LawState earlier);

 private:
  struct Scope {
    LawProgress progress;
    std::optional<Closure> forgotten = {};  // The one with the scope's mark, if that is gone.
  };

  std::vector<Scope> scopes_;
};

}  // namespace roe
