#pragma once

#include "lang/check/scope.h"

namespace roe {

/// Runs `(primitive name (Sorts...) Sort body)`.
void declare_primitive(Context& context, Form form);

}  // namespace roe
