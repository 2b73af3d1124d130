#pragma once

#include <atomic>

#include "egraph/table/column_index.h"

namespace roe {

/// Extends an index on one column with several threads.
///
/// Each task owns a range of the index's slots, reads all of the new rows, and takes those whose
/// value belongs there. A row whose group lies beyond the range, or finds no room, is put off to
/// one thread. So is every later row of that group, which therefore still ascends.
class ParallelIndexing {
 public:
  static constexpr std::size_t kLeastRows = 2048;

  ParallelIndexing(ColumnIndex& index, Workers& workers) : index_(index), workers_(workers) {}

  /// Takes in at least `kLeastRows` more rows, which there must be below `end`. If it throws, the
  /// index is empty.
  void take_some(const Table& table, RowId end);

 private:
  class Task;

  void grow();
  void take(const Table& table, RowRange rows);

  ColumnIndex& index_;
  Workers& workers_;
  std::atomic<std::size_t> free_row_word_ = 0;
  std::atomic<std::size_t> new_groups_ = 0;
};

}  // namespace roe
