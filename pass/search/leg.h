#pragma once

// The search folder is how an `Optimizer` spends its effort. The input's own graph grows as one run
// would make it. Between its iterations, and after them, small graphs are started from the best
// terms so far. Neither depends on the other, so the answer is never worse than that of one graph,
// or than that of less effort.
//
//   route     one call: a leg for each guide, and one for the rest
//   leg       the own graph, and when it waits
//   restarts  plants, grows and harvests each small graph
//   descent   decides what those are
//   detour    decides what they are modulo commutativity and associativity
//   account   the work and time spent, and the best terms

#include "pass/search/task.h"

namespace roe::search {

/// Leaves the best terms, the stop reason and the counts in the task's account.
void run_leg(const Task& task);

}  // namespace roe::search
