#include "egraph/input_rows.h"

#include "egraph/egraph.h"

namespace roe {
namespace {

// Calls `visit(table, row)` once for each row that is listed and present.
template <class Visit>
std::vector<std::vector<bool>> mark_listed_rows(const EGraph& graph, Key words,
                                                const Visit& visit) {
  std::vector<std::vector<bool>> marks(graph.table_count());
  while (!words.empty()) {
    const TableId id{words[0]};
    const Table& table = graph.table(id);
    const RowId row = table.find_by([&](std::uint32_t i) {
      return graph.canonical(graph.schema(id).columns[i], words[1 + i]);
    });
    std::vector<bool>& marked = marks[index_of(id)];
    marked.resize(table.size());
    if (row != kNoRow && !marked[row]) {
      marked[row] = true;
      visit(id, row);
    }
    words = words.subspan(table.width());
  }
  return marks;
}

}  // namespace

std::vector<std::vector<bool>> InputRows::find(const EGraph& graph) const {
  return mark_listed_rows(graph, words_, [](TableId, RowId) {});
}

void InputRows::tidy(const EGraph& graph) {
  InputRows kept;
  mark_listed_rows(graph, Key(words_).subspan(fixed_),
                   [&](TableId table, RowId row) { kept.add(table, graph.table(table).key(row)); });
  words_.resize(fixed_);
  words_.append(kept.words_);
  words_.release_spare();
  tidy_words_ = kept.words_.size();
}

}  // namespace roe
