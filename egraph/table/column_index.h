#pragma once

#include <array>
#include <span>
#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"
#include "support/hash.h"
#include "support/workers.h"

namespace roe {

class Table;

/// Groups a table's rows by the values of some columns, and grows as the table does.
///
/// A group lists its rows in ascending order, so its old rows and its new rows are two runs. Dead
/// rows stay listed. A group's size therefore does not depend on when the index was built, and
/// neither does a search that chooses steps by group size.
class ColumnIndex {
 public:
  explicit ColumnIndex(std::span<const std::uint32_t> columns)
      : columns_(columns.begin(), columns.end()) {}

  const std::vector<std::uint32_t>& columns() const { return columns_; }

  /// The index knows the rows below this one.
  RowId covered() const { return covered_; }

  /// Indexes the rows below `end`. If that adds any row, spans from `find` become invalid.
  void extend(const Table& table, RowId end, Workers& workers, const Poll& poll);

  /// Forgets the rows, and keeps the memory.
  void clear();

  /// Forgets the rows from `end` on, which the table must still have.
  void truncate(const Table& table, RowId end);

  /// The rows that hold `value`, in an index on one column.
  std::span<const RowId> find(Word value) const {
    return may_hold(value) ? rows_of(groups_[probe(value, [](const Group&) { return true; })])
                           : std::span<const RowId>();
  }

  /// Looks up `count` tuples of values, which are stored one after another and have a value for
  /// each column. Calls `take(i, rows)` for each that has rows.
  template <class Take>
  void find_many(const Table& table, const Word* values, std::size_t count,
                 const Take& take) const {
    std::array<Lead, kLeads> leads;
    for (std::size_t first = 0; first < count; first += kLeads) {
      const std::size_t found = find_leads(table, values + first * columns_.size(),
                                           std::min(count - first, kLeads), leads.data());
      for (const RowId* const rows = rows_.data();
           const auto [item, group] : std::span(leads).first(found)) {
        take(first + item,
             std::span(group->size == 1 ? &group->start : rows + group->start, group->size));
      }
    }
  }

 private:
  friend class ParallelIndexing;

  struct Group {
    Word key;  // The value, or for several columns their hash.
    std::uint32_t size;
    std::uint32_t start;  // Into `rows_`, with room up to a power of two; for one row, that row.
  };

  // A tuple that has rows.
  struct Lead {
    std::size_t item;
    const Group* group;
  };
  static constexpr std::size_t kLeads = 256;

  // A larger index is unlikely to be in the processor's cache.
  static constexpr std::size_t kCachedGroups = 4096;

  std::size_t find_leads(const Table& table, const Word* values, std::size_t count,
                         Lead* leads) const;

  std::span<const RowId> rows_of(const Group& group) const {
    return {group.size <= 1 ? &group.start : rows_.data() + group.start, group.size};
  }

  static constexpr std::size_t kMostRowWords = ~std::uint32_t{0};

  static bool is_full(const Group& group) { return (group.size & (group.size - 1)) == 0; }

  void move_rows(Group& group, std::size_t start) {
    const RowId* const rows = rows_of(group).data();
    for (std::uint32_t i = 0; i < group.size; ++i) {
      rows_[start + i] = rows[i];
    }
    group.start = to_u32(start);
  }

  // Classes made together tend to be looked up together, so neighbours share a cache line.
  std::size_t home(Word key) const {
    return ((key / 4 * 0x9E3779B97F4A7C15ULL) >> shift_) ^ (key % 4);
  }

  bool may_hold(Word key) const {
    return ((filter_[key / 64 & (filter_.size() - 1)] >> (key % 64)) & 1) != 0;
  }

  template <class Confirm>
  std::size_t probe(Word key, const Confirm& confirm) const {
    std::size_t at = home(key);
    while (groups_[at].size != 0 && (groups_[at].key != key || !confirm(groups_[at]))) {
      at = (at + 1) & (groups_.size() - 1);
    }
    return at;
  }

  // The key of a row's group, and whether a group with that key is the row's.
  Word key_of(const Table& table, RowId row) const;
  bool is_group_of(const Table& table, const Group& group, RowId row) const;

  void extend_filter(const Table& table, RowId end);
  void extend_alone(const Table& table, RowId end, const Poll& poll);
  void add_row(const Table& table, Word key, RowId row);
  void add_to(Group& group, Word key, RowId row);
  void remove_group(std::size_t gap);
  void grow(unsigned doublings);
  void grow_for(RowId end);

  std::vector<std::uint32_t> columns_;
  Buffer<Group> groups_ = Buffer<Group>::zeroed(8);
  unsigned shift_ = 61;
  std::size_t group_count_ = 0;
  Buffer<RowId> rows_;
  RowId covered_ = 0;

  // Most lookups find nothing. This bit filter answers those from the cache, without a branch.
  Buffer<std::uint64_t> filter_ = Buffer<std::uint64_t>::zeroed(32);
  RowId filtered_ = 0;
};

}  // namespace roe
