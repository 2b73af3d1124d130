#include "egraph/changed_classes.h"

#include <new>

namespace roe {

void ChangedClasses::record(const Table& table, std::size_t most) noexcept {
  if (!is_on_) {
    return;
  }
  if (classes_.size() + table.flaggings().size() + (table.size() - table.sealed()) > most) {
    stop();
    return;
  }
  try {
    for (const Table::Flagging& flagging : table.flaggings()) {
      classes_.push_back(table.result(flagging.row));
    }
    for (RowId row = table.sealed(); row < table.size(); ++row) {
      classes_.push_back(table.result(row));
    }
  } catch (const std::bad_alloc&) {
    stop();
  }
}

}  // namespace roe
