#pragma once

// Takes a shipped rule file apart, so that both sides of each rewrite can be evaluated.

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "roe/lang/graph.h"

namespace roe::test {

/// One direction of a rewrite.
struct Rewrite {
  std::string text;
  Term left;
  Term right;
  std::vector<Term> when;
};

struct RuleFile {
  /// `extra` is read as if it ended the file.
  explicit RuleFile(std::string_view name, const std::string& extra = "");

  /// The sides of the rewrite at each match within `instances` for which its conditions hold.
  std::vector<std::pair<Term, Term>> sides(const Rewrite& rewrite,
                                           const std::vector<Term>& instances) const;

  Rules without_rewrites;
  std::vector<Rewrite> rewrites;
};

/// The value of `term`, where `node(call, values)` gives a call's from those of the calls among
/// its arguments.
template <class T, class Node>
T fold(const Term& term, const Node& node) {
  std::unordered_map<Term, T> values;
  for (const Term& call : subterms(term)) {
    std::vector<T> operands;
    for (const Term& argument : call.args()) {
      if (argument.kind() == Term::Kind::Call) {
        operands.push_back(values.at(argument));
      }
    }
    values.emplace(call, node(call, operands));
  }
  return values.at(term);
}

/// Each use of a variable in a pattern, as argument `index` of `parent`.
struct VariableUse {
  Term variable;
  Term parent;
  std::size_t index;
};
std::vector<VariableUse> variable_uses(const Term& pattern);

Term substitute(const Term& pattern, const std::function<Term(const Term& variable)>& value_of);

/// `count` instances of a pattern, in which each variable is what `make` gives for its sort.
std::vector<Term> random_instances(const Term& pattern, int count,
                                   const std::function<Term(const Term&, const Sort&)>& make);

/// The text of each rewrite that matches none of its `instances`, or whose sides do not `agree`.
std::vector<std::string> faulty_rewrites(
    const RuleFile& file, const std::function<std::vector<Term>(const Term& left)>& instances,
    const std::function<bool(const Term& left, const Term& right)>& agree);

}  // namespace roe::test
