#pragma once

#include "egraph/egraph.h"

namespace roe {

/// Runs the pure merges of some waiting writes ahead of time, on all threads.
///
/// Each write is merged with the row that its key has now. The result is right for as long as that
/// row lives, since a row never changes. The writes are then still made in order, on one thread.
class MergeForecast {
 public:
  struct Merge {
    RowId row = kNoRow;  ///< `kNoRow` where nothing was foreseen.
    bool changes = false;
    Word value = 0;
  };

  /// Looks at the first of `writes`, which are laid out as the graph keeps them. Returns how many
  /// of their words it has covered.
  std::size_t make(EGraph& graph, Key writes, Workers& workers, const Poll& poll);

  /// For the covered write with this number.
  Merge operator[](std::size_t write) const {
    return write < rows_.size() ? Merge{rows_[write], values_[write] != kNoValue, values_[write]}
                                : Merge{};
  }

  /// The values that it holds, which must not be freed.
  Key values() const { return values_; }

 private:
  void foresee(EGraph& graph, WorkMeter& meter, const Word* write, std::size_t number);

  Buffer<const Word*> writes_;
  Buffer<RowId> rows_;
  Buffer<Word> values_;  // `kNoValue` where the row keeps its own.
};

}  // namespace roe
