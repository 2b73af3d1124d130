#include "egraph/table/union_find.h"

#include <fmt/core.h>

#include <atomic>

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

std::size_t UnionFind::adopt(std::span<const Word> leaders, Workers& workers) {
  make_sets(leaders.size() - size());
  std::atomic<std::size_t> displaced = 0;
  static_assert(grain::kRows % 64 == 0, "each task has its own words of bits");
  workers.for_pieces(size(), grain::kRows, [&](std::size_t begin, std::size_t end) {
    std::size_t count = 0;
    for (Word id = to_u32(begin); id < end; ++id) {
      if (leaders[id] != id) {
        parents_[id] = leaders[id];
        displaced_[id / 64] |= std::uint64_t{1} << (id % 64);
        settle(id);
        ++count;
      }
    }
    displaced += count;
  });
  return displaced;
}

}  // namespace roe
