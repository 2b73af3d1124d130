#pragma once

#include "lang/checkpoint/cells.h"

namespace roe {

/// The live rows in their order, with their ages and marks. `is_input` is by row, and may be short.
void write_table(ByteWriter& out, CellWriter& cells, const Table& table,
                 const std::vector<bool>& is_input);

/// Also lists its input rows in the graph. No row may be newer than `epoch`.
Table read_table(ByteReader& in, CellReader& cells, EGraph& graph, TableId id, Epoch epoch,
                 unsigned threads);

}  // namespace roe
