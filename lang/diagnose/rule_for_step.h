#pragma once

#include "lang/check/scope.h"

namespace roe {

/// The rule whose text is most like a step from one term to another.
struct RuleForStep {
  RuleId rule;
  Form subterm;      ///< What its left side should match.
  bool is_exact;     ///< By its text, it makes this very step.
  bool is_reversed;  ///< It goes from the later term to the earlier one.
};

/// It compares forms, and not classes. Nothing if no rule that unites terms has the head of a
/// subterm in which the two differ.
std::optional<RuleForStep> rule_for_step(const Context& context, Form from, Form to);

}  // namespace roe
