#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <vector>

#include "egraph/values/word.h"
#include "egraph/values/word_blocks.h"
#include "support/buffer.h"

namespace roe {

/// Interns immutable sequences of words, each tagged with its sort. Interning and reading are safe
/// from several threads at once, so the order of indexes must never reach a result.
///
/// A value keeps its word for as long as it lives, and a container's word is above its elements'.
/// Values are pinned, and so live as long as the pool, unless only a `Collectable` interned them.
class Pool {
 public:
  struct Entry {
    const Word* words;  ///< Aligned to 8 bytes, and valid until `sweep`. Null in a free entry.
    std::uint32_t size;
    SortId sort;
    std::uint32_t weight;  ///< Its words and those of its elements at any depth, up to `kPooled`.
    bool is_container;
    bool is_pinned;

    Key key() const { return {words, size}; }
  };

  /// For work whose values end up only where the graph's collector looks: rules and actions.
  class Collectable {
   public:
    explicit Collectable(Pool& pool) : pool_(pool), before_(std::exchange(pool.pins_, false)) {}
    Collectable(const Collectable&) = delete;
    Collectable& operator=(const Collectable&) = delete;
    ~Collectable() { pool_.pins_ = before_; }

   private:
    Pool& pool_;
    bool before_;
  };

  Pool() = default;
  /// The copy shares the stored words.
  Pool(const Pool& other);
  Pool& operator=(const Pool& other);
  ~Pool() = default;

  /// Returns `kPooled` with the entry's index. A container's words are values themselves.
  Word intern(SortId sort, Key words, bool is_container = false);

  const Entry& operator[](Word word) const {
    const auto [segment, offset] = locate(word & ~kPooled);
    return segments_[segment][offset];
  }

  /// What it costs at most to read a value of any sort. `kNoValue` weighs nothing.
  std::size_t weight(Word word) const {
    return word - kPooled < kPooled ? (*this)[word].weight : 0;
  }

  /// The number of values, their words, and about the memory that they take with the hash table.
  std::uint32_t size() const { return size_.load(std::memory_order_relaxed); }
  std::size_t words() const { return words_.load(std::memory_order_relaxed); }
  std::size_t bytes() const { return sizeof(Word) * words() + 2 * sizeof(Entry) * size(); }

  // The rest is not safe beside `intern`.

  /// The values, oldest first.
  Key listed() const { return listed_; }

  /// Above every index in use.
  std::uint32_t index_bound() const { return index_bound_; }

  /// Takes a word of any sort.
  void pin(Word word);

  /// Frees the values that `is_live` lacks, by index. Their words will be used again.
  void sweep(const std::vector<bool>& is_live) noexcept;

  /// Gives back the memory of the values that have been swept.
  void shrink();

 private:
  static constexpr std::uint32_t kFirstSegment = 64;

  struct Slot {
    std::uint32_t hash;
    Word word;  // 0 where empty.
  };

  // Segments double in size and never move, so readers need no lock.
  static std::pair<std::uint32_t, std::uint32_t> locate(std::uint32_t index) {
    const std::uint32_t shifted = index + kFirstSegment;
    const auto segment = static_cast<std::uint32_t>(std::bit_width(shifted / kFirstSegment)) - 1;
    return {segment, shifted - (kFirstSegment << segment)};
  }
  Entry& entry(Word word) { return const_cast<Entry&>(std::as_const(*this)[word]); }

  Word append(SortId sort, Key words, bool is_container);
  std::uint32_t free_index(SortId sort, std::uint32_t least);
  void fill_slot(Slot slot);
  void grow_slots();

  std::array<Buffer<Entry>, 24> segments_;
  std::uint32_t index_bound_ = 0;
  Buffer<Word> listed_;
  Buffer<Slot> slots_;
  Buffer<std::uint32_t> next_free_;  // By sort, where the search for a free entry goes on.
  WordBlocks blocks_;
  std::atomic<std::uint32_t> size_ = 0;
  std::atomic<std::size_t> words_ = 0;
  bool pins_ = true;
  std::mutex mutex_;
};

}  // namespace roe
