#pragma once

#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

class EGraph;

/// The constructor rows that the program's commands added, as opposed to its rules. A search for a
/// low DAG cost starts from them. They are listed by key, since a rebuild moves rows.
class InputRows {
 public:
  /// The list's extent. Its first `fixed` words are left as they are, for a scope to go back to.
  struct Mark {
    std::size_t words = 0;
    std::size_t tidy = 0;
    std::size_t fixed = 0;
  };

  /// `is_new` promises that the row is not listed yet.
  void add(TableId table, Key key, bool is_new = false) {
    Word* words = words_.extend(1 + key.size());
    *words = index_of(table);
    for (const Word word : key) {
      *++words = word;
    }
    tidy_words_ += is_new ? 1 + key.size() : 0;
  }

  Mark push_mark() {
    return {words_.size(), std::exchange(tidy_words_, 0), std::exchange(fixed_, words_.size())};
  }
  void pop_mark(const Mark& mark) {
    words_.resize(mark.words);
    tidy_words_ = mark.tidy;
    fixed_ = mark.fixed;
  }

  /// Between transactions: a flag for each row of each table. A table with no input may have none.
  std::vector<std::vector<bool>> find(const EGraph& graph) const;

  /// Between transactions: drops repeats, and the rows that have been deleted.
  void tidy(const EGraph& graph);
  bool is_untidy() const { return words_.size() - fixed_ > tidy_words_ * 2 + 32768; }

  /// The stored words, so that value collection keeps the values among them.
  Key words() const { return words_; }

 private:
  Buffer<Word> words_;  // A table, then a key.
  std::size_t fixed_ = 0;
  std::size_t tidy_words_ = 0;  // Of those after the fixed ones.
};

}  // namespace roe
