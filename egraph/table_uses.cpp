#include "egraph/table_uses.h"

#include "egraph/egraph.h"
#include "support/distinct.h"

namespace roe {

bool TableUses::catch_up(const EGraph& graph, std::size_t visits) {
  constexpr std::size_t kVisitsPerRow = 16;
  if (known_ == graph.epoch()) {
    return true;
  }
  visits_ += visits;
  if (visits_ < kVisitsPerRow * backlog_) {
    return false;
  }
  std::vector<TableId> changed;
  if (const auto commits = graph.commit_log().after(known_)) {
    std::ranges::transform(*commits, std::back_inserter(changed), &CommitLog::Entry::table);
    keep_distinct(changed);
  } else {
    while (changed.size() < graph.table_count()) {
      changed.push_back(TableId{to_u32(changed.size())});
    }
  }
  for (const TableId id : changed) {
    const Table& table = graph.table(id);
    for (std::uint32_t column = 0; column < table.width(); ++column) {
      if (!graph.values().holds_classes(graph.schema(id).columns[column])) {
        continue;
      }
      Table& uses = column == table.arity() ? results_ : arguments_;
      for (RowId row = table.first_after(known_); row < table.sealed(); ++row) {
        // A dead row counts too, since a `pop` may bring it back.
        if (const std::array use = {table.value(row, column), index_of(id)};
            uses.find(use) == kNoRow) {
          uses.append(use, kUnit);
        }
      }
    }
  }
  known_ = graph.epoch();
  backlog_ = visits_ = 0;
  return true;
}

void TableUses::list(Table& uses, Word word, std::vector<TableId>& tables) {
  Workers alone;
  ColumnIndex& index = uses.index(std::array{0U});
  index.extend(uses, uses.size(), alone, {});
  for (const RowId row : index.find(word)) {
    tables.push_back(TableId{uses.value(row, 1)});
  }
}

}  // namespace roe
