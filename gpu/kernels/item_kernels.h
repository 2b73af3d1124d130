#pragma once

// Items are keys from many sources, numbered as one sequence so that one launch serves them all:
// rows to insert, or matches to deduplicate. These kernels find the first of each set of equal
// ones.

#include "gpu/kernels/device_span.h"

namespace roe::gpu {

/// A word for each item of a run. One word, or else `constant`, stands for all of them.
struct ItemColumn {
  Words words = {};
  Word constant = 0;

  ROE_HOST_DEVICE Word operator[](std::size_t item) const {
    return words.size() == 0 ? constant : words[words.size() == 1 ? 0 : item];
  }
};

/// Items of one shape. Two items are equal if they have the same group and the same key.
struct ItemRun {
  std::uint32_t group = 0;
  std::uint32_t key_size = 0;  ///< The key is its first columns.
  std::uint64_t weight = 1;    ///< What an item counts, if it is the first of its kind.
  std::uint32_t first_column = 0;
  std::uint32_t columns = 0;
};

struct ItemsView {
  struct Item {
    std::size_t owner;
    std::size_t rank;
    const ItemRun& run;
    DeviceSpan<ItemColumn> columns;

    ROE_HOST_DEVICE Word operator()(std::uint32_t column) const { return columns[column][rank]; }
  };

  Totals run_sizes;
  DeviceSpan<ItemRun> runs;
  DeviceSpan<ItemColumn> columns;

  ROE_HOST_DEVICE Item operator[](std::size_t number) const {
    const auto [owner, rank] = run_sizes.locate(number);
    const ItemRun& run = runs[owner];
    return {owner, rank, run, columns.subspan(run.first_column, run.columns)};
  }
};

/// Lists the numbers of the marked items, or with no marks of all.
struct ListItems {
  Totals marked;
  Words numbers;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    if (marked.ends.size() == 0) {
      numbers[i] = low_half(i);
    } else if (marked.count(i) != 0) {
      numbers[marked.before(i)] = low_half(i);
    }
  }
};

/// Gives each listed item the value to sort it by: its signature, its group, or one key column.
struct SortKeys {
  static constexpr std::uint32_t kBySignature = ~0U;
  static constexpr std::uint32_t kByGroup = ~0U - 1;

  ItemsView items;
  Words numbers;
  std::uint32_t by;
  std::uint64_t mask;
  Longs keys;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const ItemsView::Item item = items[numbers[i]];
    if (by != kBySignature) {
      keys[i] = by == kByGroup ? item.run.group : (by < item.run.key_size ? item(by) : 0);
      return;
    }
    std::uint64_t signature = mix(item.run.group + 1);
    for (std::uint32_t column = 0; column < item.run.key_size; ++column) {
      signature = mix(signature ^ item(column));
    }
    keys[i] = mix(signature) & mask;
  }

  ROE_HOST_DEVICE static std::uint64_t mix(std::uint64_t word) {
    word *= 0xD6E8FEB86659FD93;
    return word ^ word >> 32;
  }
};

/// Compares each sorted item in full with the one before it. If two differ but have one signature,
/// equal items may have been kept apart: the last mark, which belongs to no item, then says so.
struct MarkFirsts {
  ItemsView items;
  Words numbers;
  Longs signatures;  ///< Empty where the order is exact.
  Longs marks;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const ItemsView::Item item = items[numbers[i]];
    const bool may_repeat =
        i != 0 && (signatures.size() == 0 || signatures[i] == signatures[i - 1]);
    if (may_repeat && are_equal(items[numbers[i - 1]], item)) {
      return;
    }
    marks[numbers[i]] = item.run.weight;
    if (may_repeat && signatures.size() != 0) {
      shared::store(marks[marks.size() - 1], std::uint64_t{1});
    }
  }

  ROE_HOST_DEVICE static bool are_equal(const ItemsView::Item& a, const ItemsView::Item& b) {
    bool equal = a.run.group == b.run.group;
    for (std::uint32_t column = 0; equal && column < a.run.key_size; ++column) {
      equal = a(column) == b(column);
    }
    return equal;
  }
};

/// Where one run's items are copied to.
struct CopyTarget {
  Words words;
  std::size_t item_stride;
  std::size_t column_stride;
};

/// Copies the columns after the key, of the marked items or with no marks of all.
struct CopyItems {
  ItemsView items;
  Totals marked;
  DeviceSpan<CopyTarget> targets;  ///< By run.

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const bool takes_all = marked.ends.size() == 0;
    if (!takes_all && marked.count(i) == 0) {
      return;
    }
    const ItemsView::Item item = items[i];
    const CopyTarget target = targets[item.owner];
    const std::size_t rank =
        takes_all ? item.rank : marked.before(i) - marked.before(i - item.rank);
    for (std::uint32_t column = item.run.key_size; column < item.run.columns; ++column) {
      target
          .words[rank * target.item_stride + (column - item.run.key_size) * target.column_stride] =
          item(column);
    }
  }
};

}  // namespace roe::gpu
