#include "egraph/values/pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string_view>

#include "roe/support/error.h"
#include "support/hash.h"

namespace roe {
namespace {

constexpr std::size_t kLeastPoolSlots = 64;

std::uint32_t hash_entry(SortId sort, Key words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return static_cast<std::uint32_t>(hash_bytes(bytes)) + index_of(sort) * 0x9E3779B1U;
}

}  // namespace

// `ForCall` has no effect inside a rule's work, where other threads may be interning. Call numbers
// wrap around, which at worst keeps a value a little longer.
Pool::Keeping::Keeping(Pool& pool, Keep keep)
    : pool_(pool), keeper_before_(pool.keeper_), call_before_(pool.call_) {
  if (keep != Keep::ForCall) {
    pool.keeper_ = keep == Keep::Not ? kNobody : kForEver;
  } else if (pool.keeper_ == kForEver) {
    if (pool.call_ == kNobody) {
      pool.call_ = pool.last_call_ = static_cast<Keeper>(pool.last_call_ % (kForEver - 1) + 1);
    }
    pool.keeper_ = pool.call_;
  }
}

Pool::Keeping::~Keeping() {
  if (pool_.keeper_ != keeper_before_) {
    pool_.keeper_ = keeper_before_;
    pool_.call_ = call_before_;
  }
}

Pool::Pool(const Pool& other) { *this = other; }

Pool& Pool::operator=(const Pool& other) {
  if (this != &other) {
    // Through new buffers, so that a pool which goes back to being small frees its memory.
    segments_ = decltype(segments_)(other.segments_);
    index_bound_ = other.index_bound_;
    listed_ = Buffer(other.listed_);
    slots_ = Buffer(other.slots_);
    next_free_.clear();
    blocks_ = other.blocks_;
    lost_words_ = other.lost_words_;
    size_.store(other.size(), std::memory_order_relaxed);
    words_.store(other.words(), std::memory_order_relaxed);
  }
  return *this;
}

Word Pool::intern(SortId sort, Key words, bool is_container) {
  const std::uint32_t hash = hash_entry(sort, words);
  const std::scoped_lock lock(mutex_);
  if (2 * (listed_.size() + 1) > slots_.size()) {
    grow_slots();
  }
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].word != 0; at = (at + 1) & mask) {
    if (slots_[at].hash == hash) {
      Entry& found = entry(slots_[at].word);
      if (found.sort == sort && std::ranges::equal(found.key(), words)) {
        if (keeper_ != kNobody && found.keeper != kForEver) {
          found.keeper = keeper_;
        }
        return slots_[at].word;
      }
    }
  }
  slots_[at] = {hash, append(sort, words, is_container)};
  return slots_[at].word;
}

Word Pool::append(SortId sort, Key words, bool is_container) {
  std::size_t total = words.size();
  std::uint32_t least = 0;
  const bool holds_values =
      is_container && std::reduce(words.begin(), words.end(), Word{0}, std::bit_or<>()) >= kPooled;
  for (const Word element : holds_values ? words : Key()) {
    if (element >= kPooled) {
      total += weight(element);
      least = std::max(least, element - kPooled + 1);
    }
  }
  const std::uint32_t index = free_index(sort, least);
  if (index == kPooled) {
    throw Error(fmt::format("an e-graph can hold at most {} values", kPooled));
  }
  if (const std::uint32_t segment = locate(index).first; segments_[segment].empty()) {
    segments_[segment] = Buffer<Entry>::zeroed(std::size_t{kFirstSegment} << segment);
  }
  listed_.reserve(listed_.size() + 1);
  const Word word = kPooled | index;
  entry(word) = {blocks_.store(words),
                 to_u32(words.size()),
                 sort,
                 to_u32(std::min<std::size_t>(total, kPooled)),
                 is_container,
                 keeper_};
  listed_.push_back(word);
  index_bound_ = std::max(index_bound_, index + 1);
  size_.store(to_u32(listed_.size()), std::memory_order_relaxed);
  words_.fetch_add(words.size(), std::memory_order_relaxed);
  return word;
}

// Each sort has its own search position. A container's index must be above its elements', so one
// shared position would push new elements ever higher, and the indexes would climb for ever.
std::uint32_t Pool::free_index(SortId sort, std::uint32_t least) {
  if (listed_.size() == index_bound_) {
    return index_bound_;
  }
  next_free_.resize(std::max<std::size_t>(next_free_.size(), index_of(sort) + 1), 0);
  std::uint32_t& index = next_free_[index_of(sort)];
  index = std::max(index, least);
  while (index < index_bound_ && entry(index).words != nullptr) {
    ++index;
  }
  return index;
}

void Pool::sweep(const std::vector<bool>& is_live) noexcept {
  std::size_t kept = 0;
  std::size_t kept_words = 0;
  index_bound_ = 0;
  for (const Word word : listed_) {
    if (is_live[word - kPooled]) {
      listed_[kept++] = word;
      kept_words += entry(word).size;
      index_bound_ = std::max(index_bound_, word - kPooled + 1);
    } else {
      entry(word) = {};
    }
  }
  listed_.resize(kept);
  next_free_.clear();
  size_.store(to_u32(kept), std::memory_order_relaxed);
  words_.store(kept_words, std::memory_order_relaxed);

  slots_.resize(std::min(slots_.size(), std::bit_ceil(std::max(kLeastPoolSlots, 4 * kept))));
  std::ranges::fill(slots_, Slot{});
  for (const Word word : listed_) {
    fill_slot({hash_entry(entry(word).sort, entry(word).key()), word});
  }
}

void Pool::truncate(std::size_t count) noexcept {
  std::uint32_t lowest = index_bound_;
  for (const Word word : listed().subspan(count)) {
    remove_slot(word);
    lost_words_ += entry(word).size + 2;
    words_.fetch_sub(entry(word).size, std::memory_order_relaxed);
    entry(word) = {};
    lowest = std::min(lowest, word - kPooled);
  }
  for (std::uint32_t& next : count < listed_.size() ? std::span(next_free_) : std::span<Word>()) {
    next = std::min(next, lowest);
  }
  listed_.resize(count);
  size_.store(to_u32(count), std::memory_order_relaxed);
  while (index_bound_ > lowest && entry(index_bound_ - 1).words == nullptr) {
    --index_bound_;
  }
}

// Later slots move up, so that no probe ends too early.
void Pool::remove_slot(Word word) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t gap = hash_entry(entry(word).sort, entry(word).key()) & mask;
  while (slots_[gap].word != word) {
    gap = (gap + 1) & mask;
  }
  for (std::size_t at = (gap + 1) & mask; slots_[at].word != 0; at = (at + 1) & mask) {
    if (((at - slots_[at].hash) & mask) >= ((at - gap) & mask)) {
      slots_[gap] = slots_[at];
      gap = at;
    }
  }
  slots_[gap] = {};
}

void Pool::shrink() {
  lost_words_ = 0;
  for (std::size_t segment = locate(index_bound_).first + 1; segment < segments_.size();
       ++segment) {
    segments_[segment] = {};
  }
  listed_.release_spare();
  slots_.release_spare();
  std::vector<WordBlocks::Stored> kept;
  kept.reserve(listed_.size());
  for (const Word word : listed_) {
    kept.push_back({&entry(word).words, entry(word).size});
  }
  blocks_.keep_only(std::move(kept));
}

void Pool::fill_slot(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = slot.hash & mask;
  while (slots_[at].word != 0) {
    at = (at + 1) & mask;
  }
  slots_[at] = slot;
}

void Pool::grow_slots() {
  auto old = Buffer<Slot>::zeroed(std::max(kLeastPoolSlots, 2 * slots_.size()));
  slots_.swap(old);
  for (const Slot& slot : old) {
    if (slot.word != 0) {
      fill_slot(slot);
    }
  }
}

}  // namespace roe
