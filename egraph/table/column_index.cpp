#include "egraph/table/column_index.h"

#include <new>

#include "egraph/table/parallel_indexing.h"
#include "egraph/table/table.h"
#include "support/hash.h"

namespace roe {

void ColumnIndex::extend(const Table& table, RowId end, Workers& workers, const Poll& poll) {
  const auto is_worth_sharing = [&] {
    return covered_ + ParallelIndexing::kLeastRows <= end &&
           (covered_ + grain::kRows <= end || workers.are_awake());
  };
  while (workers.threads() > 1 && columns_.size() == 1 && is_worth_sharing()) {
    ParallelIndexing(*this, workers).take_some(table, end);
    if (poll) {
      poll();
    }
  }
  extend_alone(table, end, poll);
}

void ColumnIndex::extend_alone(const Table& table, RowId end, const Poll& poll) {
  constexpr RowId kAhead = 16;
  std::vector<Word> values(columns_.size() > 1 && covered_ < end ? columns_.size() : 0);
  for (; covered_ < end; ++covered_) {
    if ((covered_ + 1) % grain::kRows == 0 && poll) {
      poll();
    }
    if (2 * (group_count_ + 1) > groups_.size()) {
      grow();
    }
    if (columns_.size() == 1) {
      if (covered_ + kAhead < end) {
        __builtin_prefetch(&groups_[home(table.value(covered_ + kAhead, columns_[0]))]);
      }
      add_value(table.value(covered_, columns_[0]), covered_);
    } else {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = table.value(covered_, columns_[i]);
      }
      const auto hash = static_cast<Word>(hash_words(values));
      add_to(groups_[probe_many(table, values, hash)], hash, covered_);
    }
  }
}

void ColumnIndex::clear() {
  std::ranges::fill(groups_, Group{});
  rows_.clear();
  group_count_ = covered_ = 0;
}

std::span<const RowId> ColumnIndex::find(const Table& table, Key values) const {
  return rows_of(groups_[probe_many(table, values, static_cast<Word>(hash_words(values)))]);
}

std::size_t ColumnIndex::probe_many(const Table& table, Key values, Word hash) const {
  return probe(hash, [&](const Group& group) {
    const RowId first = rows_of(group).front();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (table.value(first, columns_[i]) != values[i]) {
        return false;
      }
    }
    return true;
  });
}

void ColumnIndex::add_to(Group& group, Word key, RowId row) {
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

void ColumnIndex::grow() {
  // An index that outgrows its first few groups seldom stops at twice as many.
  const unsigned doublings = groups_.size() < 128 ? 4 : 1;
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
