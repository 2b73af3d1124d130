#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "roe/lang/term.h"

namespace roe {

namespace detail {

/// The classes from `first` on were made after their graph had gone back `number` times.
struct Generation {
  std::size_t first;
  std::uint32_t number;
};

}  // namespace detail

/// One row of a table. Its call has classes for arguments.
struct TableRow {
  Term call;
  Term value;
  bool is_subsumed;
};

/// Rows that have been copied out of a graph, for a reader of millions of them: a class takes four
/// bytes here, and no `Term` is made for it until one is asked for. The list does not follow the
/// graph's changes, and may outlive it. Threads may share it.
///
/// A row's columns are its arguments, and then its value. Each call throws `Error` if the list has
/// no such row or column.
class RowList {
 public:
  std::size_t size() const { return is_subsumed_.size(); }

  const Op& op(std::size_t row) const { return run_of(row).op; }
  std::size_t arity(std::size_t row) const { return run_of(row).classes.size() - 1; }
  bool is_subsumed(std::size_t row) const {
    run_of(row);
    return is_subsumed_[row] != 0;
  }

  /// A class, a literal, or the call that makes a container or a big number.
  Term at(std::size_t row, std::size_t column) const;

  /// What `Term::class_id` would give for that column.
  std::optional<std::uint32_t> class_id(std::size_t row, std::size_t column) const {
    const Run& run = run_of(row);
    const std::uint32_t word = cell(run, row, column);
    return run.classes[column].kind() == Term::Kind::Class ? std::optional(word) : std::nullopt;
  }

  TableRow operator[](std::size_t row) const;

 private:
  friend class RowListWriter;

  // Consecutive rows of one table.
  struct Run {
    Op op;
    std::size_t first_row;
    std::size_t first_cell;
    std::vector<Term> classes;  // By column: some class of its sort, or else the unit value.
  };

  const Run& run_of(std::size_t row) const {
    return runs_.size() == 1 && row < size() ? runs_.front() : find_run(row);
  }
  std::uint32_t cell(const Run& run, std::size_t row, std::size_t column) const {
    if (column >= run.classes.size()) {
      fail_column(run, column);
    }
    return cells_[run.first_cell + (row - run.first_row) * run.classes.size() + column];
  }
  const Run& find_run(std::size_t row) const;
  [[noreturn]] static void fail_column(const Run& run, std::size_t column);

  std::vector<Run> runs_;
  std::vector<std::uint32_t> cells_;  // A class's id, or a place in `values_`.
  std::vector<Term> values_;
  std::vector<std::uint8_t> is_subsumed_;
  std::vector<detail::Generation> generations_;
};

}  // namespace roe
