#pragma once

#include <functional>
#include <memory>

#include "rewrite/match/matcher.h"
#include "support/reference.h"

namespace roe::test {

/// In the order in which the matcher delivers them.
MatchList run_search(Matcher& matcher, EGraph& graph, const Query& query, Epoch since = 0,
                     const Poll& poll = {});

MatchSet as_set(const MatchList& matches);

/// On seeded random graphs and queries, checks a fresh matcher for each against the reference.
void expect_agreement_with_reference(int cases,
                                     const std::function<std::unique_ptr<Matcher>()>& make);

}  // namespace roe::test
