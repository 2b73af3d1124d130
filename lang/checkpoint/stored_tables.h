#pragma once

#include "lang/checkpoint/cells.h"

namespace roe {

/// The live rows in their order, with their ages and marks. `is_input` is by row, and may be short.
void write_live_rows(ByteWriter& out, CellWriter& cells, const Table& table,
                     const std::vector<bool>& is_input);

/// Call after all else that holds values. A matcher counts dead rows when it chooses a step, so
/// without them a loaded graph would give its matches in another order.
void write_dead_rows(ByteWriter& out, CellWriter& cells, const EGraph& graph, TableId id);

/// A table that is being read.
class StoredTable {
 public:
  /// Reads the live rows, and lists the input rows in the graph. None may be newer than `epoch`.
  StoredTable(ByteReader& in, CellReader& cells, EGraph& graph, TableId id, Epoch epoch);

  void read_dead_rows(ByteReader& in, CellReader& cells);
  Table finish(unsigned threads);

  TableId id() const { return id_; }
  RowId rows_before_scope() const { return rows_before_scope_; }

 private:
  void note_age(Epoch age, std::size_t row);

  TableId id_;
  const Schema& schema_;
  Epoch epoch_;
  Buffer<Word> words_;
  std::vector<Table::Age> ages_;
  std::uint32_t dead_ = 0;
  RowId rows_before_scope_ = 0;
};

}  // namespace roe
