#pragma once

#include <functional>
#include <memory>

#include "rewrite/match/matcher.h"
#include "support/reference.h"

namespace roe::test {

/// With these, a search of a few rows pauses, splits and caches wherever it can.
inline constexpr MatchThresholds kEagerThresholds{.block_rows = 3,
                                                  .held_matches = 5,
                                                  .fuel = 8,
                                                  .solo_work = 1,
                                                  .cached_forecast = 0,
                                                  .cached_growth = 0};

/// In the order in which the matcher delivers them.
MatchList run_search(Matcher& matcher, EGraph& graph, const Query& query, Epoch since = 0,
                     const Poll& poll = {});

MatchSet as_set(const MatchList& matches);

/// On seeded random graphs and queries, checks a fresh matcher for each against the reference.
void expect_agreement_with_reference(int cases,
                                     const std::function<std::unique_ptr<Matcher>()>& make);

}  // namespace roe::test
