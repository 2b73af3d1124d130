#pragma once

// The kernels that change a resident graph: insertion, unions and the sweep for stale rows.

#include "gpu/kernels/item_kernels.h"
#include "gpu/kernels/table_kernels.h"

namespace roe::gpu {

/// A lock-free union-find. The smaller id leads, so the outcome does not depend on any race.
struct ClassesView {
  Words parents;

  /// Halves the path. Only a leader is ever compared and swapped, and this writes to none.
  ROE_HOST_DEVICE Word find(Word id) const {
    for (Word parent = shared::load(parents[id]); parent != id;
         parent = shared::load(parents[id])) {
      const Word above = shared::load(parents[parent]);
      if (above != parent) {
        shared::store(parents[id], above);
      }
      id = above;
    }
    return id;
  }

  /// True for exactly one of the threads that join the same two sets.
  ROE_HOST_DEVICE bool unite(Word a, Word b) const {
    while (a != b) {
      a = find(a);
      b = find(b);
      const Word loser = a < b ? b : a;
      if (a != b && shared::replace(parents[loser], loser, a < b ? a : b)) {
        return true;
      }
    }
    return false;
  }
};

struct MakeClasses {
  ClassesView classes;

  ROE_HOST_DEVICE void operator()(std::size_t id) const { classes.parents[id] = low_half(id); }
};

/// Points every class at its leader. Each thread writes only its own, and reads the jumps that the
/// others have made, so a long chain takes logarithmic time.
struct FlattenClasses {
  ClassesView classes;

  ROE_HOST_DEVICE void operator()(std::size_t id) const {
    Word parent = shared::load(classes.parents[id]);
    for (Word above = shared::load(classes.parents[parent]); above != parent;
         above = shared::load(classes.parents[parent])) {
      parent = above;
      shared::store(classes.parents[id], parent);
    }
  }
};

/// What to do with a run of items whose group is a table.
struct Insertion {
  enum class Kind : std::uint8_t {
    AddTo,  ///< The column after the key is the row's class, which may carry `kSubsumed`.
    Add,    ///< An absent row gets a fresh class. Every item's class goes to `results`.
    Unite,  ///< No key and no table: two columns of classes.
  };

  Kind kind;
  std::uint32_t account;  ///< Which count of unions is theirs.
  Words results = {};
};

struct MarkAbsent {
  Tables tables;
  ItemsView items;
  DeviceSpan<Insertion> insertions;
  Longs marks;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const ItemsView::Item item = items[i];
    const bool has_key = insertions[item.owner].kind != Insertion::Kind::Unite;
    marks[i] = has_key && tables[item.run.group].find(item) == kNoRow ? 1 : 0;
  }
};

/// `firsts` counts new rows in its low half and fresh classes in its high half, in the order of the
/// items, so ids are the same on every run.
struct AppendRows {
  Tables tables;
  ItemsView items;
  Totals firsts;
  Words first_rows;  ///< By run.
  ClassesView classes;
  Word first_class;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const std::uint64_t weight = firsts.count(i);
    if (weight == 0) {
      return;
    }
    const ItemsView::Item item = items[i];
    const TableView& table = tables[item.run.group];
    const RowId row =
        first_rows[item.owner] + low_half(firsts.before(i) - firsts.before(i - item.rank));
    for (std::uint32_t column = 0; column < table.arity; ++column) {
      table.cell(row, column) = item(column);
    }
    if (high_half(weight) != 0) {
      const Word fresh = first_class + high_half(firsts.before(i));
      classes.parents[fresh] = fresh;
      table.cell(row, table.arity) = fresh;
    } else {
      table.cell(row, table.arity) = item(table.arity);
    }
    table.link(row);
  }
};

/// Every key now has a row. Reads its class, or unites that with the item's.
struct ResolveItems {
  Tables tables;
  ItemsView items;
  DeviceSpan<Insertion> insertions;
  ClassesView classes;
  Words unions;  ///< By account.

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const ItemsView::Item item = items[i];
    const Insertion& insertion = insertions[item.owner];
    if (insertion.kind == Insertion::Kind::Unite) {
      unite(insertion, item(0), item(1));
      return;
    }
    const TableView& table = tables[item.run.group];
    const RowId row = table.find(item);
    if (insertion.kind == Insertion::Kind::Add) {
      insertion.results[item.rank] = table.value(row, table.arity);
      return;
    }
    const Word wanted = item(table.arity);
    if ((wanted & kSubsumed) != 0) {
      shared::set_bits(table.cell(row, table.arity), kSubsumed);
    }
    unite(insertion, table.value(row, table.arity), wanted & kValueMask);
  }

  ROE_HOST_DEVICE void unite(const Insertion& insertion, Word a, Word b) const {
    if (classes.unite(a, b)) {
      shared::increment(unions[insertion.account]);
    }
  }
};

/// The rows of several tables as one sequence, under flattened classes.
struct Sweep {
  Tables tables;
  Totals table_sizes;
  Words ops;
  ClassesView classes;

  ROE_HOST_DEVICE Word canonical(const TableView& table, RowId row, std::uint32_t column) const {
    const Word word = table.value(row, column);
    return table.is_class[column] != 0 ? classes.parents[word] : word;
  }
};

struct MarkStaleRows {
  Sweep sweep;
  Longs marks;

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    const auto [owner, rank] = sweep.table_sizes.locate(i);
    const TableView& table = sweep.tables[sweep.ops[owner]];
    const RowId row = low_half(rank);
    const bool is_live = (table.flags(row) & kDead) == 0;
    bool is_stale = false;
    for (std::uint32_t column = 0; is_live && column <= table.arity; ++column) {
      is_stale = is_stale || sweep.canonical(table, row, column) != table.value(row, column);
    }
    marks[i] = is_stale ? 1 : 0;
  }
};

/// Kills each stale row, and writes its canonical form for insertion, a column after a column.
struct RetireStaleRows {
  Sweep sweep;
  Totals stale;
  DeviceSpan<Words> targets;  ///< By table of the sweep.

  ROE_HOST_DEVICE void operator()(std::size_t i) const {
    if (stale.count(i) == 0) {
      return;
    }
    const auto [owner, rank] = sweep.table_sizes.locate(i);
    const TableView& table = sweep.tables[sweep.ops[owner]];
    const RowId row = low_half(rank);
    const Words target = targets[owner];
    const std::size_t count = target.size() / (table.arity + 1);
    const std::size_t position = stale.before(i) - stale.before(i - rank);
    for (std::uint32_t column = 0; column <= table.arity; ++column) {
      target[column * count + position] =
          sweep.canonical(table, row, column) | (column == table.arity ? table.flags(row) : 0);
    }
    table.cell(row, table.arity) |= kDead;
  }
};

}  // namespace roe::gpu
