#pragma once

// What the values of `(unstable-fn "name" ...)` call.

#include <memory>
#include <string>
#include <vector>

#include "lang/check/scope.h"

namespace roe {

/// Each way in which the named table or primitive fits the function sort, with `bound` of its
/// arguments given beforehand.
std::vector<std::shared_ptr<FunctionTarget>> function_targets(const Context& context,
                                                              const std::string& name, SortId sort,
                                                              std::size_t bound);

/// The first word of the target's values. Equal targets get the same one.
Word intern_target(Context& context, SortId sort, const std::shared_ptr<FunctionTarget>& target);

/// The same for a target that is known by its name and sorts. Throws `Error` if there is none.
Word find_callee(Context& context, SortId sort, const Callee& wanted);

}  // namespace roe
