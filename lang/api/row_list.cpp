// RowList, and the calls of Graph that read rows.

#include "roe/lang/row_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/api/session.h"

namespace roe {

using detail::Access;
using detail::Session;

/// Copies rows from a session's graph to a list.
class RowListWriter {
 public:
  explicit RowListWriter(Session& session) : graph_(session.store()), handles_(session.handles()) {
    list_.generations_.assign(handles_.generations().begin(), handles_.generations().end());
  }

  void reserve(std::size_t rows, std::size_t width) {
    list_.cells_.reserve(rows * width);
    list_.is_subsumed_.reserve(rows);
  }

  void add(RowPlace place) {
    const std::vector<SortId>& sorts = graph_.schema(place.table).columns;
    if (std::exchange(table_, place.table) != place.table) {
      start_run(place.table);
    }
    const Table& table = graph_.table(place.table);
    const std::vector<Term>& classes = list_.runs_.back().classes;
    for (std::uint32_t column = 0; column < sorts.size(); ++column) {
      Word word = table.value(place.row, column);
      word = graph_.is_committing() ? graph_.canonical(sorts[column], word) : word;
      if (classes[column].kind() != Term::Kind::Class) {
        list_.values_.push_back(handles_.term_of({sorts[column], word}));
        word = to_u32(list_.values_.size() - 1);
      }
      list_.cells_.push_back(word);
    }
    list_.is_subsumed_.push_back(table.is_subsumed(place.row) ? 1 : 0);
  }

  RowList finish() && { return std::move(list_); }

 private:
  void start_run(TableId id) {
    std::vector<Term> classes;
    for (const SortId sort : graph_.schema(id).columns) {
      classes.push_back(handles_.sort(sort).is_class() ? handles_.term_of({sort, 0}) : Term());
    }
    list_.runs_.push_back({handles_.op(id), list_.size(), list_.cells_.size(), std::move(classes)});
  }

  const EGraph& graph_;
  const Handles& handles_;
  std::optional<TableId> table_;
  RowList list_;
};

const RowList::Run& RowList::find_run(std::size_t row) const {
  if (row >= size()) {
    throw Error(fmt::format("there is no row {} in a list of {}", row, size()));
  }
  return *std::prev(std::ranges::upper_bound(runs_, row, {}, &Run::first_row));
}

void RowList::fail_column(const Run& run, std::size_t column) {
  throw Error(fmt::format("a row of `{}` has no column {}", abbreviate(run.op.name()), column));
}

Term RowList::at(std::size_t row, std::size_t column) const {
  const Run& run = run_of(row);
  const std::uint32_t word = cell(run, row, column);
  return run.classes[column].kind() == Term::Kind::Class
             ? Access::with_bits(run.classes[column], class_bits(generations_, word))
             : values_[word];
}

TableRow RowList::operator[](std::size_t row) const {
  std::vector<Term> arguments(arity(row));
  for (std::size_t column = 0; column < arguments.size(); ++column) {
    arguments[column] = at(row, column);
  }
  Term value = at(row, arguments.size());
  return {Access::call(op(row), std::move(arguments)), std::move(value), is_subsumed(row)};
}

RowList Graph::rows_of(const Op& op) const {
  Session& session = Access::session(rules_);
  const std::optional<TableId> id = session.handles().table_of(op);
  if (!id) {
    throw Error(fmt::format("`{}` is a primitive, which has no rows", abbreviate(op.name())));
  }
  const Table& table = session.store().table(*id);
  const RowId end = session.store().is_committing() ? table.size() : table.sealed();
  RowListWriter writer(session);
  writer.reserve(table.live(), table.width());
  for (RowId row = 0; row < end; ++row) {
    if (!table.is_dead(row)) {
      writer.add({*id, row});
    }
  }
  return std::move(writer).finish();
}

RowList Graph::rows_of(const Term& term) const {
  Session& session = Access::tidy_session(rules_);
  const Value value = session.find(term);
  std::vector<RowPlace> rows;
  if (value.word != kNoValue && session.store().values().sort(value.sort).is_class()) {
    session.store().list_nodes(value, rows);
  }
  RowListWriter writer(session);
  for (const RowPlace row : rows) {
    writer.add(row);
  }
  return std::move(writer).finish();
}

std::vector<Term> Graph::nodes(const Term& term) const {
  const RowList rows = rows_of(term);
  std::vector<Term> found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows.is_subsumed(row)) {
      found.push_back(rows[row].call);
    }
  }
  return found;
}

std::vector<TableRow> Graph::table(const Op& op) const {
  const RowList rows = rows_of(op);
  std::vector<TableRow> found;
  found.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    found.push_back(rows[row]);
  }
  return found;
}

}  // namespace roe
