#pragma once

#include <optional>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// The row for which each class was made. Its arguments are older classes, so following origins
/// gives every class id one fixed term, whatever it has been united with since.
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

  /// Nothing for a class that was made in bulk, or before origins were kept.
  std::optional<Origin> find(Word id) const {
    if (id >= entries_.size() || entries_[id].first == kUnknown) {
      return std::nullopt;
    }
    return Origin{entries_[id].table, {words_.data() + entries_[id].first, entries_[id].arity}};
  }

  /// Those of all the keys.
  Key words() const { return words_; }

  /// Forgets the classes from `first` on, which a transaction made that was undone.
  void truncate(std::size_t first) noexcept {
    for (std::size_t id = first; id < entries_.size(); ++id) {
      words_.resize(std::min(words_.size(), entries_[id].first));
    }
    entries_.resize(std::min(entries_.size(), first));
    words_.release_spare();
    entries_.release_spare();
  }

 private:
  static constexpr std::size_t kUnknown = ~std::size_t{0};

  struct Entry {
    std::size_t first = kUnknown;
    TableId table{};
    std::uint32_t arity = 0;
  };

  void set(Word id, Entry entry) {
    entries_.resize(std::max<std::size_t>(entries_.size(), id + 1), {});
    entries_[id] = entry;
  }

  Buffer<Entry> entries_;
  Buffer<Word> words_;
};

}  // namespace roe
