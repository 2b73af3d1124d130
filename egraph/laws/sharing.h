#pragma once

#include "egraph/laws/closure.h"

namespace roe {

/// Groups some sums of one family so that they have as many nodes in common as a greedy choice
/// finds. Lists the rows of that grouping in `rows`.
void share_parts(const LawWork& work, Closure& closure, FamilyId family,
                 std::span<const SumId> sums, InputRows& rows);

}  // namespace roe
