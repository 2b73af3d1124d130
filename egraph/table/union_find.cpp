#include "egraph/table/union_find.h"

#include <fmt/core.h>

#include <atomic>

#include "roe/support/error.h"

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

void UnionFind::truncate(std::size_t size) {
  parents_.resize(size);
  parents_.release_spare();
  own_parents_ = std::min(own_parents_, size);
  paged_parents_ = std::min(paged_parents_, size);
  for (Buffer<std::uint64_t>* bits : {&displaced_, &settled_}) {
    bits->resize((size + 63) / 64);
    if (size % 64 != 0) {
      (*bits)[size / 64] &= (std::uint64_t{1} << (size % 64)) - 1;
    }
  }
}

void UnionFind::prepare_to_share(Workers& workers) {
  if (size() > paged_parents_) {
    paged_parents_ = parents_.take_pages(paged_parents_, size(), workers);
  }
  for (Word id = to_u32(std::exchange(own_parents_, size())); id < size(); ++id) {
    if (!is_displaced(id)) {
      parents_[id] = id;
    }
  }
}

// Halves the path. Races are harmless, since each thread stores an ancestor. It may stop early, at
// an id that has just been given a parent but is not yet marked as displaced.
Word UnionFind::find_shared(Word id) {
  const auto parent_of = [this](Word child) {
    const std::uint64_t bits =
        std::atomic_ref(displaced_[child / 64]).load(std::memory_order_acquire);
    return ((bits >> (child % 64)) & 1) != 0
               ? std::atomic_ref(parents_[child]).load(std::memory_order_relaxed)
               : child;
  };
  for (Word parent = parent_of(id); parent != id; parent = parent_of(id)) {
    const Word above = parent_of(parent);
    if (above == parent) {
      return parent;
    }
    std::atomic_ref(parents_[id]).store(above, std::memory_order_relaxed);
    id = above;
  }
  return id;
}

// Most pairs are in one class already. The rest are listed first, so their cache misses overlap.
std::size_t UnionFind::unite_shared(Column a, Column b, std::size_t count, Word* losers) {
  Word* const apart = losers;
  std::size_t words = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (a[i] != b[i]) {
      const Word x = apart[words] = find_shared(a[i]);
      const Word y = apart[words + 1] = find_shared(b[i]);
      if (x != y) {
        __builtin_prefetch(&parents_[std::max(x, y)], 1);
        words += 2;
      }
    }
  }
  std::size_t lost = 0;
  for (std::size_t i = 0; i < words; i += 2) {
    for (Word x = find_shared(apart[i]), y = find_shared(apart[i + 1]); x != y;) {
      const Word loser = std::max(x, y);
      x = std::min(x, y);
      y = loser;
      if (std::atomic_ref(parents_[loser])
              .compare_exchange_strong(y, x, std::memory_order_relaxed)) {
        std::atomic_ref(displaced_[loser / 64])
            .fetch_or(std::uint64_t{1} << (loser % 64), std::memory_order_release);
        losers[lost++] = loser;
        break;
      }
      y = find_shared(y);
    }
  }
  return lost;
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
