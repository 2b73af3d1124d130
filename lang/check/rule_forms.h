#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lang/check/scope.h"

namespace roe {

/// The rules that a `rule`, `rewrite` or `birewrite` form declares, and the ruleset that it names.
struct DeclaredRules {
  std::vector<Rule> rules;
  std::optional<Form> ruleset;
};
DeclaredRules compile_rules(Context& context, Form form);

/// The facts of `list` from `first` on, as `check` and `:until` match them.
Query compile_check(Context& context, Form list, std::size_t first);

/// The same for the facts before `end`, as a rule whose outputs are the values of `patterns`.
Rule compile_check(Context& context, Form list, std::size_t first, std::size_t end,
                   std::span<const Form> patterns = {});

/// The one rule of a `for` form.
Rule compile_for(Context& context, Form form);

}  // namespace roe
