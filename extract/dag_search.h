#pragma once

#include "extract/dag_problem.h"
#include "extract/effort.h"

namespace roe::dag {

/// A valid selection, and a cost that none is below.
struct Answer {
  Selection selection;
  double lower_bound = 0;
};

/// Improves on `start` for an amount of work that depends only on the problem.
Answer search_greedily(const Problem& problem, const Selection& start, const Deadline& deadline);

/// Goes on until the bound meets the cost or the deadline passes.
Answer search_exactly(const Problem& problem, const Selection& start, const Deadline& deadline);

}  // namespace roe::dag
