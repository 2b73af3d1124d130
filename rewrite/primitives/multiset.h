#pragma once

#include <cstdint>
#include <vector>

#include "rewrite/primitives/primitive.h"

namespace roe {

struct MultiSetEntry {
  Word element;
  std::int64_t count;
};

/// A multiset's distinct elements, in order.
std::vector<MultiSetEntry> multiset_entries(const Values& values, Word multiset);

/// The call's result from entries in any order. Repeats add up.
Word multiset_of(const Call& call, const std::vector<MultiSetEntry>& entries);

/// Appends the entries of `inner`, each count multiplied by `times`.
void append_scaled(const Values& values, Word inner, std::int64_t times,
                   std::vector<MultiSetEntry>& entries);

}  // namespace roe
