#pragma once

#include <optional>

#include "egraph/table/table.h"

namespace roe {

/// The classes that have gained or lost a row, for one reader that caches results about classes. It
/// is off until that reader starts it, and stops when so much changes that a list is useless.
class ChangedClasses {
 public:
  void restart() {
    classes_.clear();
    is_on_ = true;
  }

  void stop() {
    classes_ = {};
    is_on_ = false;
  }

  /// May have repeats. Nothing if the log has stopped, in which case anything may have changed.
  std::optional<Key> since_restart() const {
    return is_on_ ? std::optional<Key>(classes_) : std::nullopt;
  }

  /// Notes the table's flagged rows and those from `first` on, in a graph of `graph_rows` rows.
  void record(const Table& table, std::span<const Table::Flagging> flaggings, RowId first,
              std::size_t graph_rows) noexcept;

 private:
  Buffer<Word> classes_;
  bool is_on_ = false;
};

}  // namespace roe
