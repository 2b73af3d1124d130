#pragma once

#include <optional>
#include <span>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// For each recent commit, the tables that gained rows and the number of classes by then. It lets a
/// small change skip the tables and the old rows that it cannot affect.
class CommitLog {
 public:
  struct Entry {
    Epoch epoch;
    Word classes;
    TableId table;
  };

  /// Reserves room so that adding `count` entries cannot fail. It may drop old entries.
  void make_room(std::size_t count);
  void add(Entry entry) { entries_.push_back(entry); }

  /// Call when the graph has reached `epoch` other than by commits.
  void restart(Epoch epoch) {
    entries_.clear();
    starts_after_ = epoch;
  }

  /// Call when the graph has gone back to `epoch`.
  void truncate(Epoch epoch) {
    starts_after_ = std::min(starts_after_, epoch);
    entries_.resize(entries_.size() - after(epoch).value_or(std::span<const Entry>()).size());
  }

  /// The entries of the commits after `epoch`, or nothing if the log does not go back so far.
  std::optional<std::span<const Entry>> after(Epoch epoch) const;

  /// The last epoch that is known to have ended before the class was made.
  std::optional<Epoch> last_epoch_without(Word id) const;

 private:
  Buffer<Entry> entries_;
  Epoch starts_after_ = 0;
};

}  // namespace roe
