#pragma once

#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

class EGraph;

/// The constructors' rows that the program put in itself, and not by a rule. A search for a low DAG
/// cost starts from them. They are listed by key, because rows move when a graph is rebuilt.
class InputRows {
 public:
  void add(TableId table, Key key);

  /// Between transactions. By table and row, whether it is one; the lists may be short.
  std::vector<std::vector<bool>> find(const EGraph& graph) const;

  /// Between transactions: drops repeats, and the rows that have been deleted.
  void tidy(const EGraph& graph);
  bool is_untidy() const { return words_.size() > tidy_words_ * 2 + 4096; }

  /// The values among these must not be freed.
  Key words() const { return words_; }

 private:
  Buffer<Word> words_;  // A table, then a key.
  std::size_t tidy_words_ = 0;
};

}  // namespace roe
