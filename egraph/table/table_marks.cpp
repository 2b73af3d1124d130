// Taking a table back to a mark, a row at a time.

#include "egraph/table/table.h"

namespace roe {

void Table::push_mark() {
  marks_.push_back(
      {sealed_, dead_when_sealed_, ages_.size(), marked_flaggings_.size(), marked_dead_});
  marked_dead_ = dead_when_sealed_;
}

void Table::fix_rows(RowId rows) {
  push_mark();
  marks_.back().size = rows;
  marks_.back().ages = static_cast<std::size_t>(
      std::ranges::lower_bound(ages_, rows, {}, &Age::first) - ages_.begin());
  for (RowId id = rows; id < size_; ++id) {
    marked_dead_ -= is_dead(id) ? 1U : 0U;
  }
}

void Table::pop_mark(Workers& workers) {
  const Mark mark = marks_.back();
  const std::span flaggings = marked_flaggings();
  marks_.pop_back();
  const bool mends_slots =
      has_slots_.get() && size_ - mark.size + flaggings.size() <= mark.size / 4;
  for (const std::unique_ptr<ColumnIndex>& index : indexes_.list) {
    index->truncate(*this, mark.size);
  }
  for (RowId id = mark.size; mends_slots && id < size_; ++id) {
    remove_slot(id);
  }
  size_ = sealed_ = mark.size;
  dead_ = dead_when_sealed_ = mark.dead;
  marked_dead_ = mark.outer_dead;
  words_.resize(std::size_t{size_} * width());
  ages_.resize(mark.ages);
  for (const Flagging flagging : flaggings) {
    words_[std::size_t{flagging.row} * width() + arity_] &= ~flagging.flag;
    if (mends_slots && flagging.flag == kDead) {
      put_slot(flagging.row);
    }
  }
  marked_flaggings_.resize(mark.flaggings);
  if (has_slots_.get() && !mends_slots) {
    rebuild_slots(size_, workers);
    slots_.release_spare();
    words_.release_spare();
    paged_words_ = 0;
  }
}

// A dead row may have lost its slot. Later slots move up, so that no probe ends too early.
void Table::remove_slot(RowId id) {
  auto [gap, found] = probe(arity_, hash_words(key(id)), size_,
                            [words = row(id)](std::uint32_t i) { return words[i]; });
  if (found != id) {
    return;
  }
  for (std::uint32_t at = (gap + 1) & mask_; slots_[at] != 0; at = (at + 1) & mask_) {
    const std::uint32_t start = home(hash_words(key((slots_[at] & mask_) - 1)));
    if (((at - start) & mask_) >= ((at - gap) & mask_)) {
      slots_[gap] = slots_[at];
      gap = at;
    }
  }
  slots_[gap] = 0;
}

void Table::put_slot(RowId id) {
  const std::uint64_t hash = hash_words(key(id));
  const auto key_at = [words = row(id)](std::uint32_t i) { return words[i]; };
  slots_[probe(arity_, hash, size_, key_at).at] = tag(hash) | (id + 1);
}

}  // namespace roe
