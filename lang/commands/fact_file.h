#pragma once

#include "egraph/egraph.h"
#include "support/source.h"

namespace roe {

/// Throws `Error` unless a fact file can hold the table's columns.
void check_can_load(const EGraph& graph, TableId table);

/// Adds a row to the open transaction for each line of tab-separated text: the arguments, then a
/// function's value. Throws `Error` at the first field that does not fit.
void load_facts(EGraph& graph, TableId table, const Source& source);

}  // namespace roe
