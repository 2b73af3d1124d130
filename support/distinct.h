#pragma once

#include <algorithm>
#include <functional>

namespace roe {

/// Sorts a vector or a `Buffer`, and drops its repeats.
template <class Items, class Projection = std::identity>
void keep_distinct(Items& items, Projection projection = {}) {
  std::ranges::sort(items, {}, projection);
  items.resize(static_cast<std::size_t>(std::ranges::unique(items).begin() - items.begin()));
}

}  // namespace roe
