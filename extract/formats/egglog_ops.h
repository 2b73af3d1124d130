#pragma once

#include <string>

#include "egraph/values/values.h"

namespace roe {

/// The op of a base value's or a container's node, as egglog writes it in e-graph JSON. Clients
/// parse these, so they follow Rust's debug formats and not the rule language.
std::string egglog_op(const Values& values, SortId sort, Word word);

}  // namespace roe
