// The rounds of a `Rebuild`: finding the rows that hold displaced values, and rewriting them.

#include <algorithm>
#include <array>
#include <atomic>

#include "egraph/rebuild.h"
#include "egraph/stale_rows.h"
#include "support/distinct.h"

namespace roe {
namespace {

// Rows rewritten at a time. Fixed, because it decides the order of the new rows.
constexpr std::size_t kChunk = 16384;

// How many rows a sweep covers in the time of one index lookup or insertion.
constexpr std::size_t kSweptPerLookup = 12;

}  // namespace

// Groups the round's words by sort, and lists the tables that could hold them.
void Rebuild::list_displaced(std::size_t begin, std::size_t end) {
  std::vector<RebuildScratch::DisplacedWords>& by_sort = scratch_.displaced_by_sort;
  for (const SortId sort : scratch_.sorts) {
    by_sort[index_of(sort)].words.clear();
  }
  by_sort.resize(graph_.values_.sort_count());
  scratch_.sorts.clear();
  scratch_.tables.clear();
  for (const auto& [sort, word] : std::span(graph_.displaced_).subspan(begin, end - begin)) {
    if (by_sort[index_of(sort)].words.empty()) {
      scratch_.sorts.push_back(sort);
    }
    by_sort[index_of(sort)].words.push_back(word);
  }
  bool has_looked_up = false;
  for (const SortId sort : scratch_.sorts) {
    auto& [words, absent_until] = by_sort[index_of(sort)];
    absent_until = graph_.values_.sort(sort).is_class()
                       ? graph_.commit_log_.last_epoch_without(std::ranges::min(words))
                       : std::nullopt;
    const std::span<const TableId> users = graph_.tables_using(sort);
    if (users.size() >= TableUses::kLeastTables + 8 * words.size() + graph_.touched_.size() &&
        graph_.table_uses_.catch_up(graph_, users.size())) {
      has_looked_up = true;
      for (const Word word : words) {
        graph_.table_uses_.list_makers(word, scratch_.tables);
        graph_.table_uses_.list_users(word, scratch_.tables);
      }
    } else {
      scratch_.tables.insert(scratch_.tables.end(), users.begin(), users.end());
    }
  }
  if (has_looked_up) {
    scratch_.tables.insert(scratch_.tables.end(), graph_.touched_.begin(), graph_.touched_.end());
  }
  std::erase_if(scratch_.tables, [this](TableId id) {
    return index_of(id) >= graph_.table_count() || graph_.table(id).live() == 0;
  });
  if (scratch_.sorts.size() > 1 || has_looked_up) {
    keep_distinct(scratch_.tables);
  }
}

// Functions go first: as in egglog, a merge does not see the congruences of its own round.
void Rebuild::run_round(std::size_t begin, std::size_t end) {
  list_displaced(begin, end);
  for (const bool functions : {true, false}) {
    for (const TableId id : scratch_.tables) {
      if (graph_.schema(id).is_function() == functions && !(functions && is_early_) &&
          find_stale_rows(id)) {
        rewrite_stale_rows(id);
      }
    }
  }
}

// Lists the table's stale rows in `scratch_.stale`. Returns false if there are none.
bool Rebuild::find_stale_rows(TableId id) {
  const Schema& schema = graph_.schema(id);
  const Table& table = graph_.table(id);
  std::size_t lookups = 0;
  RowId first = table.size();
  scratch_.columns.clear();
  for (std::uint32_t column = 0; column <= schema.arity(); ++column) {
    const auto& [words, absent_until] =
        scratch_.displaced_by_sort[index_of(schema.columns[column])];
    if (!words.empty()) {
      scratch_.columns.push_back(column);
      lookups += words.size();
      first = std::min(first, absent_until ? table.first_after(*absent_until) : 0);
    }
  }
  if (first == table.size()) {
    return false;
  }
  scratch_.stale.clear();
  // A search that is under way needs its indexes as they are.
  if (!is_early_ && prefers_indexes(id, first, lookups)) {
    find_by_indexes(id);
  } else {
    find_by_sweep(id, first);
  }
  if (is_early_) {
    choose_rows_to_twin(id);
  }
  return !scratch_.stale.empty();
}

// Drops sealed rows from the stale list, unless their key is stale and they have no twin yet.
void Rebuild::choose_rows_to_twin(TableId id) {
  const Table& table = graph_.table(id);
  const std::vector<SortId>& sorts = graph_.schema(id).columns;
  std::vector<bool>& has_twin = graph_.early_.has_twin[id];
  has_twin.resize(table.sealed());
  std::size_t kept = 0;
  for (const RowId row : scratch_.stale) {
    const auto is_stale = [&](std::uint32_t column) {
      const Word word = table.value(row, column);
      return column < table.arity() && graph_.canonical(sorts[column], word) != word;
    };
    if (row >= table.sealed()) {
      scratch_.stale[kept++] = row;
    } else if (!has_twin[row] && std::ranges::any_of(scratch_.columns, is_stale)) {
      scratch_.stale[kept++] = row;
      has_twin[row] = true;
      ++graph_.early_.twinned_rows;
    }
  }
  scratch_.stale.resize(kept);
}

void Rebuild::rewrite_stale_rows(TableId id) {
  for (std::size_t at = 0; at < scratch_.stale.size(); at += kChunk) {
    const auto rows =
        std::span(scratch_.stale).subspan(at, std::min(kChunk, scratch_.stale.size() - at));
    shorten_paths();
    if (graph_.schema(id).is_function()) {
      rewrite_one_by_one(id, rows);
    } else {
      rewrite_in_bulk(id, rows);
    }
    count_work(rows.size());
  }
}

// Indexes are brought up to date only after sweeps have cost as much as updating them would.
bool Rebuild::prefers_indexes(TableId id, RowId first, std::size_t lookups) {
  Table& table = graph_.tables_[index_of(id)];
  const std::size_t sweep = std::size_t{table.size() - first} * scratch_.columns.size();
  if ((lookups + 4) * kSweptPerLookup > sweep) {
    return false;
  }
  std::size_t missing = 0;
  for (const std::uint32_t& column : scratch_.columns) {
    missing += table.size() - table.index({&column, 1}).covered();
  }
  std::size_t& swept = graph_.states_[index_of(id)].swept;
  if (swept + sweep < missing * kSweptPerLookup) {
    swept += sweep;
    return false;
  }
  // What is left counts towards the indexes of other columns.
  swept -= std::min(swept, missing * kSweptPerLookup);
  return true;
}

void Rebuild::find_by_indexes(TableId id) {
  Table& table = graph_.tables_[index_of(id)];
  for (const std::uint32_t& column : scratch_.columns) {
    ColumnIndex& index = table.index({&column, 1});
    index.extend(table, table.size(), workers_, poll_);
    for (const Word word :
         scratch_.displaced_by_sort[index_of(graph_.schema(id).columns[column])].words) {
      for (const RowId row : index.find(word)) {
        if (!table.is_dead(row)) {
          scratch_.stale.push_back(row);
        }
      }
    }
  }
  keep_distinct(scratch_.stale);
}

void Rebuild::find_by_sweep(TableId id, RowId first_row) {
  const Table& table = graph_.table(id);
  const StaleRows stale_rows(graph_.values_, graph_.classes_, graph_.containers_, table,
                             graph_.schema(id).columns, scratch_.columns);
  // Each piece writes its rows to its own part of the list, and the gaps are then removed.
  constexpr std::size_t kPieces = 64;
  std::array<std::size_t, kPieces> counts;
  const std::size_t at_once = (workers_.threads() == 1 ? 1 : kPieces) * grain::kRows;
  for (std::size_t first = first_row; first < table.size(); first += at_once) {
    const std::size_t size = std::min(at_once, table.size() - first);
    RowId* found = scratch_.stale.extend(size);
    workers_.for_pieces(size, grain::kRows, [&](std::size_t begin, std::size_t end) {
      counts[begin / grain::kRows] =
          stale_rows.list({to_u32(first + begin), to_u32(first + end)}, found + begin);
    });
    RowId* kept = found + counts[0];
    for (std::size_t begin = grain::kRows; begin < size; begin += grain::kRows) {
      std::memmove(kept, found + begin, counts[begin / grain::kRows] * sizeof(RowId));
      kept += counts[begin / grain::kRows];
    }
    scratch_.stale.resize(static_cast<std::size_t>(kept - scratch_.stale.begin()));
    count_work(size / kSweptPerLookup);
  }
}

void Rebuild::rewrite_one_by_one(TableId id, std::span<const RowId> rows) {
  Table& table = graph_.touch(id);
  const Schema& schema = graph_.schema(id);
  scratch_.rewritten.resize(table.arity());
  for (const RowId row : rows) {
    if (!table.is_dead(row)) {
      for (std::uint32_t column = 0; column < table.arity(); ++column) {
        scratch_.rewritten[column] =
            graph_.canonical(schema.columns[column], table.value(row, column));
      }
      const Word value = table.row(row)[table.arity()];
      table.kill(row);
      write(id, scratch_.rewritten, value);
      collect_own_values({});
    }
  }
}

void Rebuild::rewrite_in_bulk(TableId id, std::span<const RowId> rows) {
  Table& table = graph_.touch(id);
  const Schema& schema = graph_.schema(id);
  const std::size_t width = table.width();
  scratch_.rewritten.resize(rows.size() * width);
  // Rows are in order, so the sealed ones, which an early round leaves as they are, come first.
  const auto spared = static_cast<std::size_t>(
      is_early_ ? std::ranges::lower_bound(rows, table.sealed()) - rows.begin() : 0);
  table.note_deaths(rows.subspan(spared));
  std::atomic<bool> has_subsumed = false;
  workers_.for_pieces(rows.size(), grain::kKeys, [&](std::size_t begin, std::size_t end) {
    Word results = 0;
    for (std::size_t i = std::max(begin, spared); i < end; ++i) {
      __builtin_prefetch(table.row(rows[std::min(i + 16, end - 1)]), 1);
      results |= table.row(rows[i])[width - 1];
      table.mark_dead(rows[i]);
    }
    if ((results & kSubsumed) != 0) {
      has_subsumed = true;
    }
    for (std::uint32_t column = 0; column < width; ++column) {
      const SortId sort = schema.columns[column];
      const auto rewrite = [&, out = scratch_.rewritten.data() + column,
                            in = table.row(0) + column](const auto& canonical) {
        for (std::size_t i = begin; i < end; ++i) {
          out[i * width] = canonical(in[rows[i] * width] & kValueMask);
        }
      };
      if (graph_.values_.sort(sort).is_class()) {
        rewrite([&](Word word) { return graph_.classes_.leader(word); });
      } else {
        rewrite([&](Word word) { return graph_.canonical(sort, word); });
      }
    }
  });

  scratch_.keys.clear();
  for (std::uint32_t column = 0; column < table.arity(); ++column) {
    scratch_.keys.push_back({scratch_.rewritten.data() + column, width});
  }
  graph_.add_many_to(id, {scratch_.keys, rows.size()},
                     {scratch_.rewritten.data() + table.arity(), width}, workers_);
  for (std::size_t i = 0; has_subsumed && i < rows.size(); ++i) {
    if (table.is_subsumed(rows[i])) {
      table.subsume(table.find({scratch_.rewritten.data() + i * width, table.arity()}));
    }
  }
}

}  // namespace roe
