#include "extract/dag_search.h"

#include "extract/bottom_up.h"
#include "extract/local_search.h"

namespace roe::dag {

Answer search_greedily(const Problem& problem, const Selection& start, const Deadline& deadline) {
  const std::uint64_t steps = std::min(60 * problem.size(), 3'000'000 + 12 * problem.size());
  LocalSearch search(problem, start);
  Effort counting(steps, deadline);
  Effort effort(steps, deadline);
  search.descend_from(start, effort);
  search.descend_from(cheapest_dags(problem, counting).selection, effort);
  search.run(0, effort);
  return {search.best(), 0};
}

Answer search_exactly(const Problem& problem, const Selection& start, const Deadline& deadline) {
  LocalSearch search(problem, search_greedily(problem, start, deadline).selection);
  Effort effort(1000 * problem.size(), deadline);
  search.run(0, effort);
  return {search.best(), 0};
}

}  // namespace roe::dag
