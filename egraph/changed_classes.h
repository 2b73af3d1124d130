#pragma once

#include <optional>

#include "egraph/table/table.h"

namespace roe {

/// The classes that have gained or lost a row, for one reader that keeps results about them. It is
/// off until the reader starts it, and stops when so much changes that a list would not help.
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

  /// With repeats. Nothing if it has stopped, and then anything may have changed.
  std::optional<Key> since_restart() const {
    return is_on_ ? std::optional<Key>(classes_) : std::nullopt;
  }

  /// Call before the table is sealed. Stops, and does not throw, where it would pass `most`.
  void record(const Table& table, std::size_t most) noexcept;

 private:
  Buffer<Word> classes_;
  bool is_on_ = false;
};

}  // namespace roe
