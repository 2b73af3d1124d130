// Table::find_or_append, where saturation spends most of its time.
//
// Keys go in blocks, with their slots and then their rows prefetched. A key that finds no row
// claims a slot with its position in the batch, and of equal keys the first keeps the claim. The
// claimants are then numbered in order and become rows. That is what adding the keys one by one
// would give, so the pieces of a batch can go to any number of threads. A single thread needs no
// claims: it numbers each row as it goes.

#include <array>
#include <atomic>
#include <numeric>

#include "egraph/table.h"

namespace roe {
namespace {

constexpr std::uint32_t kAnyArity = ~0U;
constexpr std::size_t kBlock = 64;

}  // namespace

template <std::uint32_t kArity>
class BulkInsertion {
 public:
  BulkInsertion(Table& table, std::span<const Column> keys, std::optional<Column> given,
                UnionFind& classes, Word* results)
      : table_(table), given_(given), classes_(classes), results_(results) {
    if constexpr (kArity == kAnyArity) {
      keys_ = keys;
    } else {
      std::ranges::copy(keys, keys_.begin());
    }
  }

  void run(std::size_t count, Workers& workers) {
    if (workers.threads() > 1 && count >= 4 * grain::kKeys) {
      run_shared(count, workers);
      return;
    }
    for (std::size_t begin = 0; begin < count; begin += kBlock) {
      const std::size_t end = std::min(count, begin + kBlock);
      table_.reserve(end - begin, workers);
      append_block(begin, end);
    }
  }

 private:
  using Hashes = std::array<std::uint64_t, kBlock>;

  struct Claim {
    std::uint32_t item;
    std::uint32_t slot;
  };

  struct alignas(64) Piece {
    std::uint32_t claims = 0;
    std::uint32_t winners = 0;
    std::uint32_t first_row = 0;  // Counted from the batch's first new row.
  };

  std::uint32_t arity() const { return kArity == kAnyArity ? table_.arity_ : kArity; }
  auto key_of(std::size_t item) const {
    return [this, item](std::uint32_t i) { return keys_[i][item]; };
  }
  Word* row(RowId id) const { return table_.words_.data() + std::size_t{id} * (arity() + 1); }
  std::atomic_ref<std::uint32_t> slot(std::uint32_t at) const {
    return std::atomic_ref(table_.slots_[at]);
  }

  void prefetch(std::size_t begin, std::size_t end, Hashes& hashes) const {
    for (std::size_t item = begin; item < end; ++item) {
      hashes[item - begin] = Table::hash_of(arity(), key_of(item));
      __builtin_prefetch(&table_.slots_[table_.home(hashes[item - begin])]);
    }
    for (std::size_t i = 0; i < end - begin; ++i) {
      const std::uint32_t seen = slot(table_.home(hashes[i])).load(std::memory_order_relaxed);
      const std::uint32_t number = seen ^ table_.tag(hashes[i]);
      __builtin_prefetch(row(number - 1 < table_.size_ ? number - 1 : 0));
    }
  }

  void write_row(RowId id, std::size_t item, Word result) const {
    Word* words = row(id);
    for (std::uint32_t i = 0; i < arity(); ++i) {
      words[i] = keys_[i][item];
    }
    words[arity()] = result;
  }

  void append_block(std::size_t begin, std::size_t end) {
    Hashes hashes;
    prefetch(begin, end, hashes);
    const RowId first = table_.size_;
    const Word first_class = to_u32(classes_.size());
    RowId next = first;
    for (std::size_t item = begin; item < end; ++item) {
      const std::uint64_t hash = hashes[item - begin];
      std::uint32_t& found = table_.slots_[table_.probe(arity(), hash, key_of(item))];
      const Word stored = found == 0 ? kDead : row(table_.row_in(found))[arity()];
      if ((stored & kDead) == 0) {
        results_[item] = stored & kValueMask;
      } else {
        results_[item] = given_ ? (*given_)[item] : first_class + (next - first);
        write_row(next, item, results_[item]);
        found = table_.tag(hash) | ++next;
      }
    }
    take_rows(next - first);
  }

  void take_rows(std::uint32_t count) {
    table_.size_ += count;
    table_.words_.extend(std::size_t{count} * (arity() + 1));
    if (!given_ && count != 0) {
      classes_.make_sets(count);
    }
  }

  // Returns the slot that holds the key's claim, or nothing if the key has a row.
  std::optional<std::uint32_t> find_or_claim(std::uint32_t item, std::uint64_t hash) const {
    const std::uint32_t mine = table_.tag(hash) | (table_.size_ + item + 1);
    for (std::uint32_t at = table_.home(hash);;) {
      std::uint32_t seen = slot(at).load(std::memory_order_relaxed);
      if (seen != 0) {
        const RowId id = table_.row_in(seen);
        const bool claimed = id >= table_.size_;
        if ((seen & ~table_.mask_) != table_.tag(hash) ||
            !(claimed ? same_key(id - table_.size_, item)
                      : table_.has_key(arity(), id, key_of(item)))) {
          at = (at + 1) & table_.mask_;
          continue;
        }
        if (claimed && seen < mine) {
          return at;
        }
        if (!claimed && (row(id)[arity()] & kDead) == 0) {
          results_[item] = row(id)[arity()] & kValueMask;
          return std::nullopt;
        }
      }
      if (slot(at).compare_exchange_weak(seen, mine, std::memory_order_relaxed)) {
        return at;
      }
    }
  }

  bool same_key(std::size_t a, std::size_t b) const {
    Word difference = 0;
    for (std::uint32_t i = 0; i < arity(); ++i) {
      difference |= keys_[i][a] ^ keys_[i][b];
    }
    return difference == 0;
  }

  void run_shared(std::size_t count, Workers& workers) {
    table_.reserve(count, workers);
    std::vector<Piece> pieces((count + grain::kKeys - 1) / grain::kKeys);
    Buffer<Claim> claims;
    Buffer<std::uint32_t> winners;  // For each claim, the item that keeps the slot.
    Buffer<std::uint32_t> ranks;    // For each such item, its place among its piece's.
    claims.resize(count);
    winners.resize(count);
    ranks.resize(count);

    // Find rows, or claim slots.
    workers.for_pieces(count, grain::kKeys, [&](std::size_t begin, std::size_t end) {
      std::size_t next = begin;
      for (std::size_t block = begin; block < end; block += kBlock) {
        const std::size_t block_end = std::min(end, block + kBlock);
        Hashes hashes;
        prefetch(block, block_end, hashes);
        for (std::size_t item = block; item < block_end; ++item) {
          if (const auto at = find_or_claim(to_u32(item), hashes[item - block])) {
            claims[next++] = {to_u32(item), *at};
          }
        }
      }
      pieces[begin / grain::kKeys].claims = to_u32(next - begin);
    });
    if (std::ranges::all_of(pieces, [](const Piece& piece) { return piece.claims == 0; })) {
      return;
    }

    // See whose claims stood, and number those.
    workers.parallel_for(pieces.size(), [&](std::size_t piece) {
      const std::size_t begin = piece * grain::kKeys;
      std::uint32_t won = 0;
      for (std::size_t i = begin; i < begin + pieces[piece].claims; ++i) {
        winners[i] = table_.row_in(table_.slots_[claims[i].slot]) - table_.size_;
        ranks[claims[i].item] = won;
        won += winners[i] == claims[i].item ? 1U : 0U;
      }
      pieces[piece].winners = won;
    });
    std::uint32_t added = 0;
    for (Piece& piece : pieces) {
      piece.first_row = std::exchange(added, added + piece.winners);
    }

    // Write the rows and the results.
    const Word first_class = to_u32(classes_.size());
    workers.parallel_for(pieces.size(), [&](std::size_t piece) {
      const std::size_t begin = piece * grain::kKeys;
      for (std::size_t i = begin; i < begin + pieces[piece].claims; ++i) {
        const auto [item, at] = claims[i];
        const std::uint32_t rank = pieces[winners[i] / grain::kKeys].first_row + ranks[winners[i]];
        results_[item] = given_ ? (*given_)[winners[i]] : first_class + rank;
        if (winners[i] == item) {
          write_row(table_.size_ + rank, item, results_[item]);
          table_.slots_[at] = (table_.slots_[at] & ~table_.mask_) | (table_.size_ + rank + 1);
        }
      }
    });
    take_rows(added);
  }

  Table& table_;
  std::conditional_t<kArity == kAnyArity, std::span<const Column>,
                     std::array<Column, kArity == kAnyArity ? 0 : kArity>>
      keys_;
  std::optional<Column> given_;
  UnionFind& classes_;
  Word* results_;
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
    default:
      BulkInsertion<kAnyArity>(*this, keys, given, classes, results).run(count, workers);
  }
}

}  // namespace roe
