#pragma once

#include "lang/check/scope.h"

namespace roe {

/// True for `sort`, `datatype`, `constructor`, `ruleset` and the like.
bool is_declaration(std::string_view head);

/// Declares what `form` says, or throws `Error`.
void declare(Context& context, Form form);

/// Declares the constructor of a `(declare x Sort)` form. Its name is not put in scope.
TableId declare_anonymous_constant(Context& context, Form form);

/// Declares the function that `set-cost` writes, for a constructor that has none.
void declare_cost_table(Context& context, TableId constructor, Span place);

/// The constructor with which an embedder wraps what roe does not look into.
void declare_opaque_constructor(Context& context, const std::string& name, SortId sort);

GlobalId declare_global(Context& context, Form name, Value value);

/// A global by which an embedder's rule names a class. It is not counted among the program's.
void declare_class_global(Context& context, const std::string& name, Value value);

}  // namespace roe
