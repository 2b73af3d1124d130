// Table::find_or_append, where saturation spends most of its time.
//
// Keys go in blocks, with their slots and then their rows prefetched. A key that finds no row
// claims a slot with its position in the batch, and of equal keys the first keeps the claim. The
// claimants are then numbered in order and become rows. That is what adding the keys one by one
// would give, so the pieces of a batch can go to any number of threads. A single thread needs no
// claims: it numbers each row as it goes.

#include <array>
#include <atomic>

#include "egraph/table.h"

namespace roe {
namespace {

constexpr std::uint32_t kAnyArity = ~0U;
constexpr std::size_t kBlockItems = 128;
constexpr std::ptrdiff_t kClaimsAhead = 16;

// A block of keys on its way through one table. Each thread has its own, on its stack, where the
// compiler can see that writing rows and slots does not change it.
template <std::uint32_t kArity>
class Block {
 public:
  Block(std::span<const Column> keys, Word* words, std::uint32_t* slots, std::uint32_t mask,
        RowId size)
      : columns_(keys), words_(words), slots_(slots), mask_(mask), size_(size) {}

  // Hashes the items, and moves each past the slots that cannot be its own.
  void load(std::size_t begin, std::size_t end) {
    begin_ = begin;
    const std::size_t count = end - begin;
    if constexpr (kArity != kAnyArity) {
      for (std::uint32_t i = 0; i < kArity; ++i) {
        const Column column = columns_[i];
        for (std::size_t k = 0; k < count; ++k) {
          keys_[k][i] = column[begin + k];
        }
      }
    }
    for (std::size_t k = 0; k < count; ++k) {
      WordHasher hasher;
      for (std::uint32_t i = 0; i < arity(); ++i) {
        hasher.add(key(k, i));
      }
      starts_[k] = home_slot(hasher.finish(), mask_);
      tags_[k] = slot_tag(hasher.finish(), mask_);
      __builtin_prefetch(slots_ + starts_[k]);
    }
    for (std::size_t k = 0; k < count; ++k) {
      // Two steps without a branch spare the later loop most of its mispredictions.
      std::uint32_t at = starts_[k];
      for (int step = 0; step < 2; ++step) {
        const std::uint32_t seen = slot(at).load(std::memory_order_relaxed);
        at = (at + (static_cast<std::uint32_t>(seen != 0) &
                    static_cast<std::uint32_t>((seen ^ tags_[k]) > mask_))) &
             mask_;
      }
      starts_[k] = at;
      const RowId id = (slot(at).load(std::memory_order_relaxed) & mask_) - 1;
      __builtin_prefetch(row(id < size_ ? id : 0));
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
    slots_[at] = tags_[k] | ++size_;
    return result;
  }

  // Sets `result` and returns true if item `k` has a row. Otherwise sets `at` to the slot that
  // holds its key's claim.
  bool find_or_claim(std::size_t k, Word& result, std::uint32_t& at) const {
    const std::uint32_t mine = tags_[k] | (size_ + to_u32(begin_ + k) + 1);
    for (at = starts_[k];;) {
      std::uint32_t seen = slot(at).load(std::memory_order_relaxed);
      if (seen != 0) {
        const std::uint32_t number = seen ^ tags_[k];
        const bool claimed = number > size_;
        if (number > mask_ ||
            !(claimed ? is_key_of(k, number - 1 - size_) : is_row_of(k, row(number - 1)))) {
          at = (at + 1) & mask_;
          continue;
        }
        if (claimed && seen < mine) {
          return false;
        }
        if (!claimed && row(number - 1)[arity()] < kDead) {
          result = row(number - 1)[arity()] & kValueMask;
          return true;
        }
      }
      if (slot(at).compare_exchange_weak(seen, mine, std::memory_order_relaxed)) {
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
    if (workers.threads() > 1 && count >= 4 * grain::kKeys) {
      run_shared(count, workers);
      return;
    }
    for (std::size_t begin = 0; begin < count; begin += kBlockItems) {
      const std::size_t end = std::min(count, begin + kBlockItems);
      table_.reserve(end - begin, workers);
      append_block(begin, end);
    }
  }

 private:
  struct Claim {
    std::uint32_t item;
    std::uint32_t slot;
    std::uint32_t winner;  // The item that keeps the slot.
  };

  struct alignas(64) Piece {
    std::uint32_t claims = 0;
    std::uint32_t winners = 0;
    std::uint32_t first_row = 0;  // Counted from the batch's first new row.
  };

  Block<kArity> block() const {
    return {keys_, table_.words_.data(), table_.slots_.data(), table_.mask_, table_.size_};
  }

  void append_block(std::size_t begin, std::size_t end) {
    Block<kArity> items = block();
    items.load(begin, end);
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

  void run_shared(std::size_t count, Workers& workers) {
    table_.reserve(count, workers);
    pieces_.resize((count + grain::kKeys - 1) / grain::kKeys);
    claims_.resize(count);
    ranks_.resize(count);
    workers.for_pieces(count, grain::kKeys,
                       [this](std::size_t begin, std::size_t end) { claim(begin, end); });
    std::size_t claims = 0;
    for (const Piece& piece : pieces_) {
      claims += piece.claims;
    }
    // Few claims are settled sooner than threads are woken.
    Workers alone;
    Workers& settlers = claims < 2 * grain::kKeys ? alone : workers;
    settlers.parallel_for(pieces_.size(), [this](std::size_t piece) { rank_winners(piece); });
    std::uint32_t added = 0;
    for (Piece& piece : pieces_) {
      piece.first_row = std::exchange(added, added + piece.winners);
    }
    settlers.parallel_for(pieces_.size(), [this](std::size_t piece) { write_rows(piece); });
    take_rows(added);
  }

  std::span<Claim> claims_of(std::size_t piece) {
    return {claims_.data() + piece * grain::kKeys, pieces_[piece].claims};
  }

  void claim(std::size_t begin, std::size_t end) {
    Block<kArity> items = block();
    Claim* const claims = claims_.data() + begin;
    Word* const results = results_;
    std::uint32_t count = 0;
    for (std::size_t first = begin; first < end; first += kBlockItems) {
      const std::size_t last = std::min(end, first + kBlockItems);
      items.load(first, last);
      for (std::size_t item = first; item < last; ++item) {
        if (std::uint32_t at = 0; !items.find_or_claim(item - first, results[item], at)) {
          claims[count++] = {to_u32(item), at, 0};
        }
      }
    }
    pieces_[begin / grain::kKeys].claims = count;
  }

  void prefetch_ahead(const Claim& claim, std::size_t piece) {
    const std::span<Claim> claims = claims_of(piece);
    if (&claims.back() - &claim >= kClaimsAhead) {
      __builtin_prefetch(&table_.slots_[(&claim + kClaimsAhead)->slot], 1);
    }
  }

  void rank_winners(std::size_t piece) {
    std::uint32_t won = 0;
    for (Claim& claim : claims_of(piece)) {
      prefetch_ahead(claim, piece);
      claim.winner = table_.row_in(table_.slots_[claim.slot]) - table_.size_;
      ranks_[claim.item] = won;
      won += claim.winner == claim.item ? 1U : 0U;
    }
    pieces_[piece].winners = won;
  }

  void write_rows(std::size_t piece) {
    const Word first_class = to_u32(classes_.size());
    const RowId first_row = table_.size_;
    for (const Claim& claim : claims_of(piece)) {
      prefetch_ahead(claim, piece);
      const auto [item, at, winner] = claim;
      const std::uint32_t rank = pieces_[winner / grain::kKeys].first_row + ranks_[winner];
      results_[item] = given_ ? (*given_)[winner] : first_class + rank;
      if (winner == item) {
        Word* words = table_.words_.data() + std::size_t{first_row + rank} * (keys_.size() + 1);
        for (const Column& column : keys_) {
          *words++ = column[item];
        }
        *words = results_[item];
        table_.slots_[at] += rank - item;
      }
    }
  }

  Table& table_;
  std::span<const Column> keys_;
  std::optional<Column> given_;
  UnionFind& classes_;
  Word* results_;

  std::vector<Piece> pieces_;
  Buffer<Claim> claims_;
  Buffer<std::uint32_t> ranks_;  // For an item that keeps its claim, its place among its piece's.
};

void Table::find_or_append(std::span<const Column> keys, std::size_t count,
                           std::optional<Column> given, UnionFind& classes, Word* results,
                           Workers& workers) {
  switch (arity_) {
    case 1:
      BulkInsertion<1>(*this, keys, given, classes, results).run(count, workers);
      break;
    case 2:
      BulkInsertion<2>(*this, keys, given, classes, results).run(count, workers);
      break;
    case 3:
      BulkInsertion<3>(*this, keys, given, classes, results).run(count, workers);
      break;
    case 4:
      BulkInsertion<4>(*this, keys, given, classes, results).run(count, workers);
      break;
    default:
      BulkInsertion<kAnyArity>(*this, keys, given, classes, results).run(count, workers);
  }
}

}  // namespace roe
