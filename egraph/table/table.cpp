#include "egraph/table/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "egraph/table/arity.h"
#include "roe/support/error.h"

namespace roe {

Table::Table(std::uint32_t arity, Buffer<Word> rows, std::vector<Age> ages, unsigned threads,
             std::uint32_t dead)
    : arity_(arity),
      size_(to_u32(rows.size() / width())),
      sealed_(size_),
      dead_(dead),
      dead_when_sealed_(dead),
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

void Table::find_many_sealed(const Word* keys, std::span<RowId> rows) const {
  if (!has_slots_.get() && !make_slots()) {
    std::ranges::fill(rows, kNoRow);
    return;
  }
  constexpr std::size_t kBlock = 64;
  with_arity(arity_, [&](auto arity) {
    std::array<std::uint64_t, kBlock> hashes;
    const auto key_of = [&](std::size_t item) {
      return [words = keys + item * arity](std::uint32_t i) { return words[i]; };
    };
    const auto find = [&](std::size_t item, std::uint64_t hash) {
      const RowId found = probe(arity, hash, sealed_, key_of(item)).row;
      rows[item] = found == kNoRow || words_[found * std::size_t{arity + 1} + arity] >= kDead
                       ? kNoRow
                       : found;
    };
    if (slots_.size() <= kCachedSlots) {
      for (std::size_t item = 0; item < rows.size(); ++item) {
        find(item, hash_of(arity, key_of(item)));
      }
      return;
    }
    for (std::size_t first = 0; first < rows.size(); first += kBlock) {
      const std::size_t count = std::min(kBlock, rows.size() - first);
      for (std::size_t k = 0; k < count; ++k) {
        hashes[k] = hash_of(arity, key_of(first + k));
        __builtin_prefetch(&slots_[home(hashes[k])]);
      }
      for (std::size_t k = 0; k < count; ++k) {
        find(first + k, hashes[k]);
      }
    }
  });
}

RowId Table::append(Key key, Word result) {
  if (!has_slots_.get()) {
    make_slots();
  }
  Workers alone;
  reserve(1, alone);
  const auto at = [key](std::uint32_t i) { return key[i]; };
  const std::uint64_t hash = hash_of(arity_, at);
  store_relaxed(slots_[probe(arity_, hash, size_, at).at], tag(hash) | (size_ + 1));
  words_.append(key);
  words_.push_back(result);
  return size_++;
}

void Table::find_or_append_few(std::span<const Column> keys, unsigned followed, std::size_t count,
                               std::optional<Column> given, UnionFind& classes, Word* results) {
  Workers alone;
  reserve(count, alone);
  const RowId first = size_;
  const Word class_minus_row = to_u32(classes.size()) - first;
  const auto add_all = [&](auto arity, const auto& result_of) {
    std::array<Word, kMostUsualArity> key;
    const auto key_at = [&key](std::uint32_t i) { return key[i]; };
    RowId size = first;
    for (std::size_t item = 0; item < count; ++item) {
      for (std::uint32_t i = 0; i < arity; ++i) {
        key[i] = (followed >> i & 1) != 0 ? classes.find(keys[i][item]) : keys[i][item];
      }
      const std::uint64_t hash = hash_of(arity, key_at);
      const auto [at, found] = probe(arity, hash, size, key_at);
      const Word stored = found == kNoRow ? kDead : words_[found * std::size_t{arity + 1} + arity];
      if (stored < kDead) {
        results[item] = stored & kValueMask;
        continue;
      }
      Word* const words = words_.data() + size * std::size_t{arity + 1};
      std::copy_n(key.begin(), arity, words);
      words[arity] = results[item] = result_of(item, size);
      store_relaxed(slots_[at], tag(hash) | ++size);
    }
    size_ = size;
  };
  with_arity(arity_, [&]<class Arity>(Arity arity) {
    if constexpr (!std::is_integral_v<Arity>) {
      given ? add_all(arity, [column = *given](std::size_t item, RowId) { return column[item]; })
            : add_all(arity, [=](std::size_t, RowId row) { return class_minus_row + row; });
    }
  });
  words_.resize(std::size_t{size_} * width());
  if (!given && size_ != first) {
    classes.make_sets(size_ - first);
  }
}

void Table::append_distinct(std::span<const Column> keys, std::size_t count, UnionFind& classes,
                            Word* results, unsigned threads) {
  require_room(size_ + count);
  if (!deferred_) {
    deferred_ = std::make_shared<DeferredSlots>();
    deferred_->threads = threads;
  }
  const std::size_t words = width();
  words_.reserve(words_.size() + count * words);
  const Word first = classes.make_sets(count);
  has_slots_.set(false);
  slots_.clear();
  with_arity(arity_, [&, out = words_.extend(count * words)](auto arity) {
    for (std::size_t item = 0; item < count; ++item) {
      for (std::uint32_t column = 0; column < arity; ++column) {
        out[item * (arity + 1) + column] = keys[column][item];
      }
      out[item * (arity + 1) + arity] = results[item] = first + static_cast<Word>(item);
    }
  });
  size_ += to_u32(count);
}

void Table::note_deaths(std::span<const RowId> ids) {
  const RowId sealed = sealed_;
  Flagging* next = flaggings_.extend(ids.size());
  for (const RowId id : ids) {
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
  for (const Flagging flagging : marks_.empty() ? std::span<Flagging>() : std::span(flaggings_)) {
    if (flagging.row < marks_.back().size) {
      marked_flaggings_.push_back(flagging);
      marked_dead_ += flagging.flag == kDead ? 1 : 0;
    }
  }
  sealed_ = size_;
  expected_ = 0;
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
  paged_words_ = 0;
  slots_.release_spare();
}

// Compacting a small table costs more than its dead rows do, since its indexes must be built again.
bool Table::is_worth_compacting(std::size_t rows, std::size_t dead) {
  constexpr std::size_t kSmall = 65536;
  return dead > std::max(rows / 4, std::min(rows, kSmall) * 2 / 5) + 64;
}

bool Table::compact(Workers& workers) {
  if (!is_worth_compacting()) {
    return false;
  }
  std::vector<Piece> pieces;
  const Mark fixed = marks_.empty() ? Mark{} : marks_.back();
  for (std::size_t age = fixed.ages; age < ages_.size(); ++age) {
    const RowId end = age + 1 < ages_.size() ? ages_[age + 1].first : size_;
    cut_into_pieces(ages_[age].epoch, {ages_[age].first, end}, pieces);
  }
  const std::size_t before = size_;
  pack(fixed.size, pieces, workers);
  ages_.resize(fixed.ages);
  for (const auto& [epoch, rows] : pieces) {
    if (rows.size() != 0 && newest_epoch() != epoch) {
      ages_.push_back({epoch, rows.begin});
    }
  }
  const std::size_t expected = std::min<std::size_t>(before, size_ + size_ / 2);
  sealed_ = size_;
  dead_ = dead_when_sealed_ = marks_.empty() ? 0 : marked_dead_;
  // The indexes will most likely be wanted again, but large ones would add to the peak of memory.
  constexpr std::size_t kMostRowsOfKeptIndexes = 1 << 18;
  if (expected > kMostRowsOfKeptIndexes) {
    drop_indexes();
  }
  std::ranges::for_each(indexes_.list, &ColumnIndex::clear);
  rebuild_slots(expected, workers);
  return true;
}

std::size_t Table::compact_pending(Workers& workers) {
  const RowId before = size_;
  const std::ptrdiff_t dead_sealed = std::ranges::count(flaggings_, kDead, &Flagging::flag);
  if (dead_ - dead_when_sealed_ - dead_sealed > (size_ - sealed_) / 4) {
    std::vector<Piece> pieces;
    cut_into_pieces(0, {sealed_, size_}, pieces);
    pack(sealed_, pieces, workers);
    dead_ -= before - size_;
    rebuild_slots(before, workers);
  }
  return before - size_;
}

void Table::cut_into_pieces(Epoch epoch, RowRange rows, std::vector<Piece>& pieces) {
  for (std::size_t begin = rows.begin; begin < rows.end; begin += grain::kRows) {
    pieces.push_back(
        {epoch, {to_u32(begin), to_u32(std::min<std::size_t>(rows.end, begin + grain::kRows))}});
  }
}

// The pieces are all the rows from `first` on. Each packs its own, and the gaps are then removed.
void Table::pack(RowId first, std::span<Piece> pieces, Workers& workers) {
  Workers alone;
  (size_ > grain::kRows ? workers : alone).parallel_for(pieces.size(), [&](std::size_t piece) {
    pieces[piece].rows.end = pack_live_rows(pieces[piece].rows);
  });
  const std::size_t words = width();
  size_ = first;
  for (auto& [epoch, rows] : pieces) {
    std::memmove(words_.data() + size_ * words, row(rows.begin),
                 rows.size() * words * sizeof(Word));
    rows = {size_, size_ + rows.size()};
    size_ = rows.end;
  }
  words_.resize(size_ * words);
}

// Moves the live rows to the front of the range, and returns where they end.
RowId Table::pack_live_rows(RowRange rows) {
  Word* const all = words_.data();
  RowId kept = rows.begin;
  with_arity(arity_, [&](auto arity) {
    const std::size_t words = arity + 1;
    std::size_t end = rows.begin;
    for (std::size_t id = rows.begin; id < rows.end; ++id) {
      const bool live = (all[id * words + arity] & kDead) == 0;
      for (std::size_t i = 0; i < words; ++i) {
        all[end * words + i] = all[id * words + i];
      }
      end += live ? 1 : 0;
    }
    kept = to_u32(end);
  });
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

void Table::require_room(std::size_t rows) {
  if (rows > kMaxRows) {
    throw Error(fmt::format("a table can hold at most {} rows", kMaxRows));
  }
}

// A guess may be far too high, so the index grows by eight times at most.
void Table::grow(std::size_t rows, Workers& workers) {
  require_room(rows);
  words_.reserve(rows * width());
  if (workers.threads() > 1 && rows * width() > paged_words_) {
    paged_words_ =
        words_.take_pages(std::max(paged_words_, words_.size()), rows * width(), workers);
  }
  if (slots_for(rows) > slots_.size()) {
    rebuild_slots(std::clamp(expected_, rows, std::min(4 * rows, kMaxRows)), workers);
  }
}

}  // namespace roe
