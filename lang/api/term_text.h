#pragma once

// Terms as text in the rule language.

#include <functional>
#include <string>
#include <string_view>

#include "roe/lang/term.h"

namespace roe {

/// For messages: a leaf or the head of a call, in backquotes.
std::string brief(const Term& term);

/// The term in full, with each variable and class written as `spell` says.
std::string text_with(const Term& term, const std::function<std::string(const Term&)>& spell);

/// Throws `Error` unless the language reads `name` as one name, so that it can be put into text.
void check_name(std::string_view name);

}  // namespace roe
