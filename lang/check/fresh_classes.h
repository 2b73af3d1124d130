#pragma once

// `unstable-fresh!` is a call of a constructor that is generated for its rule. The arguments are
// the variables of the rule's query, and then a number that tells its calls apart.

#include <vector>

#include "lang/check/scope.h"

namespace roe {

struct FreshOptions {
  SortId sort;
  std::uint64_t cost;
  bool extractable;
};

/// Reads `(unstable-fresh! Sort [:cost n] [:unextractable])`.
FreshOptions read_fresh(const Context& context, Form call);

TableId declare_fresh_table(Context& context, std::vector<SortId> variables,
                            const FreshOptions& options);

}  // namespace roe
