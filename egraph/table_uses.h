#pragma once

#include <vector>

#include "egraph/table/table.h"

namespace roe {

class EGraph;

/// For a graph with many tables: which of them may hold a class or a container. It spares a small
/// union or extraction a visit to each table.
///
/// It takes in new rows only once those visits have cost as much as that would.
class TableUses {
 public:
  /// A sort with fewer tables is not worth asking about.
  static constexpr std::size_t kLeastTables = 48;

  /// Call when rows have been committed, and when the graph has gone back to `epoch`.
  void note_rows(std::size_t rows) { backlog_ += rows; }
  void truncate(Epoch epoch) { known_ = std::min(known_, epoch); }

  /// Returns true if it knows all the sealed rows. If not, the caller will visit `visits` tables.
  bool catch_up(const EGraph& graph, std::size_t visits);

  /// Each appends tables, some of which may no longer hold the word, or no longer exist.
  void list_makers(Word word, std::vector<TableId>& tables) { list(results_, word, tables); }
  void list_users(Word word, std::vector<TableId>& tables) { list(arguments_, word, tables); }

 private:
  static void list(Table& uses, Word word, std::vector<TableId>& tables);

  Table arguments_{2};  // A word, and a table.
  Table results_{2};
  Epoch known_ = 0;
  std::size_t backlog_ = 0;
  std::size_t visits_ = 0;
};

}  // namespace roe
