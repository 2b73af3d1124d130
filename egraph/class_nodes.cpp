// How an EGraph finds the rows of one class.

#include <array>

#include "egraph/egraph.h"
#include "support/distinct.h"

namespace roe {

void EGraph::list_nodes(Value a_class, std::vector<RowPlace>& rows) {
  const Word leader = readable_form(a_class.sort, a_class.word);
  const auto makes_sort = [&](TableId id) {
    return index_of(id) < tables_.size() && !schema(id).is_function() &&
           schema(id).result() == a_class.sort;
  };
  std::vector<TableId> few_tables;
  const auto list_sealed = [&](Word id) {
    std::span<const TableId> tables = tables_using(a_class.sort);
    if (tables.size() >= TableUses::kLeastTables && table_uses_.catch_up(*this, tables.size())) {
      few_tables.clear();
      table_uses_.list_makers(id, few_tables);
      keep_distinct(few_tables);
      tables = few_tables;
    }
    Workers alone;
    for (const TableId maker : tables) {
      if (makes_sort(maker) && table(maker).sealed() != 0) {
        for (const RowId row : index(maker, std::array{table(maker).arity()}, alone, {}).find(id)) {
          if (row < table(maker).sealed() && !table(maker).is_dead(row)) {
            rows.push_back({maker, row});
          }
        }
      }
    }
  };
  list_sealed(leader);
  if (!committing_) {
    return;
  }

  // Some rows still name an id that the class has taken in, and new rows are in no index.
  for (const auto& [sort, word] : displaced_) {
    if (sort == a_class.sort && classes_.leader(word) == leader) {
      list_sealed(word);
    }
  }
  for (const TableId maker : touched_) {
    const Table& added = table(maker);
    for (RowId row = makes_sort(maker) ? added.sealed() : added.size(); row < added.size(); ++row) {
      if (!added.is_dead(row) && classes_.leader(added.result(row)) == leader) {
        rows.push_back({maker, row});
      }
    }
  }
}

}  // namespace roe
