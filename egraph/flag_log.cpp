#include "egraph/flag_log.h"

#include <new>

namespace roe {

void FlagLog::record(TableId id, const Table& table, std::size_t most_words) noexcept {
  if (!is_on_) {
    return;
  }
  if (entries_.size() + table.flaggings().size() * (table.arity() + 2) > most_words) {
    stop();
    return;
  }
  try {
    for (const Table::Flagging& flagging : table.flaggings()) {
      entries_.push_back(index_of(id));
      entries_.push_back(flagging.flag);
      entries_.append(table.key(flagging.row));
    }
  } catch (const std::bad_alloc&) {
    stop();
  }
}

}  // namespace roe
