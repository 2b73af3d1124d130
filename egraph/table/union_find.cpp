#include "egraph/table/union_find.h"

#include <fmt/core.h>

#include "roe/egraph/error.h"

namespace roe {

Word UnionFind::make_sets(std::size_t count) {
  const std::size_t first = parents_.size();
  if (first + count > kPooled) {
    throw Error(fmt::format("an e-graph can create at most {} classes", kPooled));
  }
  displaced_.resize((first + count + 63) / 64, 0);
  settled_.resize(displaced_.size(), 0);
  parents_.extend(count);
  return to_u32(first);
}

}  // namespace roe
