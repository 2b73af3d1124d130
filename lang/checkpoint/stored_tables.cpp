// A table's live rows are stored as their number, and then runs of rows that have one age.

#include "lang/checkpoint/stored_tables.h"

namespace roe {
namespace {

// Dead rows are stored apart, so their flag is free to mark an input row.
constexpr Word kInput = kDead;

// A run stays in the cache while it is translated.
constexpr std::size_t kMostRunWords = 1 << 15;

bool has_distinct_keys(const Table& table) {
  constexpr RowId kAhead = 16;
  for (RowId row = 0; row < table.size(); ++row) {
    table.prefetch(table.key(std::min(row + kAhead, table.size() - 1)));
    if (!table.is_dead(row) && table.find(table.key(row)) != row) {
      return false;
    }
  }
  return true;
}

}  // namespace

void write_live_rows(ByteWriter& out, CellWriter& cells, const Table& table,
                     const std::vector<bool>& is_input) {
  out.number(table.live());
  const std::span<const Table::Age> ages = table.ages();
  Buffer<Word> run;
  for (std::size_t age = 0; age < ages.size(); ++age) {
    const RowId end = age + 1 < ages.size() ? ages[age + 1].first : table.size();
    for (RowId row = ages[age].first; row < end; run.clear()) {
      for (; row < end && run.size() < kMostRunWords; ++row) {
        if (!table.is_dead(row)) {
          run.append({table.row(row), table.width()});
          run[run.size() - 1] |= row < is_input.size() && is_input[row] ? kInput : 0;
        }
      }
      if (!run.empty()) {
        out.number(ages[age].epoch);
        out.number(run.size() / table.width());
        cells.write(run);
      }
    }
  }
}

void write_dead_rows(ByteWriter& out, CellWriter& cells, const EGraph& graph, TableId id) {
  const Table& table = graph.table(id);
  std::vector<RowId> rows;
  Buffer<Word> words;
  for (RowId row = 0; rows.size() < table.size() - table.live(); ++row) {
    if (table.is_dead(row)) {
      rows.push_back(row);
      for (std::uint32_t column = 0; column < table.width(); ++column) {
        words.push_back(
            cells.if_still_held({graph.schema(id).columns[column], table.value(row, column)}));
      }
    }
  }
  out.list(rows);
  cells.write(words);
  out.list(table.ages());
  out.number(graph.rows_before_scope(id));
}

StoredTable::StoredTable(ByteReader& in, CellReader& cells, EGraph& graph, TableId id, Epoch epoch)
    : id_(id), schema_(graph.schema(id)), epoch_(epoch) {
  const std::size_t width = schema_.columns.size();
  const std::size_t rows = in.number_below(
      std::min(Table::kMaxRows, in.left() / (width * sizeof(Word))) + 1, "a number of rows");
  const Word flags = (schema_.is_function() ? 0 : kSubsumed) | (schema_.holds_nodes() ? kInput : 0);
  words_.reserve(rows * width);
  for (std::size_t row = 0; row < rows;) {
    if (const Epoch age = in.number(); ages_.empty() || age != ages_.back().epoch) {
      note_age(age, row);
    }
    const std::size_t count = in.number_below(rows - row + 1, "a run of rows");
    require_well_formed(count != 0, "it has a run of no rows");
    cells.read(schema_.columns, count, words_, flags);
    for (; row * width < words_.size(); ++row) {
      if (Word& result = words_[(row + 1) * width - 1]; (result & kInput) != 0) {
        result &= ~kInput;
        graph.input_rows().add(id, Key(words_).subspan(row * width, width - 1));
      }
    }
  }
}

void StoredTable::note_age(Epoch age, std::size_t row) {
  require_well_formed(
      age <= epoch_ && (ages_.empty() ? age > 0 && row == 0
                                      : age > ages_.back().epoch && row > ages_.back().first),
      "its rows are not in the order of their ages");
  ages_.push_back({age, to_u32(row)});
}

// The live rows move up, from the last one back, to make room.
void StoredTable::read_dead_rows(ByteReader& in, CellReader& cells) {
  const std::size_t width = schema_.columns.size();
  const std::vector<RowId> rows = in.list<RowId>();
  Buffer<Word> dead;
  cells.read_dead(schema_.columns, rows.size(), dead);
  words_.extend(dead.size());
  const std::size_t size = words_.size() / width;
  dead_ = to_u32(rows.size());
  for (std::size_t left = rows.size(), end = size; left != 0; end = rows[--left]) {
    const std::size_t row = rows[left - 1];
    require_well_formed(row < end && row + 1 >= left && size <= Table::kMaxRows,
                        "its dead rows are out of order");
    Word* const after = words_.data() + (row + 1) * width;
    std::memmove(after, after - left * width, (end - row - 1) * width * sizeof(Word));
    std::copy_n(&dead[(left - 1) * width], width, after - width);
    after[-1] |= kDead;
  }
  ages_.clear();
  for (const Table::Age age : in.list<Table::Age>()) {
    note_age(age.epoch, age.first);
  }
  rows_before_scope_ = in.number_below(size + 1, "a number of rows");
  require_well_formed(ages_.empty() ? size == 0 : ages_.back().first < size,
                      "its ages do not fit its rows");
  require_well_formed(
      rows_before_scope_ == size ||
          std::ranges::binary_search(ages_, rows_before_scope_, {}, &Table::Age::first),
      "a scope starts among rows of one age");
}

Table StoredTable::finish(unsigned threads) {
  if (words_.empty()) {
    return Table(schema_.arity());
  }
  Table table(schema_.arity(), std::move(words_), std::move(ages_), threads, dead_);
  require_well_formed(has_distinct_keys(table), "two rows of a table have the same arguments");
  return table;
}

}  // namespace roe
