#pragma once

#include <optional>
#include <span>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// The tables to which recent commits added rows, and how many classes there were by then. With it,
/// the cost of a small change need not grow with the tables and the rows that it cannot touch.
class CommitLog {
 public:
  struct Entry {
    Epoch epoch;
    Word classes;
    TableId table;
  };

  /// So that adding `count` entries cannot fail. It may forget old ones.
  void make_room(std::size_t count);
  void add(Entry entry) { entries_.push_back(entry); }

  /// For a graph that has come to `epoch` in some other way.
  void restart(Epoch epoch) {
    entries_.clear();
    starts_after_ = epoch;
  }

  /// Nothing if the log does not go back so far.
  std::optional<std::span<const Entry>> after(Epoch epoch) const;

  /// The last epoch that is known to have ended before the class was made.
  std::optional<Epoch> last_epoch_without(Word id) const;

 private:
  Buffer<Entry> entries_;
  Epoch starts_after_ = 0;
};

}  // namespace roe
