#pragma once

// The steps of a plan that a device cannot take, for one partial match on the host.

#include <vector>

#include "rewrite/match/plan.h"

namespace roe {

/// Binds a step's variables from `words`, and says whether its checks hold.
inline bool bind_fields(const Step& step, const Word* words, Word* bindings) {
  for (const auto& [position, var] : step.binds) {
    bindings[var] = words[position] & kValueMask;
  }
  for (const auto& [position, var] : step.checks) {
    if (bindings[var] != (words[position] & kValueMask)) {
      return false;
    }
  }
  return true;
}

/// Gathers the values of a step's key variables into `scratch`.
inline Key gather_key(const Step& step, const Word* bindings, std::vector<Word>& scratch) {
  if (scratch.size() < step.key_vars.size()) {
    scratch.resize(step.key_vars.size());
  }
  for (std::size_t i = 0; i < step.key_vars.size(); ++i) {
    scratch[i] = bindings[step.key_vars[i]];
  }
  return {scratch.data(), step.key_vars.size()};
}

/// Takes a `Compute` or `Unpack` step for one partial match, and says whether the match survives.
inline bool run_computation(EGraph& graph, WorkMeter& meter, const Query& query, const Step& step,
                            Word* bindings, std::vector<Word>& scratch) {
  const Query::Computation& computation = query.computations[step.item];
  if (step.kind == Step::Kind::Unpack) {
    const Key parts = graph.values().words(bindings[step.key_vars[0]]);
    return parts.size() + 1 == computation.vars.size() && bind_fields(step, parts.data(), bindings);
  }
  const Word result = located(computation.span, [&] {
    return evaluate(
        {graph, meter, computation.primitive, gather_key(step, bindings, scratch), true});
  });
  return result != kNoValue && bind_fields(step, &result, bindings);
}

}  // namespace roe
