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

/// Interns immutable sequences of words, each tagged with its sort. Several threads may intern and
/// read at once, so a value's index can vary from run to run and must never affect a result.
///
/// A value keeps its word while it lives, and a container's word is above its elements'. The pool
/// keeps a value for as long as the `Keeping` in force at its interning says, and by default for
/// ever. After that the value lives only if the graph holds it.
class Pool {
 public:
  /// Who keeps a value: `kNobody`, `kForEver`, or the number of a `Keep::ForCall` scope.
  using Keeper = std::uint16_t;
  static constexpr Keeper kNobody = 0;
  static constexpr Keeper kForEver = 0xFFFF;

  struct Entry {
    const Word* words;  ///< Aligned to 8 bytes, and valid until `sweep`. Null in a free entry.
    std::uint32_t size;
    SortId sort;
    std::uint32_t weight;  ///< Its words and those of its elements at any depth, up to `kPooled`.
    bool is_container;
    Keeper keeper;

    Key key() const { return {words, size}; }
  };

  enum class Keep : std::uint8_t {
    Not,      ///< For work whose values end up only where the graph's collector looks.
    ForCall,  ///< Until the outermost such `Keeping` ends: the literals of a command or a query.
    ForEver,  ///< The literals of a declaration.
  };

  /// Says how long the values that are interned during its life are kept.
  class Keeping {
   public:
    Keeping(Pool& pool, Keep keep);
    Keeping(const Keeping&) = delete;
    Keeping& operator=(const Keeping&) = delete;
    ~Keeping();

   private:
    Pool& pool_;
    Keeper keeper_before_;
    Keeper call_before_;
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

  /// An upper bound on the cost of reading a value of any sort. It is 0 for `kNoValue`.
  std::size_t weight(Word word) const {
    return word - kPooled < kPooled ? (*this)[word].weight : 0;
  }

  /// The number of values, their words, and about the memory that they take with the hash table.
  std::uint32_t size() const { return size_.load(std::memory_order_relaxed); }
  std::size_t words() const { return words_.load(std::memory_order_relaxed); }
  std::size_t bytes() const {
    return sizeof(Word) * (words() + lost_words_) + 2 * sizeof(Entry) * size();
  }

  // The rest is not safe beside `intern`.

  /// The values, oldest first.
  Key listed() const { return listed_; }

  /// Above every index in use.
  std::uint32_t index_bound() const { return index_bound_; }

  bool keeps(Word word) const {
    const Keeper keeper = (*this)[word].keeper;
    return keeper == kForEver || (keeper == call_ && keeper != kNobody);
  }

  /// Frees each value whose index is false in `is_live`. The freed words will be reused.
  void sweep(const std::vector<bool>& is_live) noexcept;

  /// Frees all but the `count` oldest values, in time that depends only on those that go.
  void truncate(std::size_t count) noexcept;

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
  void remove_slot(Word word);
  void grow_slots();

  std::array<Buffer<Entry>, 24> segments_;
  std::uint32_t index_bound_ = 0;
  Buffer<Word> listed_;
  Buffer<Slot> slots_;
  Buffer<std::uint32_t> next_free_;  // By sort, where the search for a free entry goes on.
  WordBlocks blocks_;
  std::atomic<std::uint32_t> size_ = 0;
  std::atomic<std::size_t> words_ = 0;
  std::size_t lost_words_ = 0;  // Of truncated values. They stay in their blocks until `shrink`.
  Keeper keeper_ = kForEver;    // The keeper of the values that are interned now.
  Keeper call_ = kNobody;       // The `Keep::ForCall` scope that is open, if any.
  Keeper last_call_ = kNobody;
  std::mutex mutex_;
};

}  // namespace roe
