#include "egraph/table/column_index.h"

#include <bit>
#include <new>

#include "egraph/table/parallel_indexing.h"
#include "egraph/table/table.h"

namespace roe {
namespace {

// An index that outgrows its first few groups seldom stops at twice as many.
constexpr std::size_t kLeastGrown = 128;

// A large index is kept fuller, because faulting in fresh pages costs more than longer probes do.
std::size_t slots_for_groups(std::size_t groups) {
  constexpr std::size_t kLarge = 1 << 16;
  return groups + (groups < kLarge ? groups : std::max(kLarge, groups / 8 * 3));
}

}  // namespace

void ColumnIndex::extend(const Table& table, RowId end, Workers& workers, const Poll& poll) {
  if (end <= covered_) {
    return;
  }
  if (end > filtered_) {
    extend_filter(table, end);
  }
  const auto is_worth_sharing = [&] {
    return covered_ + ParallelIndexing::kLeastRows <= end &&
           (covered_ + grain::kRows <= end || workers.are_awake());
  };
  while (workers.threads() > 1 && is_worth_sharing()) {
    ParallelIndexing(*this, table, workers).take_some(end);
    if (poll) {
      poll();
    }
  }
  extend_alone(table, end, poll);
}

void ColumnIndex::extend_filter(const Table& table, RowId end) {
  if (64 * filter_.size() < 4 * std::size_t{end}) {
    filter_ = Buffer<std::uint64_t>::zeroed(std::bit_ceil(end / (end < (1U << 17) ? 4 : 16) + 1));
    filtered_ = 0;
  }
  const auto set_all = [&, bits = filter_.data(), mask = filter_.size() - 1](const auto& key_at) {
    for (RowId row = std::exchange(filtered_, end); row < end; ++row) {
      const Word key = key_at(row);
      bits[key / 64 & mask] |= std::uint64_t{1} << (key % 64);
    }
  };
  if (columns_.size() == 1) {
    set_all([values = Column{table.row(0) + columns_[0], table.width()}](RowId row) {
      return values[row] & kValueMask;
    });
  } else {
    set_all([&](RowId row) { return key_of(table, row); });
  }
}

void ColumnIndex::extend_alone(const Table& table, RowId end, const Poll& poll) {
  constexpr RowId kAhead = 16;
  // It takes as many rows at a time as leave free slots even if each makes a group.
  const auto take = [&](const auto& key_at, const auto& add) {
    if (slots_for_groups(group_count_ + 1) >= groups_.size()) {
      grow_for(end);
    }
    const std::size_t room =
        std::max(groups_.size() / 8, (groups_.size() - slots_for_groups(group_count_)) / 2);
    const RowId stop = to_u32(std::min<std::size_t>(end, covered_ + std::min(room, grain::kRows)));
    const RowId prefetched = groups_.size() > kCachedGroups ? end - std::min(end, kAhead) : 0;
    for (RowId row = covered_; row < stop; covered_ = ++row) {
      if (row < prefetched) {
        __builtin_prefetch(&groups_[home(key_at(row + kAhead))]);
      }
      add(key_at(row), row);
    }
  };
  for (RowId polled = covered_; covered_ < end;) {
    if (columns_.size() == 1) {
      const Column values{table.row(0) + columns_[0], table.width()};
      take([values](RowId row) { return values[row] & kValueMask; },
           [this](Word value, RowId row) {
             add_to(groups_[probe(value, [](const Group&) { return true; })], value, row);
           });
    } else {
      take([&](RowId row) { return key_of(table, row); },
           [&](Word key, RowId row) { add_row(table, key, row); });
    }
    if (covered_ - polled >= grain::kRows && poll) {
      polled = covered_;
      poll();
    }
  }
}

Word ColumnIndex::key_of(const Table& table, RowId row) const {
  if (columns_.size() == 1) {
    return table.value(row, columns_[0]);
  }
  WordHasher hasher;
  for (const std::uint32_t column : columns_) {
    hasher.add(table.value(row, column));
  }
  return static_cast<Word>(hasher.finish());
}

bool ColumnIndex::is_group_of(const Table& table, const Group& group, RowId row) const {
  return columns_.size() == 1 || std::ranges::all_of(columns_, [&](std::uint32_t column) {
           return table.value(rows_of(group).front(), column) == table.value(row, column);
         });
}

void ColumnIndex::add_row(const Table& table, Word key, RowId row) {
  add_to(groups_[probe(key, [&](const Group& group) { return is_group_of(table, group, row); })],
         key, row);
}

void ColumnIndex::clear() {
  if (filtered_ == 0 && group_count_ == 0) {
    return;
  }
  std::ranges::fill(groups_, Group{});
  rows_.clear();
  std::ranges::fill(filter_, 0);
  group_count_ = covered_ = filtered_ = 0;
}

// A group that shrinks and grows again leaves room unused, so in the end the index starts afresh.
void ColumnIndex::truncate(const Table& table, RowId end) {
  if (covered_ > end + end / 4 || rows_.size() > 8 * std::size_t{end} + 1024) {
    *this = ColumnIndex(columns_);
  }
  filtered_ = std::min(filtered_, end);
  for (; covered_ > end; --covered_) {
    const RowId row = covered_ - 1;
    const std::size_t at = probe(
        key_of(table, row), [&](const Group& group) { return is_group_of(table, group, row); });
    if (Group& group = groups_[at]; --group.size == 1) {
      group.start = rows_[group.start];
    } else if (group.size == 0) {
      remove_group(at);
    }
  }
}

// Later groups move up, so that no probe ends too early.
void ColumnIndex::remove_group(std::size_t gap) {
  const std::size_t mask = groups_.size() - 1;
  for (std::size_t at = (gap + 1) & mask; groups_[at].size != 0; at = (at + 1) & mask) {
    if (((at - home(groups_[at].key)) & mask) >= ((at - gap) & mask)) {
      groups_[gap] = groups_[at];
      gap = at;
    }
  }
  groups_[gap] = {};
  --group_count_;
}

std::size_t ColumnIndex::find_leads(const Table& table, const Word* values, std::size_t count,
                                    Lead* leads) const {
  const std::size_t width = columns_.size();
  std::array<Word, kLeads> hashes;
  for (std::size_t item = 0; width != 1 && item < count; ++item) {
    hashes[item] = static_cast<Word>(hash_words({values + item * width, width}));
  }
  const Word* const keys = width == 1 ? values : hashes.data();
  std::array<std::uint16_t, kLeads> passed;
  std::size_t passes = 0;
#pragma GCC unroll 2
  for (std::size_t item = 0; item < count; ++item) {
    passed[passes] = static_cast<std::uint16_t>(item);
    passes += may_hold(keys[item]) ? 1U : 0U;
  }
  for (std::size_t k = 0; groups_.size() > kCachedGroups && k < passes; ++k) {
    __builtin_prefetch(&groups_[home(keys[passed[k]])]);
  }
  Lead* lead = leads;
  const auto probe_all = [&](const auto& has_values) {
    for (const std::size_t item : std::span(passed).first(passes)) {
      const Group& group = groups_[probe(
          keys[item], [&](const Group& candidate) { return has_values(candidate, item); })];
      *lead = {item, &group};
      lead += group.size != 0 ? 1 : 0;
    }
  };
  if (width == 1) {
    probe_all([](const Group&, std::size_t) { return true; });
  } else {
    probe_all([&](const Group& group, std::size_t item) {
      const RowId first = rows_of(group).front();
      return std::ranges::equal(columns_, Key(values + item * width, width), {},
                                [&](std::uint32_t column) { return table.value(first, column); });
    });
  }
  return static_cast<std::size_t>(lead - leads);
}

[[gnu::always_inline]] inline void ColumnIndex::add_to(Group& group, Word key, RowId row) {
  if (group.size == 0) {
    group = {key, 1, row};
    ++group_count_;
    return;
  }
  if (is_full(group)) {
    const std::size_t start = rows_.size();
    if (start + 2 * std::size_t{group.size} > kMostRowWords) {
      throw std::bad_alloc();
    }
    rows_.extend(2 * std::size_t{group.size});
    move_rows(group, start);
  }
  rows_[group.start + group.size++] = row;
}

// The filter's set bits estimate how many keys the rows below `end` have. Growing to that size at
// once moves the groups once, and not at every doubling.
void ColumnIndex::grow_for(RowId end) {
  std::size_t keys = 0;
  if (end - covered_ > group_count_) {
    for (const std::uint64_t bits : filter_) {
      keys += static_cast<std::size_t>(std::popcount(bits));
    }
  }
  const std::size_t wanted =
      std::max({2 * groups_.size(), slots_for_groups(keys + keys / 8), kLeastGrown});
  grow(static_cast<unsigned>(std::bit_width((wanted - 1) / groups_.size())));
}

void ColumnIndex::grow(unsigned doublings) {
  auto old = Buffer<Group>::zeroed(groups_.size() << doublings);
  old.swap(groups_);
  shift_ -= doublings;
  for (const Group& group : old) {
    if (group.size != 0) {
      groups_[probe(group.key, [](const Group&) { return false; })] = group;
    }
  }
}

}  // namespace roe
