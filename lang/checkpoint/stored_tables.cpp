// A table is stored as its number of rows, and then runs of rows that have one age.

#include "lang/checkpoint/stored_tables.h"

namespace roe {
namespace {

// No dead row is stored, so its flag is free to mark an input row.
constexpr Word kInput = kDead;

// A run stays in the cache while it is translated.
constexpr std::size_t kMostRunWords = 1 << 15;

bool has_distinct_keys(const Table& table) {
  constexpr RowId kAhead = 16;
  for (RowId row = 0; row < table.size(); ++row) {
    table.prefetch(table.key(std::min(row + kAhead, table.size() - 1)));
    if (table.find(table.key(row)) != row) {
      return false;
    }
  }
  return true;
}

}  // namespace

void write_table(ByteWriter& out, CellWriter& cells, const Table& table,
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

Table read_table(ByteReader& in, CellReader& cells, EGraph& graph, TableId id, Epoch epoch,
                 unsigned threads) {
  const Schema& schema = graph.schema(id);
  const std::size_t width = schema.columns.size();
  const std::size_t rows = in.number_below(
      std::min(Table::kMaxRows, in.left() / (width * sizeof(Word))) + 1, "a number of rows");
  const Word flags = (schema.is_function() ? 0 : kSubsumed) | (schema.holds_nodes() ? kInput : 0);
  Buffer<Word> words;
  words.reserve(rows * width);
  std::vector<Table::Age> ages;
  for (std::size_t row = 0; row < rows;) {
    const Epoch age = in.number();
    const std::size_t count = in.number_below(rows - row + 1, "a run of rows");
    require_well_formed(count != 0 && age <= epoch && age >= (ages.empty() ? 1 : ages.back().epoch),
                        "its rows are not in the order of their ages");
    if (ages.empty() || age != ages.back().epoch) {
      ages.push_back({age, to_u32(row)});
    }
    cells.read(schema.columns, count, words, flags);
    for (; row * width < words.size(); ++row) {
      if (Word& result = words[(row + 1) * width - 1]; (result & kInput) != 0) {
        result &= ~kInput;
        graph.input_rows().add(id, Key(words).subspan(row * width, width - 1));
      }
    }
  }
  if (rows == 0) {
    return Table(schema.arity());
  }
  Table table(schema.arity(), std::move(words), std::move(ages), threads);
  require_well_formed(has_distinct_keys(table), "two rows of a table have the same arguments");
  return table;
}

}  // namespace roe
