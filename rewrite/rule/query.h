#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory_resource>
#include <variant>
#include <vector>

#include "rewrite/primitives/primitive.h"
#include "support/source.h"

namespace roe {

using Var = std::uint32_t;

/// The most table atoms and primitive calls in one query. Planning is quadratic in them.
inline constexpr std::size_t kMaxQueryAtoms = 5000;

/// A value that is known before a rule runs: a literal, or whatever a global then holds.
using Given = std::variant<Word, GlobalId>;

/// `Graph` is `EGraph`, const or not.
template <class Graph>
Word value_of(Graph& graph, const Given& given) {
  const Word* literal = std::get_if<Word>(&given);
  return literal != nullptr ? *literal : graph.global(std::get<GlobalId>(given));
}

template <class Graph>
Key values_of(Graph& graph, std::span<const Given> givens, std::vector<Word>& values) {
  values.clear();
  for (const Given& given : givens) {
    values.push_back(value_of(graph, given));
  }
  return values;
}

inline bool names_cleared_global(const EGraph& graph, std::span<const Given> givens) {
  return graph.has_cleared_globals() && std::ranges::any_of(givens, [&](const Given& given) {
           const GlobalId* global = std::get_if<GlobalId>(&given);
           return global != nullptr && graph.is_cleared(*global);
         });
}

/// A conjunction of table atoms and primitive calls. Equalities are expressed by sharing variables.
struct Query {
  struct Atom {
    TableId table;
    std::vector<Var> vars;  ///< The arguments, then the result.
    Span span = {};
  };

  struct Computation {
    Primitive primitive;
    std::vector<Var> vars;  ///< The arguments, then the result.
    Span span;
  };

  std::uint32_t var_count = 0;
  std::vector<Given> givens;  ///< The values of the first variables.
  std::vector<Atom> atoms;
  std::vector<Computation> computations;
  std::vector<Var> outputs;  ///< What a match reports.
  bool sees_subsumed = false;

  /// The items are the atoms and then the computations.
  std::size_t item_count() const { return atoms.size() + computations.size(); }
  const std::vector<Var>& vars_of(std::size_t item) const {
    return item < atoms.size() ? atoms[item].vars : computations[item - atoms.size()].vars;
  }

  /// True if none of its primitives uses tables or is the embedder's.
  bool is_pure() const {
    return std::ranges::all_of(computations, &Primitive::is_pure, &Computation::primitive);
  }

  /// True if two matches may have the same outputs.
  bool has_repeats() const {
    return !is_determined(outputs, [](std::size_t /*item*/) { return true; });
  }

  /// True if the variables `known` determine every variable of the items that `counts` selects.
  bool is_determined(std::span<const Var> known,
                     const std::function<bool(std::size_t item)>& counts) const;
};

/// Builds a query from nested patterns and equalities, folding repeated subpatterns into one.
class QueryBuilder {
 public:
  /// `scratch` holds only what the builder itself needs.
  explicit QueryBuilder(std::pmr::memory_resource* scratch = std::pmr::get_default_resource())
      : parents_(scratch), givens_(scratch) {}

  /// Makes room for a query of about so many calls and variables.
  void reserve(std::size_t nodes);

  Var fresh() { return parents_.emplace_back(to_u32(parents_.size())); }
  Var given(Given value);

  /// Each returns the variable of its result, and throws `Error` if the query grows too large.
  Var atom(TableId table, std::vector<Var> arguments, Span span = {});
  Var compute(Primitive primitive, std::vector<Var> arguments, Span span);

  void equate(Var a, Var b);

  /// For each variable, whether matching gives it a value: a table binds it, or it equals a given
  /// value or one computed from such variables.
  std::pmr::vector<std::uint8_t> grounded();

  /// Every variable must be grounded.
  Query finish(std::vector<Var> outputs) &&;

 private:
  Var leader(Var var) {
    while (parents_[var] != var) {
      var = parents_[var] = parents_[parents_[var]];
    }
    return var;
  }
  Var add_result(std::vector<Var>& arguments);
  void fold_repeated_atoms();

  Query query_;
  std::pmr::vector<Var> parents_;  // A union-find of the variables.
  std::pmr::map<Given, Var> givens_;
};

}  // namespace roe
