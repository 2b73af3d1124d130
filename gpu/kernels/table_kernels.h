#pragma once

// A table on the device, and the kernels that fill, index and tidy one. A kernel is a functor that
// takes one thread's number.

#include "gpu/kernels/device_span.h"

namespace roe::gpu {

/// Rows in the host's format, with an open-addressing index on their signatures. A slot is 0, or a
/// row's number plus one. Dead rows keep their slots, and lookups pass over them.
struct TableView {
  Words words;
  Words slots;
  DeviceSpan<std::uint8_t> is_class;  ///< By column.
  std::uint32_t op = 0;
  std::uint32_t arity = 0;
  std::uint32_t hash_mask = 0;

  ROE_HOST_DEVICE Word& cell(RowId row, std::uint32_t column) const {
    return words[std::size_t{row} * (arity + 1) + column];
  }
  ROE_HOST_DEVICE Word value(RowId row, std::uint32_t column) const {
    return shared::peek(cell(row, column)) & kValueMask;
  }
  ROE_HOST_DEVICE Word flags(RowId row) const {
    return shared::peek(cell(row, arity)) & ~kValueMask;
  }

  template <class GetKey>
  ROE_HOST_DEVICE std::uint32_t signature(std::uint32_t size, const GetKey& key) const {
    RowSignature hash(op, size);
    for (std::uint32_t i = 0; i < size; ++i) {
      hash.add(key(i));
    }
    return hash.value() & hash_mask;
  }

  ROE_HOST_DEVICE std::size_t home(std::uint32_t hash) const {
    return high_half(std::uint64_t{hash} * slots.size());
  }
  ROE_HOST_DEVICE std::size_t after(std::size_t slot) const {
    return slot + 1 == slots.size() ? 0 : slot + 1;
  }

  /// The live row whose argument `i` is `key(i)`, or `kNoRow`. Not in a kernel that links rows.
  template <class GetKey>
  ROE_HOST_DEVICE RowId find(const GetKey& key) const {
    if (slots.size() == 0) {
      return kNoRow;
    }
    for (std::size_t at = home(signature(arity, key)); slots[at] != 0; at = after(at)) {
      const RowId row = slots[at] - 1;
      Word difference = flags(row) & kDead;
      for (std::uint32_t i = 0; i < arity; ++i) {
        difference |= cell(row, i) ^ key(i);
      }
      if (difference == 0) {
        return row;
      }
    }
    return kNoRow;
  }

  ROE_HOST_DEVICE void link(RowId row, std::uint32_t hash) const {
    std::size_t at = home(hash);
    while (!shared::replace(slots[at], 0, row + 1)) {
      at = after(at);
    }
  }
  ROE_HOST_DEVICE void link(RowId row) const {
    link(row, signature(arity, [&](std::uint32_t i) { return cell(row, i); }));
  }
};

using Tables = DeviceSpan<TableView>;

/// A table's live rows, sorted by a hash of some columns and then by number. `buckets` says where
/// each value of the hash's top bits starts, so a search takes a step or two.
struct IndexView {
  Longs entries;  ///< The hash in the high half, and the row in the low one.
  Words buckets;

  ROE_HOST_DEVICE std::size_t bucket_of(std::uint32_t hash) const {
    return high_half(std::uint64_t{hash} * (buckets.size() - 1));
  }

  /// The entries of the rows among `rows` that have this hash.
  ROE_HOST_DEVICE RowRange find(std::uint32_t hash, RowRange rows) const {
    const std::size_t bucket = bucket_of(hash);
    const std::uint64_t high = hash * kOneHigh;
    const std::size_t limit = buckets[bucket + 1];
    const std::size_t begin = first_not_below(entries, buckets[bucket], limit, high + rows.begin);
    return {low_half(begin), low_half(first_not_below(entries, begin, limit, high + rows.end))};
  }
};

/// Moves one op's rows from an image into an empty table.
struct UnpackRows {
  Words results;
  Words children;
  Words signatures;
  Words flags;
  TableView table;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const RowId row = low_half(i);
    for (std::uint32_t column = 0; column < table.arity; ++column) {
      table.cell(row, column) = children[i * table.arity + column];
    }
    table.cell(row, table.arity) = results[i] | ((flags[i] & 1) != 0 ? kSubsumed : 0);
    table.link(row, signatures[i] & table.hash_mask);
  }
};

struct LinkRows {
  TableView table;
  RowId first;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    if (const RowId row = first + low_half(i); (table.flags(row) & kDead) == 0) {
      table.link(row);
    }
  }
};

/// Replays the entries of a `FlagLog`. One for a row that the device never had finds nothing.
struct FlagRows {
  Tables tables;
  Words log;
  Longs starts;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t at = starts[i];
    const TableView table = tables[log[at]];
    const RowId row = table.find([&](std::uint32_t column) { return log[at + 2 + column]; });
    if (row != kNoRow) {
      shared::set_bits(table.cell(row, table.arity), log[at + 1]);
    }
  }
};

struct MarkLiveRows {
  TableView table;
  Longs marks;

  ROE_HOST_DEVICE void operator()(std::size_t row) const {
    marks[row] = (table.flags(low_half(row)) & kDead) == 0 ? 1 : 0;
  }
};

struct MoveLiveRows {
  TableView from;
  Totals live;
  TableView to;

  ROE_HOST_DEVICE void operator()(std::size_t row) const {
    if (live.count(row) != 0) {
      const RowId moved = low_half(live.before(row));
      for (std::uint32_t column = 0; column <= from.arity; ++column) {
        to.cell(moved, column) = from.cell(low_half(row), column);
      }
      to.link(moved);
    }
  }
};

/// Dead rows get a 33rd bit, which sorts them past every bucket.
struct HashColumns {
  TableView table;
  Words columns;
  Longs hashes;
  Words rows;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const RowId row = low_half(i);
    const auto key = [&](std::uint32_t k) { return table.value(row, columns[k]); };
    hashes[i] =
        (table.flags(row) & kDead) != 0 ? kOneHigh : table.signature(low_half(columns.size()), key);
    rows[i] = row;
  }
};

/// Takes as many threads as there are entries or buckets, whichever is more.
struct FillIndex {
  Longs sorted_hashes;
  Words sorted_rows;
  IndexView index;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    if (i < index.entries.size()) {
      index.entries[i] = sorted_hashes[i] * kOneHigh + sorted_rows[i];
    }
    if (i < index.buckets.size()) {
      const std::uint64_t buckets = index.buckets.size() - 1;
      const std::uint64_t least_hash = (i * kOneHigh + buckets - 1) / buckets;
      index.buckets[i] =
          low_half(first_not_below(sorted_hashes, 0, sorted_hashes.size(), least_hash));
    }
  }
};

/// Reads running totals at some positions, for the host.
struct GatherTotals {
  Totals totals;
  Longs positions;
  Longs gathered;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    gathered[i] = totals.before(positions[i]);
  }
};

}  // namespace roe::gpu
