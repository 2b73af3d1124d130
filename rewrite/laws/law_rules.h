#pragma once

// The laws folder has rules match modulo commutativity and associativity, without changing them or
// their matcher. Before a rule searches, a `SumMatcher` looks for its left side among the operands
// of sums, and adds the rows of each grouping that fits. It only ever adds what the laws give, so a
// fault in it can lose a match but cannot make a wrong one.

#include <functional>
#include <vector>

#include "rewrite/rule/rule_book.h"

namespace roe {

/// The laws that some rewrites state for one constructor.
struct StatedLaw {
  TableId table;
  Law law;
  std::vector<RuleId> commuting;
  std::vector<RuleId> associating = {};
  /// If it is not empty, the constructor cannot have the laws, for this reason.
  std::string obstacle = {};
};

/// Looks among `rules`, which must be all that can run, at those for which `counts` holds.
/// Constructors that declare laws are left out, and so is associativity without commutativity.
std::vector<StatedLaw> find_stated_laws(const EGraph& graph, const RuleBook& book,
                                        std::span<const RuleId> rules,
                                        const std::function<bool(RuleId)>& counts);

/// As in "`Add` is commutative and associative, by the rules a and b".
std::string describe(const EGraph& graph, const RuleBook& book, const StatedLaw& stated);

/// If rules that could be taken as laws have made a large share of all the matches, a sentence that
/// says so and names the option. Otherwise nothing.
std::string blame_laws(const EGraph& graph, const RuleBook& book,
                       const std::function<std::uint64_t(RuleId)>& matches_of);

/// The rules that are in a ruleset.
std::vector<RuleId> rules_in_rulesets(const RuleBook& book);

/// Whether a rule rewrites a node of the table to one of its operands, where the other is a leaf.
bool states_unit(const Rule& rule, TableId table, const Law& law);

/// For such a rule, whether the class is that leaf.
bool is_unit_of(EGraph& graph, const Rule& rule, Word id);

/// See `Law::keeps_cycles`.
bool needs_cycles(const Rule& rule, TableId table, const Law& law);

}  // namespace roe
