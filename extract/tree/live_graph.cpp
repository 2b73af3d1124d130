#include "extract/tree/live_graph.h"

#include <algorithm>
#include <numeric>

#include "egraph/values/big_numbers.h"
#include "egraph/values/value_text.h"
#include "roe/support/error.h"

namespace roe {
namespace {

// egglog orders a big number by the term that it prints for it, and not by its size.
TermDag::Rank printed_rank(const Values& values, Value value, std::uint32_t label) {
  if (value.sort == kRationalSort) {
    const BigRatView fraction(values, value.word);
    return {mpz_get_si(mpq_numref(fraction.get())), mpz_get_si(mpq_denref(fraction.get()))};
  }
  return {value.sort == kBigIntSort || value.sort == kBigRatSort ? 0 : label, 0};
}

// Entries of `stride` terms, in the order of their first ones.
std::vector<TermDag::Id> sorted_entries(const TermDag& dag, std::span<const TermDag::Id> terms,
                                        std::size_t stride) {
  std::vector<std::pair<TermDag::Id, TermDag::Id>> entries;
  for (std::size_t i = 0; i < terms.size(); i += stride) {
    entries.emplace_back(terms[i], terms[i + stride - 1]);
  }
  std::ranges::sort(entries,
                    [&](const auto& a, const auto& b) { return dag.precedes(a.first, b.first); });
  std::vector<TermDag::Id> sorted(terms.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    sorted[i * stride] = entries[i].first;
    sorted[i * stride + stride - 1] = entries[i].second;
  }
  return sorted;
}

}  // namespace

LiveGraph::LiveGraph(const EGraph& graph, std::span<const Value> roots, const Excerpt* excerpt)
    : graph_(graph) {
  refill(roots, excerpt);
}

void LiveGraph::refill(std::span<const Value> roots, const Excerpt* excerpt) {
  const EGraph& graph = graph_;
  terms_.clear();
  class_indexes_.clear();
  class_indexes_.resize(excerpt != nullptr ? excerpt->class_count : graph.classes().size(),
                        ExtractionGraph::kNone);
  few_class_indexes_ = Table(1);
  words_.clear();
  value_indexes_.clear();
  rows_.clear();
  values_.clear();
  reached_.clear();
  std::vector<bool> is_root_sort(graph.values().sort_count());
  for (const Value root : roots) {
    include(root);
    is_root_sort[index_of(root.sort)] = true;
  }
  const std::size_t tables = excerpt != nullptr ? excerpt->rows.size() : graph.table_count();
  for (std::uint32_t index = 0; index < tables; ++index) {
    // No term has a relation's row as a child.
    const Schema& schema = graph.schema(TableId{index});
    if (schema.makes_terms() && (excerpt != nullptr || graph.table(TableId{index}).sealed() != 0) &&
        (schema.kind != TableKind::Relation || is_root_sort[index_of(schema.result())])) {
      const Table& table = graph.table(TableId{index});
      add_rows(TableId{index}, excerpt != nullptr ? Key(excerpt->rows[index])
                                                  : Key(table.row(0), table.row(table.sealed())));
    }
  }
  add_values(roots);
}

LiveGraph::LiveGraph(const EGraph& graph, std::span<const Value> roots, std::span<const Row> rows)
    : graph_(graph) {
  if (rows.size() > graph.classes().size() / 32) {
    class_indexes_ = Buffer<ClassIndex>(graph.classes().size(), ExtractionGraph::kNone);
  }
  for (const Value root : roots) {
    include(root);
  }
  for (const Row row : rows) {
    add_row(graph.schema(row.table), row, graph.table(row.table).row(row.row));
  }
  add_values(roots);
}

LiveGraph::ClassIndex LiveGraph::find_class(Word id) const {
  if (id < class_indexes_.size()) {
    return class_indexes_[id];
  }
  const RowId row = few_class_indexes_.find({&id, 1});
  return row == kNoRow ? ExtractionGraph::kNone : few_class_indexes_.result(row);
}

LiveGraph::ClassIndex LiveGraph::find(Value value) const {
  if (graph_.values().sort(value.sort).is_class()) {
    return find_class(value.word);
  }
  const auto found = value_indexes_.find(value.key());
  return found == value_indexes_.end() ? ExtractionGraph::kNone : found->second;
}

inline LiveGraph::ClassIndex LiveGraph::add_class(Word word) {
  words_.push_back(word);
  return terms_.add_class();
}

inline LiveGraph::ClassIndex LiveGraph::include(Value value) {
  const bool is_known = value.word < class_indexes_.size() &&
                        class_indexes_[value.word] != ExtractionGraph::kNone &&
                        graph_.values().sort(value.sort).is_class();
  return is_known ? class_indexes_[value.word] : include_slowly(value);
}

[[gnu::noinline]] LiveGraph::ClassIndex LiveGraph::include_slowly(Value value) {
  if (!graph_.values().sort(value.sort).is_class()) {
    const auto [entry, is_new] = value_indexes_.try_emplace(value.key(), terms_.class_count());
    if (is_new) {
      values_.emplace_back(value, add_class(value.word));
    }
    return entry->second;
  }
  ClassIndex index = find_class(value.word);
  if (index == ExtractionGraph::kNone) {
    index = add_class(value.word);
    if (value.word < class_indexes_.size()) {
      class_indexes_[value.word] = index;
    } else {
      few_class_indexes_.append({&value.word, 1}, index);
    }
  }
  return index;
}

[[gnu::flatten]] inline void LiveGraph::add_row(const Schema& schema, Row row, const Word* words) {
  const std::uint32_t arity = schema.arity();
  for (std::uint32_t column = 0; column < arity; ++column) {
    terms_.add_child(include({schema.columns[column], words[column]}));
  }
  terms_.add_node(include({schema.result(), words[arity]}), index_of(row.table));
  rows_.push_back(row.row);
}

// `add_row` for each, where every class has its place in `class_indexes_`.
void LiveGraph::add_rows(TableId id, Key words) {
  const Schema& schema = graph_.schema(id);
  const auto is_class = [this](SortId sort) { return graph_.values().sort(sort).is_class(); };
  const auto add_all = [&](auto arity, const auto& index_at) {
    const std::size_t rows = words.size() / (arity + 1);
    auto [node, child] = terms_.make_room(rows, arity);
    RowId* const first = rows_.extend(rows);
    RowId* kept = first;
    std::uint32_t children = to_u32(terms_.child_count());
    const Word* row = words.data();
    for (RowId number = 0; number < rows; ++number, row += arity + 1) {
      if ((row[arity] & (kDead | kSubsumed)) == 0) {
        for (std::uint32_t column = 0; column < arity; ++column) {
          *child++ = index_at(column, row[column]);
        }
        *node++ = {index_at(arity, row[arity]), index_of(id), children += arity};
        *kept++ = number;
      }
    }
    terms_.add_written(static_cast<std::size_t>(kept - first), arity);
    rows_.resize(static_cast<std::size_t>(kept - rows_.data()));
  };
  if (!std::ranges::all_of(schema.columns, is_class)) {
    add_all(schema.arity(), [&](std::uint32_t column, Word word) {
      return include({schema.columns[column], word});
    });
    return;
  }
  with_arity(schema.arity(), [&](auto arity) {
    add_all(arity, [this, indexes = class_indexes_.data()](std::uint32_t /*column*/, Word word) {
      return indexes[word] != ExtractionGraph::kNone ? indexes[word]
                                                     : indexes[word] = add_class(word);
    });
  });
}

void LiveGraph::add_values(std::span<const Value> roots) {
  // Containers bring more values as the loop goes.
  for (std::size_t next = 0; next != values_.size();) {
    const auto [value, index] = values_[next++];
    const SortInfo& info = graph_.values().sort(value.sort);
    if (info.kind == SortKind::MultiSet && is_left_out(value, roots)) {
      terms_.add_child(index);  // A cycle has no term.
    } else if (info.is_container()) {
      for_each_element(graph_.values(), value.sort, value.word,
                       [this](SortId sort, Word word) { terms_.add_child(include({sort, word})); });
    }
    terms_.add_node(index, 0);
  }
  if (terms_.child_count() >= ExtractionGraph::kNone) {
    throw Error("cannot extract from a graph with 2^32 arguments or more");
  }
  label_values();
}

bool LiveGraph::is_left_out(Value multiset, std::span<const Value> roots) {
  const Key words = graph_.values().words(multiset.word);
  std::size_t length = 0;
  for (std::size_t i = 1; i < words.size(); i += 2) {
    length += static_cast<std::size_t>(graph_.values().to_i64(words[i]));
  }
  if (length <= 8 * words.size() + 64) {
    return false;
  }
  if (reached_.empty()) {
    find_reached(roots);
  }
  return length > kMaxValueWords ? std::ranges::count(roots, multiset.word, &Value::word) == 0
                                 : !reached_.contains(multiset.word);
}

// Follows the graph's own words, because not every container is a node yet.
void LiveGraph::find_reached(std::span<const Value> roots) {
  const Values& values = graph_.values();
  const Groups nodes = terms_.nodes_by_class();
  std::vector<bool> is_seen(terms_.class_count());
  reached_.insert(kNoValue);
  for (std::vector<Value> pending(roots.begin(), roots.end()); !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (values.sort(value.sort).is_container() && reached_.insert(value.word).second) {
      const Key words = values.words(value.word);
      for (std::size_t i = 0; i < words.size(); ++i) {
        pending.push_back({values.element_sort(value.sort, words, i), words[i]});
      }
    }
    const ClassIndex index =
        values.sort(value.sort).is_class() ? find(value) : ExtractionGraph::kNone;
    if (index < is_seen.size() && !is_seen[index]) {
      is_seen[index] = true;
      for (const NodeIndex node : nodes[index]) {
        const auto [table, row] = row_of(node);
        for (std::uint32_t column = 0; column < graph_.table(table).arity(); ++column) {
          pending.push_back(
              {graph_.schema(table).columns[column], graph_.table(table).value(row, column)});
        }
      }
    }
  }
}

// Base values are labelled in the order of their contents. Containers with one head share a label,
// which leaves their order to their elements.
void LiveGraph::label_values() {
  const Values& values = graph_.values();
  const auto precedes = [&](NodeIndex first, NodeIndex second) {
    const auto [sort, a] = value_of(first);
    const auto [other_sort, b] = value_of(second);
    if (sort != other_sort) {
      return sort < other_sort;
    }
    if (values.sort(sort).kind == SortKind::Function) {
      return values.words(a)[0] < values.words(b)[0];
    }
    return sort == kI64Sort ? values.to_i64(a) < values.to_i64(b)
                            : !values.sort(sort).is_container() && values.compare(sort, a, b) < 0;
  };
  std::vector<NodeIndex> order(values_.size());
  std::iota(order.begin(), order.end(), to_u32(rows_.size()));
  std::ranges::sort(order, precedes);
  std::uint32_t label = to_u32(graph_.table_count());
  for (std::size_t i = 0; i < order.size(); ++i) {
    label += i != 0 && precedes(order[i - 1], order[i]) ? 1U : 0U;
    terms_.set_label(order[i], label);
  }
}

std::vector<bool> LiveGraph::nodes_among(const InputRows& rows) const {
  std::vector<bool> is_input(terms_.node_count());
  const std::vector<std::vector<bool>> marks = rows.find(graph_);
  for (NodeIndex node = 0; is_row(node); ++node) {
    const auto [table, row] = row_of(node);
    is_input[node] = row < marks[index_of(table)].size() && marks[index_of(table)][row];
  }
  return is_input;
}

std::uint64_t LiveGraph::declared_cost(const EGraph& graph, Row row) {
  const Schema& schema = graph.schema(row.table);
  if (schema.cost_table && graph.table(*schema.cost_table).live() != 0) {
    const Word set = graph.read(*schema.cost_table, graph.table(row.table).key(row.row));
    if (set != kNoValue && graph.values().to_i64(set) >= 0) {
      return static_cast<std::uint64_t>(graph.values().to_i64(set));
    }
  }
  return schema.cost;
}

Buffer<std::uint64_t> LiveGraph::declared_costs() const {
  Buffer<std::uint64_t> costs;
  costs.resize(terms_.node_count());
  for (NodeIndex node = 0, rows = to_u32(rows_.size()); node < rows;) {
    const std::uint32_t table = terms_.label(node);
    const Schema& schema = graph_.schema(TableId{table});
    const std::optional<std::uint64_t> fixed =
        schema.cost_table ? std::nullopt : std::optional(schema.cost);
    for (; node < rows && terms_.label(node) == table; ++node) {
      costs[node] = fixed ? *fixed : declared_cost(graph_, row_of(node));
    }
  }
  for (NodeIndex node = to_u32(rows_.size()); node < costs.size(); ++node) {
    costs[node] = graph_.values().sort(value_of(node).sort).is_container() ? 0 : 1;
  }
  if (graph_.has_unfinished_costs()) {
    constexpr std::uint64_t kLastResort = std::uint64_t{1} << 62;
    const std::vector<bool> is_input = nodes_among(graph_.input_rows());
    for (NodeIndex node = 0; is_row(node); ++node) {
      const auto [table, row] = row_of(node);
      const std::optional<TableId> set_costs = graph_.schema(table).cost_table;
      if (set_costs && graph_.has_unfinished_costs(table) && !is_input[node] &&
          graph_.read(*set_costs, graph_.table(table).key(row)) == kNoValue) {
        costs[node] = kLastResort;
      }
    }
  }
  return costs;
}

TermDag::Id LiveGraph::add_term(NodeIndex node, std::span<const TermDag::Id> children,
                                TermDag& dag) const {
  if (is_row(node)) {
    return dag.add_call(graph_.schema(row_of(node).table).written_name(), children);
  }
  const auto [sort, word] = value_of(node);
  const Values& values = graph_.values();
  const SortKind kind = values.sort(sort).kind;
  if (!values.sort(sort).is_container()) {
    return dag.add_literal(base_value_text(values, sort, word),
                           printed_rank(values, {sort, word}, terms_.label(node)));
  }
  const std::string head = container_head(values, sort, word);
  return kind == SortKind::Set || kind == SortKind::MultiSet || kind == SortKind::Map
             ? dag.add_call(head, sorted_entries(dag, children, kind == SortKind::Map ? 2 : 1))
             : dag.add_call(head, children);
}

}  // namespace roe
