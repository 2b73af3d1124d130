#include "handles.h"

using roe::c::graph_of;
using roe::c::guarded;

roe_error* roe_graph_table(roe_graph* graph, const char* name, roe_rows** rows) {
  return guarded({graph, name, rows}, [&] {
    *rows = new roe_rows{graph_of(graph).rows_of(graph_of(graph).rules().op(name))};
  });
}

roe_error* roe_graph_nodes(roe_graph* graph, const roe_term* term, roe_rows** rows) {
  return guarded({graph, term, rows},
                 [&] { *rows = new roe_rows{graph_of(graph).rows_of(roe::c::term_of(term))}; });
}

void roe_rows_free(roe_rows* rows) { delete rows; }

size_t roe_rows_count(const roe_rows* rows) { return rows != nullptr ? rows->size() : 0; }

namespace {

bool has_row(const roe_rows* rows, size_t row) { return rows != nullptr && row < rows->size(); }

}  // namespace

const char* roe_rows_name(const roe_rows* rows, size_t row) {
  return has_row(rows, row) ? rows->op(row).name().c_str() : nullptr;
}

size_t roe_rows_arity(const roe_rows* rows, size_t row) {
  return has_row(rows, row) ? rows->arity(row) : 0;
}

bool roe_rows_is_subsumed(const roe_rows* rows, size_t row) {
  return has_row(rows, row) && rows->is_subsumed(row);
}

uint32_t roe_rows_class_id(const roe_rows* rows, size_t row, size_t column) {
  return has_row(rows, row) && column <= rows->arity(row)
             ? rows->class_id(row, column).value_or(ROE_NO_CLASS)
             : ROE_NO_CLASS;
}

roe_error* roe_rows_term(const roe_rows* rows, size_t row, size_t column, roe_term** term) {
  return guarded({rows, term}, [&] { *term = roe::c::new_term(rows->at(row, column)); });
}

roe_error* roe_rows_call(const roe_rows* rows, size_t row, roe_term** term) {
  return guarded({rows, term}, [&] { *term = roe::c::new_term((*rows)[row].call); });
}
