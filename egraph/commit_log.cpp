#include "egraph/commit_log.h"

#include <algorithm>

namespace roe {

void CommitLog::make_room(std::size_t count) {
  constexpr std::ptrdiff_t kLeastKept = 1 << 13;
  if (std::ssize(entries_) >= 2 * kLeastKept) {
    starts_after_ = entries_[kLeastKept - 1].epoch;
    std::shift_left(entries_.begin(), entries_.end(), kLeastKept);
    entries_.resize(entries_.size() - kLeastKept);
  }
  entries_.reserve(entries_.size() + count);
}

std::optional<std::span<const CommitLog::Entry>> CommitLog::after(Epoch epoch) const {
  if (epoch < starts_after_) {
    return std::nullopt;
  }
  return std::span(std::ranges::upper_bound(entries_, epoch, {}, &Entry::epoch), entries_.end());
}

std::optional<Epoch> CommitLog::last_epoch_without(Word id) const {
  const Entry* const later = std::ranges::upper_bound(entries_, id, {}, &Entry::classes);
  return later == entries_.begin() ? std::nullopt : std::optional(std::prev(later)->epoch);
}

}  // namespace roe
