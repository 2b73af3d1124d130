#include "egraph/changed_classes.h"

#include <new>

namespace roe {

void ChangedClasses::record(const Table& table, std::span<const Table::Flagging> flaggings,
                            RowId first, std::size_t graph_rows) noexcept {
  if (!is_on_) {
    return;
  }
  if (classes_.size() + flaggings.size() + (table.size() - first) > graph_rows / 4 + 64) {
    stop();
    return;
  }
  try {
    for (const Table::Flagging& flagging : flaggings) {
      classes_.push_back(table.result(flagging.row));
    }
    for (RowId row = first; row < table.size(); ++row) {
      classes_.push_back(table.result(row));
    }
  } catch (const std::bad_alloc&) {
    stop();
  }
}

}  // namespace roe
