#pragma once

#include <optional>

#include "lang/check/scope.h"

namespace roe {

/// Compiles a term of calls, literals and globals in one pass from its form, and appends it to
/// `action`. Returns its sort, and its register in place of a word.
///
/// Returns nothing if the term is wrong, or a primitive writes or its overload takes inference. The
/// caller then gives it to a `RuleCompiler`, which also words the errors.
std::optional<Value> compile_ground_term(Context& context, Form term, std::optional<SortId> sort,
                                         Action& action);

/// The value of a form that is no name, and has no items.
Value literal_value(Values& values, Form literal);

}  // namespace roe
