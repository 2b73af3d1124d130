#include "egraph/column_index.h"

#include <limits>
#include <new>

#include "egraph/hash.h"
#include "egraph/table.h"

namespace roe {

void ColumnIndex::extend(const Table& table, RowId end, const Poll& poll) {
  constexpr RowId kAhead = 16;
  std::vector<Word> values(columns_.size() > 1 && covered_ < end ? columns_.size() : 0);
  for (; covered_ < end; ++covered_) {
    if ((covered_ + 1) % grain::kRows == 0 && poll) {
      poll();
    }
    if (2 * (group_count_ + 1) > groups_.size()) {
      grow();
    }
    Word key = 0;
    std::size_t at = 0;
    if (columns_.size() == 1) {
      if (covered_ + kAhead < end) {
        __builtin_prefetch(&groups_[home(table.value(covered_ + kAhead, columns_[0]))]);
      }
      key = table.value(covered_, columns_[0]);
      at = probe(key, [](const Group&) { return true; });
    } else {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = table.value(covered_, columns_[i]);
      }
      key = static_cast<Word>(hash_words(values));
      at = probe_many(table, values, key);
    }
    if (groups_[at].size == 0) {
      groups_[at] = {key, 1, covered_};
      ++group_count_;
    } else {
      add_to(groups_[at], covered_);
    }
  }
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

void ColumnIndex::add_to(Group& group, RowId row) {
  if ((group.size & (group.size - 1)) == 0) {
    const std::size_t start = rows_.size();
    if (start + 2 * std::size_t{group.size} > std::numeric_limits<std::uint32_t>::max()) {
      throw std::bad_alloc();
    }
    RowId* moved = rows_.extend(2 * std::size_t{group.size});
    std::ranges::copy(rows_of(group), moved);
    group.start = to_u32(start);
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
