#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// Interns immutable sequences of words, each tagged with its sort. Interning and reading are safe
/// from several threads at once, so the order of indexes must never reach a result.
class Pool {
 public:
  struct Entry {
    const Word* words;  ///< Aligned to 8 bytes, and valid as long as the pool.
    std::uint32_t size;
    SortId sort;

    Key key() const { return {words, size}; }
  };

  Pool() = default;
  /// The copy shares the stored words.
  Pool(const Pool& other);
  Pool& operator=(const Pool& other);
  ~Pool() = default;

  /// Returns `kPooled` with the entry's index.
  Word intern(SortId sort, Key words);

  const Entry& operator[](Word word) const {
    const auto [segment, offset] = locate(word & ~kPooled);
    return segments_[segment][offset];
  }

  /// Not safe beside `intern`.
  std::uint32_t size() const { return size_; }

  /// How many words `intern` has been given: a measure of the time and memory spent on values.
  std::uint64_t traffic() const { return traffic_.load(std::memory_order_relaxed); }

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

  Word append(SortId sort, Key words);
  const Word* store(Key words);
  void grow_slots();

  std::array<Buffer<Entry>, 24> segments_;
  std::uint32_t size_ = 0;
  Buffer<Slot> slots_;
  std::vector<std::shared_ptr<Buffer<Word>>> blocks_;
  std::size_t block_room_ = 0;  // Free words at the end of the last block.
  std::atomic<std::uint64_t> traffic_ = 0;
  std::mutex mutex_;
};

}  // namespace roe
