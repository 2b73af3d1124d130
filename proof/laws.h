#pragma once

#include "proof/program.h"
#include "proof/terms.h"

namespace roe::proof {

/// Whether two calls of one constructor are equal by its commutativity and associativity alone. A
/// law counts if the constructor declares it, or if a rewrite in scope states it.
bool are_equal_by_laws(const Program& program, const Terms& terms, Id left, Id right);

}  // namespace roe::proof
