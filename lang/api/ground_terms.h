#pragma once

#include <unordered_map>
#include <vector>

#include "lang/api/handles.h"
#include "lang/check/rule_compiler.h"

namespace roe {

/// Hands public terms to the checker that rule text goes through, a shared subterm once, and
/// compiles them to one action. The terms must outlive it.
class GroundTerms {
 public:
  /// Without `may_declare` it changes nothing in the scope, as a lookup or a callback must not.
  GroundTerms(Context& context, const Handles& handles, bool may_declare);

  /// Both throw `Error` if the term is ill sorted. A row is a call of which only the arguments are
  /// evaluated, for `action`.
  NodeId add(const Term& term, SortId expected = kAnySort);
  NodeId add_row(const Term& call, std::string_view action);

  /// For the statements of the action.
  RuleCompiler& compiler() { return compiler_; }

  /// After `compiler().finish_action()`: the sort of a node, and the word in its register.
  Value value_of(NodeId node, Key registers) const {
    return {compiler_.sort_of(node), registers[compiler_.register_of(node)]};
  }

  /// Finishes the action, and gives its registers as they would be among the committed rows. A term
  /// that is not there is `kNoValue`. If a root is given, its sums are found in any grouping.
  std::vector<Word> look_up(std::optional<NodeId> root = {});

 private:
  NodeId add_call(const Term& call, std::span<const NodeId> arguments);

  Context& context_;
  const Handles& handles_;
  Pool::Keeping literals_;
  RuleCompiler compiler_;
  std::vector<std::pair<const Term*, std::size_t>> open_;  // With where their arguments start.
  std::vector<NodeId> done_;
  std::unordered_map<const detail::TermNode*, NodeId> shared_;
};

/// The value of a literal or a class. Throws `Error` for a variable, or for a sort but `expected`.
Value leaf_value(Values& values, const Handles& handles, const Term& leaf, SortId expected);

}  // namespace roe
