#include "egraph/values/pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "roe/egraph/error.h"
#include "support/hash.h"

namespace roe {
namespace {

std::uint32_t hash_entry(SortId sort, Key words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(bytes)) +
         index_of(sort) * 0x9E3779B1U;
}

}  // namespace

Pool::Pool(const Pool& other) { *this = other; }

Pool& Pool::operator=(const Pool& other) {
  if (this != &other) {
    // Through new buffers, so that a pool which goes back to being small frees its memory.
    segments_ = decltype(segments_)(other.segments_);
    size_ = other.size_;
    slots_ = Buffer(other.slots_);
    blocks_ = other.blocks_;
    block_room_ = 0;
  }
  return *this;
}

Word Pool::intern(SortId sort, Key words) {
  const std::uint32_t hash = hash_entry(sort, words);
  const std::scoped_lock lock(mutex_);
  traffic_.store(traffic() + words.size() + 1, std::memory_order_relaxed);
  if (2 * (std::size_t{size_} + 1) > slots_.size()) {
    grow_slots();
  }
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].word != 0; at = (at + 1) & mask) {
    if (slots_[at].hash == hash) {
      const Entry& entry = (*this)[slots_[at].word];
      if (entry.sort == sort && std::ranges::equal(entry.key(), words)) {
        return slots_[at].word;
      }
    }
  }
  slots_[at] = {hash, append(sort, words)};
  return slots_[at].word;
}

Word Pool::append(SortId sort, Key words) {
  if (size_ == kPooled) {
    throw Error(fmt::format("an e-graph can intern at most {} values", kPooled));
  }
  const auto [segment, offset] = locate(size_);
  if (offset == 0) {
    segments_[segment] = Buffer<Entry>::zeroed(std::size_t{kFirstSegment} << segment);
  }
  segments_[segment][offset] = {store(words), to_u32(words.size()), sort};
  return kPooled | size_++;
}

const Word* Pool::store(Key words) {
  const std::size_t padded = (words.size() + 1) / 2 * 2;
  if (padded > block_room_ || block_room_ == 0) {
    const std::size_t usual = std::size_t{256} << std::min<std::size_t>(blocks_.size(), 11);
    auto block = std::make_shared<Buffer<Word>>();
    block->resize(std::max(usual, padded));
    blocks_.push_back(std::move(block));
    block_room_ = blocks_.back()->size();
  }
  Word* stored = blocks_.back()->end() - block_room_;
  block_room_ -= padded;
  std::ranges::copy(words, stored);
  return stored;
}

void Pool::grow_slots() {
  auto grown = Buffer<Slot>::zeroed(std::max<std::size_t>(64, 2 * slots_.size()));
  const std::size_t mask = grown.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.word != 0) {
      std::size_t at = slot.hash & mask;
      while (grown[at].word != 0) {
        at = (at + 1) & mask;
      }
      grown[at] = slot;
    }
  }
  slots_.swap(grown);
}

}  // namespace roe
