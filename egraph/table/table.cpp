#include "egraph/table/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "roe/egraph/error.h"

namespace roe {
namespace {

// Spares a small table its first four rehashes.
constexpr std::size_t kLeastSlots = 256;

}  // namespace

Table::Table(std::uint32_t arity, Buffer<Word> rows, std::vector<Age> ages, unsigned threads)
    : arity_(arity),
      size_(to_u32(rows.size() / width())),
      sealed_(size_),
      words_(std::move(rows)),
      deferred_(std::make_shared<DeferredSlots>()),
      ages_(std::move(ages)) {
  deferred_->threads = threads;
}

bool Table::make_slots() const {
  if (!deferred_) {
    return false;
  }
  const std::scoped_lock lock(deferred_->mutex);
  if (!has_slots_.get()) {
    Workers workers(deferred_->threads);
    const_cast<Table*>(this)->rebuild_slots(size_, workers);
  }
  return true;
}

RowId Table::append(Key key, Word result) {
  if (!has_slots_.get()) {
    make_slots();
  }
  Workers alone;
  reserve(1, alone);
  const auto at = [key](std::uint32_t i) { return key[i]; };
  const std::uint64_t hash = hash_of(arity_, at);
  slots_[probe(arity_, hash, at)] = tag(hash) | (size_ + 1);
  words_.append(key);
  words_.push_back(result);
  return size_++;
}

void Table::kill(std::span<const RowId> ids) {
  // In locals, which the compiler knows that a store to a row does not change.
  Word* const results = words_.data() + arity_;
  const std::size_t stride = width();
  const RowId sealed = sealed_;
  Flagging* next = flaggings_.extend(ids.size());
  for (const RowId id : ids) {
    results[id * stride] |= kDead;
    *next = {id, kDead};
    next += id < sealed ? 1 : 0;
  }
  flaggings_.resize(static_cast<std::size_t>(next - flaggings_.begin()));
  dead_ += to_u32(ids.size());
}

void Table::subsume(RowId id) {
  if (id < sealed_ && !is_subsumed(id)) {
    flaggings_.push_back({id, kSubsumed});
  }
  words_[std::size_t{id} * width() + arity_] |= kSubsumed;
}

void Table::seal(Epoch epoch) {
  if (size_ > sealed_) {
    ages_.push_back({epoch, sealed_});
  }
  sealed_ = size_;
  dead_when_sealed_ = dead_;
  flaggings_.clear();
}

void Table::roll_back(Workers& workers) {
  for (const Flagging& flagging : flaggings_) {
    words_[std::size_t{flagging.row} * width() + arity_] &= ~flagging.flag;
  }
  flaggings_ = {};
  size_ = sealed_;
  dead_ = dead_when_sealed_;
  words_.resize(std::size_t{size_} * width());
  drop_indexes();
  if (has_slots_.get()) {
    rebuild_slots(size_, workers);
  }
  words_.release_spare();
  slots_.release_spare();
}

RowId Table::first_after(Epoch epoch) const {
  if (epoch >= newest_epoch()) {
    return sealed_;
  }
  return std::ranges::upper_bound(ages_, epoch, {}, &Age::epoch)->first;
}

bool Table::compact(Workers& workers) {
  if (!is_worth_compacting(size_, dead_)) {
    return false;
  }
  // Each piece lies within one age, and packs its own rows. The pieces are then closed up.
  struct Piece {
    Epoch epoch;
    RowRange rows;
  };
  std::vector<Piece> pieces;
  for (std::size_t age = 0; age < ages_.size(); ++age) {
    const std::size_t end = age + 1 < ages_.size() ? ages_[age + 1].first : size_;
    for (std::size_t begin = ages_[age].first; begin < end; begin += grain::kRows) {
      pieces.push_back(
          {ages_[age].epoch, {to_u32(begin), to_u32(std::min(end, begin + grain::kRows))}});
    }
  }
  Workers alone;
  (size_ > grain::kRows ? workers : alone).parallel_for(pieces.size(), [&](std::size_t piece) {
    pieces[piece].rows.end = pack_live_rows(pieces[piece].rows);
  });
  const std::size_t words = width();
  RowId kept = 0;
  ages_.clear();
  for (const auto& [epoch, rows] : pieces) {
    if (rows.size() != 0 && newest_epoch() != epoch) {
      ages_.push_back({epoch, kept});
    }
    std::memmove(words_.data() + kept * words, row(rows.begin), rows.size() * words * sizeof(Word));
    kept += rows.size();
  }
  words_.resize(kept * words);
  const std::size_t expected = std::min<std::size_t>(size_, kept + kept / 2);
  size_ = sealed_ = kept;
  dead_ = dead_when_sealed_ = 0;
  drop_indexes();
  rebuild_slots(expected, workers);
  return true;
}

// Moves them to the front of the range, and returns where they end.
RowId Table::pack_live_rows(RowRange rows) {
  const std::size_t words = width();
  Word* const all = words_.data();
  RowId kept = rows.begin;
  for (RowId id = rows.begin; id < rows.end; ++id) {
    const bool live = (all[id * words + words - 1] & kDead) == 0;
    for (std::size_t i = 0; i < words; ++i) {
      all[kept * words + i] = all[id * words + i];
    }
    kept += live ? 1 : 0;
  }
  return kept;
}

ColumnIndex& Table::index(std::span<const std::uint32_t> columns) {
  for (const auto& index : indexes_.list) {
    // With a predicate, since a call of memcmp costs more than these few words.
    if (std::ranges::equal(index->columns(), columns, std::equal_to<>())) {
      return *index;
    }
  }
  return *indexes_.list.emplace_back(std::make_unique<ColumnIndex>(columns));
}

void Table::reserve(std::size_t more, Workers& workers) {
  const std::size_t rows = size_ + more;
  if (rows > kMaxRows) {
    throw Error(fmt::format("a table can hold at most {} rows", kMaxRows));
  }
  words_.reserve(rows * width());
  if (2 * rows > slots_.size()) {
    rebuild_slots(rows, workers);
  }
}

void Table::rebuild_slots(std::size_t rows, Workers& workers) {
  const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(kLeastSlots, 2 * rows));
  if (capacity > slots_.capacity()) {
    Buffer<std::uint32_t> larger;
    larger.resize(capacity);
    slots_.swap(larger);
  }
  slots_.resize(capacity);  // Shrinking cannot fail, which `roll_back` relies on.
  // Each thread takes whole huge pages, since the first touch of one is what takes the time.
  workers.for_pieces(capacity, grain::kClearedWords, [this](std::size_t begin, std::size_t end) {
    std::fill(slots_.begin() + begin, slots_.begin() + end, 0);
  });
  mask_ = to_u32(capacity - 1);

  const bool shared = workers.threads() > 1 && size_ > grain::kRows;
  const auto claim = [&](std::uint32_t at, std::uint32_t slot) {
    const std::atomic_ref cell(slots_[at]);
    std::uint32_t seen = cell.load(std::memory_order_relaxed);
    if (seen == 0 && !shared) {
      cell.store(slot, std::memory_order_relaxed);
      return true;
    }
    return seen == 0 && cell.compare_exchange_strong(seen, slot, std::memory_order_relaxed);
  };
  workers.for_pieces(size_, grain::kRows, [&](std::size_t begin, std::size_t end) {
    constexpr std::size_t kBlock = 64;
    std::array<std::pair<std::uint32_t, std::uint32_t>, kBlock> entries;
    for (std::size_t next = begin; next < end;) {
      std::size_t count = 0;
      for (; next < end && count < kBlock; ++next) {
        const RowId id = to_u32(next);
        const std::uint64_t hash = hash_words(key(id));
        entries[count] = {home(hash), tag(hash) | (id + 1)};
        __builtin_prefetch(&slots_[home(hash)], 1);
        count += is_dead(id) ? 0U : 1U;
      }
      for (auto [at, slot] : std::span(entries).first(count)) {
        while (!claim(at, slot)) {
          at = (at + 1) & mask_;
        }
      }
    }
  });
  has_slots_.set();
}

}  // namespace roe
