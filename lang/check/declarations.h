#pragma once

#include <optional>
#include <vector>

#include "lang/check/scope.h"

namespace roe {

struct SortDeclaration {
  Symbol name;
  SortKind kind = SortKind::Class;
  std::vector<Symbol> parts = {};          ///< As in `SortInfo::parameters`.
  std::optional<Symbol> redirection = {};  ///< The table of `:internal-uf`.
};

struct TableDeclaration {
  Symbol name;
  TableKind kind = TableKind::Constructor;
  std::vector<Symbol> parameters = {};
  Symbol result = {};  ///< A relation has none.
  std::uint64_t cost = 1;
  bool extractable = true;
  bool hidden = false;
  bool has_dynamic_cost = false;
  /// An expression of `old` and `new`, or the name of what to call on those two.
  std::variant<std::monostate, Form, Symbol> merge = {};
  /// Set for a `function` with neither merge option. If it gives an e-class, it is a constructor.
  std::optional<Span> older_form = {};
  /// The places of `:commutative` and `:associative`, if it has them.
  std::optional<Span> commutes = {};
  std::optional<Span> associates = {};
};

struct RulesetDeclaration {
  Symbol name;
  std::optional<std::vector<Symbol>> parts = {};  ///< If it combines others.
  bool has_dynamic_cost = false;
};

/// The body calls its arguments `_0`, `_1` and so on.
struct PrimitiveDeclaration {
  Symbol name;
  std::vector<Symbol> parameters;
  Symbol result;
  Form body;
};

/// Each throws `Error` if the declaration does not fit the scope.
void declare(Context& context, const SortDeclaration& sort);
void declare(Context& context, const TableDeclaration& table);
void declare(Context& context, const RulesetDeclaration& ruleset);
void declare(Context& context, const PrimitiveDeclaration& primitive);

/// Declares the constructor of a `(declare name Sort)` form. Its name is not put in scope.
TableId declare_anonymous_constant(Context& context, Symbol name, Symbol sort);

/// Declares the function that `set-cost` writes, for a constructor that has none.
void declare_cost_table(Context& context, TableId constructor, Span place);

/// The constructor with which an embedder wraps what roe does not look into.
void declare_opaque_constructor(Context& context, const std::string& name, SortId sort);

GlobalId declare_global(Context& context, Form name, Value value);

/// A global by which an embedder's rule names a class. It is not counted among the program's.
void declare_class_global(Context& context, const std::string& name, Value value);

}  // namespace roe
