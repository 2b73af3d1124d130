// Table::find_or_append, where saturation spends most of its time.
//
// Keys go in blocks, with their slots and then their rows prefetched. A key that finds no row
// claims a slot with its position in the batch, and among equal keys the earliest wins. The winners
// are then numbered in order and become rows. Adding the keys one by one would give the same
// result, so a batch can be split among any number of threads. A single thread needs no claims: it
// numbers each row as it goes.

#include <array>
#include <atomic>
#include <bit>

#include "egraph/table/slot_window.h"
#include "egraph/table/table.h"

namespace roe {

// An item of a batch that found no row.
struct SlotClaim {
  std::uint32_t item;
  std::uint32_t slot;
  // The item with the same key that had claimed the slot, if any. The earlier item now holds it.
  std::uint32_t rival;
};

namespace {

constexpr std::uint32_t kAnyArity = ~0U;
constexpr std::size_t kBlockItems = 128;
constexpr std::size_t kClaimsAhead = 16;

constexpr std::uint32_t kNoItem = ~0U;

// A block of keys on its way through one table. Each thread has its own, on its stack, where the
// compiler can see that writing rows and slots does not change it.
template <std::uint32_t kArity>
class Block {
 public:
  Block(std::span<const Column> keys, Word* words, std::uint32_t* slots, std::uint32_t mask,
        RowId size)
      : columns_(keys), words_(words), slots_(slots), mask_(mask), size_(size) {}

  // Hashes the items, and prefetches their slots and then their rows.
  template <bool kIsShared>
  void load(std::size_t begin, std::size_t end) {
    begin_ = begin;
    for (std::size_t k = 0; k < end - begin; ++k) {
      fetch_slot(k);
    }
    for (std::size_t k = 0; mask_ >= kCachedSlots && k < end - begin; ++k) {
      fetch_row<kIsShared>(k);
    }
  }

  // Returns the result of item `k`'s row, which it appends with `result` if there is none.
  Word find_or_append(std::size_t k, Word result) {
    std::uint32_t at = starts_[k];
    for (std::uint32_t seen = slots_[at]; seen != 0; at = (at + 1) & mask_, seen = slots_[at]) {
      const std::uint32_t number = seen ^ tags_[k];
      if (number <= mask_ && is_row_of(k, row(number - 1))) {
        const Word stored = row(number - 1)[arity()];
        if (stored < kDead) {
          return stored & kValueMask;
        }
        break;
      }
    }
    Word* words = row(size_);
    for (std::uint32_t i = 0; i < arity(); ++i) {
      words[i] = key(k, i);
    }
    words[arity()] = result;
    store_relaxed(slots_[at], tags_[k] | ++size_);
    return result;
  }

  // Sets `result` and returns true if item `k` has a row. Otherwise sets `claim`.
  bool find_or_claim(std::size_t k, Word& result, SlotClaim& claim) const {
    const std::uint32_t item = to_u32(begin_ + k);
    const std::uint32_t mine = tags_[k] | (size_ + item + 1);
    for (std::uint32_t at = starts_[k];;) {
      std::uint32_t seen = slot(at).load(std::memory_order_relaxed);
      std::uint32_t rival = kNoItem;
      if (seen != 0) {
        const std::uint32_t number = seen ^ tags_[k];
        const bool claimed = number > size_;
        if (number > mask_ ||
            !(claimed ? is_key_of(k, number - 1 - size_) : is_row_of(k, row(number - 1)))) {
          at = (at + 1) & mask_;
          continue;
        }
        if (claimed) {
          rival = number - 1 - size_;
        } else if (row(number - 1)[arity()] < kDead) {
          result = row(number - 1)[arity()] & kValueMask;
          return true;
        }
      }
      if (rival < item || slot(at).compare_exchange_weak(seen, mine, std::memory_order_relaxed)) {
        claim = {item, at, rival};
        return false;
      }
    }
  }

  RowId size() const { return size_; }

 private:
  std::uint32_t arity() const { return kArity == kAnyArity ? to_u32(columns_.size()) : kArity; }
  Word* row(RowId id) const { return words_ + std::size_t{id} * (arity() + 1); }
  std::atomic_ref<std::uint32_t> slot(std::uint32_t at) const {
    return std::atomic_ref(slots_[at]);
  }

  void fetch_slot(std::size_t k) {
    WordHasher hasher;
    for (std::uint32_t i = 0; i < arity(); ++i) {
      const Word word = columns_[i][begin_ + k];
      if constexpr (kArity != kAnyArity) {
        keys_[k][i] = word;
      }
      hasher.add(word);
    }
    const std::uint64_t hash = hasher.finish();
    starts_[k] = home_slot(hash, mask_);
    tags_[k] = slot_tag(hash, mask_);
    __builtin_prefetch(slots_ + starts_[k]);
    __builtin_prefetch(slots_ + ((starts_[k] + kWindowSlots - 1) & mask_));
  }

  // Skips slots whose tags rule them out. Doing so without a branch avoids most of the
  // probe's mispredictions.
  template <bool kIsShared>
  void fetch_row(std::size_t k) {
    const auto read = [slots = slots_](std::uint32_t at) {
      return kIsShared ? load_relaxed(slots[at]) : slots[at];
    };
    const std::uint32_t mask = mask_;
    const auto step = [&, tag = tags_[k]](std::uint32_t at) {
      const std::uint32_t seen = read(at);  // Passed if its tag is neither 0 nor the item's.
      return (at + static_cast<std::uint32_t>(std::min(seen, seen ^ tag) > mask)) & mask;
    };
    const std::uint32_t at =
        kIsShared ? step(step(starts_[k])) : skip_slots(slots_, starts_[k], tags_[k], mask);
    const RowId id = (read(at) & mask) - 1;
    starts_[k] = at;
    __builtin_prefetch(row(std::min(id, size_)));
    if constexpr (kIsShared) {
      // A slot that will be claimed is taken from other cores' caches now. The rest stay shared.
      __builtin_prefetch(id == kNoRow ? slots_ + at : &starts_[k], 1);
    }
  }

  Word key(std::size_t k, std::uint32_t i) const {
    if constexpr (kArity == kAnyArity) {
      return columns_[i][begin_ + k];
    } else {
      return keys_[k][i];
    }
  }

  template <class GetOther>
  bool equals(std::size_t k, const GetOther& other) const {
    Word difference = 0;
    for (std::uint32_t i = 0; i < arity(); ++i) {
      difference |= key(k, i) ^ other(i);
    }
    return difference == 0;
  }
  bool is_row_of(std::size_t k, const Word* words) const {
    return equals(k, [&](std::uint32_t i) { return words[i]; });
  }
  bool is_key_of(std::size_t k, std::size_t item) const {
    return equals(k, [&](std::uint32_t i) { return columns_[i][item]; });
  }

  std::span<const Column> columns_;
  Word* words_;
  std::uint32_t* slots_;
  std::uint32_t mask_;
  RowId size_;
  std::size_t begin_ = 0;
  std::array<std::array<Word, kArity == kAnyArity ? 0 : kArity>, kBlockItems> keys_;
  std::array<std::uint32_t, kBlockItems> starts_;
  std::array<std::uint32_t, kBlockItems> tags_;
};

}  // namespace

template <std::uint32_t kArity>
class BulkInsertion {
 public:
  BulkInsertion(Table& table, std::span<const Column> keys, std::optional<Column> given,
                UnionFind& classes, Word* results)
      : table_(table), keys_(keys), given_(given), classes_(classes), results_(results) {}

  void run(std::size_t count, Workers& workers) {
    for (std::size_t begin = 0; begin < count; begin += kBlockItems) {
      // A thread may come free at any time.
      if (count - begin >= 4 * grain::kKeys && workers.can_share()) {
        share_from(begin, count, workers);
        return;
      }
      const std::size_t end = std::min(count, begin + kBlockItems);
      table_.reserve(end - begin, workers);
      append_block(begin, end);
    }
  }

 private:
  // The state of 64 consecutive items, with a bit for each.
  struct Stretch {
    std::uint64_t held = 0;       // Their claims took a slot.
    std::uint64_t displaced = 0;  // An earlier item then took it from them.
    std::uint32_t first_row = 0;  // Counted from the batch's first new row.
    std::uint32_t claims = 0;     // The claims of the piece that starts here, if one does.
  };
  static_assert(grain::kKeys % 64 == 0);

  static std::uint64_t bit_of(std::uint32_t item) { return std::uint64_t{1} << (item % 64); }

  Block<kArity> block() const {
    return {keys_, table_.words_.data(), table_.slots_.data(), table_.mask_, table_.size_};
  }

  void append_block(std::size_t begin, std::size_t end) {
    Block<kArity> items = block();
    items.template load<false>(begin, end);
    Word* const results = results_ + begin;
    if (given_) {
      const Column given = *given_;
      for (std::size_t k = 0; k < end - begin; ++k) {
        results[k] = items.find_or_append(k, given[begin + k]);
      }
    } else {
      const Word class_minus_row = to_u32(classes_.size()) - table_.size_;
      for (std::size_t k = 0; k < end - begin; ++k) {
        results[k] = items.find_or_append(k, class_minus_row + items.size());
      }
    }
    take_rows(items.size() - table_.size_);
  }

  void take_rows(std::uint32_t count) {
    table_.size_ += count;
    table_.words_.extend(std::size_t{count} * table_.width());
    if (!given_ && count != 0) {
      classes_.make_sets(count);
    }
  }

  void share_from(std::size_t begin, std::size_t end, Workers& workers) {
    const auto rest_of = [begin](Column column) {
      return Column{column.data + begin * column.stride, column.stride};
    };
    std::vector<Column> keys(keys_.size());
    std::ranges::transform(keys_, keys.begin(), rest_of);
    BulkInsertion(table_, keys, given_ ? std::optional(rest_of(*given_)) : std::nullopt, classes_,
                  results_ + begin)
        .run_shared(end - begin, workers);
  }

  void run_shared(std::size_t count, Workers& workers) {
    table_.reserve(count, workers);
    stretches_.resize((count + 63) / 64);
    claims_.resize(count);
    displacers_.resize(count);
    workers.for_pieces(count, grain::kKeys,
                       [this](std::size_t begin, std::size_t end) { claim(begin, end); });
    std::size_t claims = 0;
    std::uint32_t added = 0;
    for (Stretch& stretch : stretches_) {
      claims += stretch.claims;
      stretch.held &= ~stretch.displaced;
      stretch.first_row = added;
      added += static_cast<std::uint32_t>(std::popcount(stretch.held));
    }
    // With few claims, one thread finishes before others could be woken.
    Workers alone;
    (claims < grain::kKeys ? alone : workers)
        .for_pieces(count, grain::kKeys,
                    [this](std::size_t begin, std::size_t) { write_rows(begin); });
    take_rows(added);
  }

  void claim(std::size_t begin, std::size_t end) {
    Block<kArity> items = block();
    SlotClaim* const claims = claims_.data() + begin;
    Word* const results = results_;
    std::uint32_t count = 0;
    for (std::size_t first = begin; first < end; first += kBlockItems) {
      const std::size_t last = std::min(end, first + kBlockItems);
      items.template load<true>(first, last);
      for (std::size_t item = first; item < last; ++item) {
        if (!items.find_or_claim(item - first, results[item], claims[count])) {
          ++count;
        }
      }
    }
    stretches_[begin / 64].claims = count;
    for (const auto [item, at, rival] : std::span(claims, count)) {
      stretches_[item / 64].held |= rival > item ? bit_of(item) : 0;
      if (rival > item && rival != kNoItem) {
        displacers_[rival] = item;
        std::atomic_ref(stretches_[rival / 64].displaced)
            .fetch_or(bit_of(rival), std::memory_order_relaxed);
      }
    }
  }

  // For the piece that starts at item `begin`.
  void write_rows(std::size_t begin) {
    const Word first_class = to_u32(classes_.size());
    const std::size_t arity = kArity == kAnyArity ? keys_.size() : kArity;
    Word* const new_rows = table_.words_.data() + std::size_t{table_.size_} * (arity + 1);
    std::uint32_t* const slots = table_.slots_.data();
    const Stretch* const stretches = stretches_.data();
    const std::span claims(claims_.data() + begin, stretches[begin / 64].claims);
    std::uint32_t next_rank = stretches[begin / 64].first_row;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const SlotClaim& ahead = claims[std::min(i + kClaimsAhead, claims.size() - 1)];
      __builtin_prefetch(slots + ahead.slot, 1);
      const auto [item, at, rival] = claims[i];
      if ((stretches[item / 64].held & bit_of(item)) == 0) {
        results_[item] = result_of_winner(std::min(item, rival), first_class);
        continue;
      }
      const std::uint32_t rank = next_rank++;
      Word* const words = new_rows + rank * (arity + 1);
      for (std::size_t column = 0; column < arity; ++column) {
        words[column] = keys_[column][item];
      }
      words[arity] = results_[item] = given_ ? (*given_)[item] : first_class + rank;
      store_relaxed(slots[at], slots[at] + rank - item);
    }
  }

  // `holder` is an item that claimed a slot, though an earlier item may have taken it since.
  Word result_of_winner(std::uint32_t holder, Word first_class) const {
    while ((stretches_[holder / 64].held & bit_of(holder)) == 0) {
      holder = displacers_[holder];
    }
    const Stretch& stretch = stretches_[holder / 64];
    return given_ ? (*given_)[holder]
                  : first_class + stretch.first_row +
                        static_cast<Word>(std::popcount(stretch.held & (bit_of(holder) - 1)));
  }

  Table& table_;
  std::span<const Column> keys_;
  std::optional<Column> given_;
  UnionFind& classes_;
  Word* results_;

  std::vector<Stretch> stretches_;
  Buffer<SlotClaim> claims_;          // Each piece's claims, from its first item's index.
  Buffer<std::uint32_t> displacers_;  // For each displaced item, the item that displaced it.
};

void Table::find_or_append(std::span<const Column> keys, std::size_t count,
                           std::optional<Column> given, UnionFind& classes, Word* results,
                           Workers& workers) {
  with_arity(arity_, [&]<class Arity>(Arity /*arity*/) {
    if constexpr (std::is_integral_v<Arity>) {
      BulkInsertion<kAnyArity>(*this, keys, given, classes, results).run(count, workers);
    } else {
      BulkInsertion<Arity::value>(*this, keys, given, classes, results).run(count, workers);
    }
  });
}

}  // namespace roe
