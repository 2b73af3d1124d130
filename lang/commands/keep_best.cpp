#include "lang/commands/keep_best.h"

#include <fmt/core.h>

#include "extract/live_extraction.h"
#include "support/source.h"

namespace roe {
namespace {

template <class Visit>
void for_each_live_row(const Table& table, const Visit& visit) {
  for (RowId row = 0; row < table.sealed(); ++row) {
    if (!table.is_dead(row)) {
      visit(row);
    }
  }
}

std::vector<LiveGraph::Row> rows_to_keep(const EGraph& graph, const std::set<TableId>& tables,
                                         const std::set<GlobalId>& globals, const CostModel& costs,
                                         const ExtractionOptions& options) {
  std::vector<Value> roots;
  std::vector<const Schema*> holders;
  std::vector<LiveGraph::Row> named;
  for (const TableId id : tables) {
    const Schema& schema = graph.schema(id);
    const std::uint32_t width = schema.arity() + (schema.kind == TableKind::Relation ? 0 : 1);
    for_each_live_row(graph.table(id), [&](RowId row) {
      named.push_back({id, row});
      for (std::uint32_t column = 0; column < width; ++column) {
        roots.push_back({schema.columns[column], graph.table(id).value(row, column)});
      }
    });
    holders.resize(roots.size(), &schema);
  }
  for (const GlobalId global : globals) {
    roots.push_back({graph.global_sort(global), graph.global(global)});
  }
  try {
    for (const LiveGraph::Row row : LiveExtraction(graph, roots, costs, options).rows()) {
      if (!tables.contains(row.table)) {
        named.push_back(row);
      }
    }
  } catch (const NoTermError& error) {
    throw Error(fmt::format(
        "`keep-best` cannot extract a value of {}: each of its terms is endless, or uses a row "
        "that is unextractable, subsumed or deleted",
        error.root() < holders.size() ? fmt::format("`{}`", abbreviate(holders[error.root()]->name))
                                      : "a global"));
  }
  return named;
}

}  // namespace

// A commit takes removals first, so each row that is written comes back as a new one.
void keep_best_terms(EGraph& graph, const std::set<TableId>& tables,
                     const std::set<GlobalId>& globals, const CostModel& costs,
                     const ExtractionOptions& options, Workers& workers) {
  const std::vector<LiveGraph::Row> kept = rows_to_keep(graph, tables, globals, costs, options);
  graph.transact(workers, [&] {
    for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
      const Table& table = graph.table(TableId{index});
      for_each_live_row(table, [&](RowId row) { graph.remove(TableId{index}, table.key(row)); });
    }
    for (const auto& [id, row] : kept) {
      graph.write(id, graph.table(id).key(row), graph.table(id).result(row));
    }
  });
  graph.clear_globals(globals);
  graph.compact(workers);
}

}  // namespace roe
