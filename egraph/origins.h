#pragma once

#include <array>
#include <optional>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// The row for which each class was made. That row's arguments are older classes, so following
/// origins gives every class id one fixed term, whatever it has been united with since. It also
/// logs the merges that produced functions' values.
class Origins {
 public:
  struct Origin {
    TableId table;
    Key key;
  };

  void record(Word id, TableId table, Key key) {
    const Entry entry{words_.size(), table, to_u32(key.size())};
    words_.append(key);
    set(id, entry);
  }

  /// Gives `id` the term of an older class.
  void copy(Word id, Word from) { set(id, from < entries_.size() ? entries_[from] : Entry{}); }

  /// Nothing for a class that was made before origins were kept.
  std::optional<Origin> find(Word id) const {
    if (id >= entries_.size() || entries_[id].first == kUnknown) {
      return std::nullopt;
    }
    return Origin{entries_[id].table, {words_.data() + entries_[id].first, entries_[id].arity}};
  }

  /// The words of all the recorded keys.
  Key words() const { return words_; }

  /// Forgets the classes from `first` on, which were made by a transaction that was undone.
  void truncate(std::size_t first) noexcept {
    for (std::size_t id = first; id < entries_.size(); ++id) {
      words_.resize(std::min(words_.size(), entries_[id].first));
    }
    entries_.resize(std::min(entries_.size(), first));
    words_.release_spare();
    entries_.release_spare();
  }

  void record_merge(TableId table, Key key, Word old_value, Word new_value) {
    merges_.push_back(index_of(table));
    merges_.append(key);
    merges_.append(std::array{old_value, new_value});
  }

  /// For each merge, oldest first: its table, its key, the old value and the new one.
  Key merges() const { return merges_; }
  void commit_merges() { committed_merges_ = merges_.size(); }
  void truncate_merges(std::size_t words) { merges_.resize(committed_merges_ = words); }
  void undo_merges() { merges_.resize(committed_merges_); }

 private:
  static constexpr std::size_t kUnknown = ~std::size_t{0};

  struct Entry {
    std::size_t first = kUnknown;
    TableId table{};
    std::uint32_t arity = 0;
  };

  // Classes are made in the order of their ids.
  void set(Word id, Entry entry) {
    if (id != entries_.size()) {
      entries_.resize(id, {});
    }
    entries_.push_back(entry);
  }

  Buffer<Entry> entries_;
  Buffer<Word> words_;
  Buffer<Word> merges_;
  std::size_t committed_merges_ = 0;
};

}  // namespace roe
