#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "egraph/egraph.h"
#include "egraph/excerpt.h"
#include "egraph/term_dag.h"
#include "extract/tree/extraction_graph.h"

namespace roe {

/// An e-graph as an `ExtractionGraph`. Each constructor row that may be extracted is a node. Each
/// base value or container among their arguments is a class with one node.
///
/// A multiset's node has a child for each copy of an element, which can be millions. So a long
/// multiset gets no term unless the roots reach it. One that is too long to print gets no term
/// either, and is an error if it is a root.
class LiveGraph {
 public:
  using ClassIndex = ExtractionGraph::ClassIndex;
  using NodeIndex = ExtractionGraph::NodeIndex;

  struct Row {
    TableId table;
    RowId row;
  };

  /// `roots` are included even if no row holds them. Valid until the graph changes. If `excerpt` is
  /// given, its rows replace the graph's, and classes and rows are numbered as in the excerpt.
  LiveGraph(const EGraph& graph, std::span<const Value> roots, const Excerpt* excerpt = nullptr);

  /// Includes only `rows`, in time that does not depend on the rest of the graph.
  LiveGraph(const EGraph& graph, std::span<const Value> roots, std::span<const Row> rows);

  /// Reloads the whole graph as it is now, reusing this object's memory.
  void refill(std::span<const Value> roots, const Excerpt* excerpt = nullptr);

  const EGraph& source() const { return graph_; }
  const ExtractionGraph& terms() const { return terms_; }

  /// True if long multisets may have been left out. It then serves only its original roots.
  bool may_lack_multisets() const { return !reached_.empty(); }

  /// `kNone` for a value that is not included.
  ClassIndex find(Value value) const;
  ClassIndex find_class(Word id) const;
  Word word_of(ClassIndex index) const { return words_[index]; }

  /// A node is a row, or else a value.
  bool is_row(NodeIndex node) const { return node < rows_.size(); }
  Row row_of(NodeIndex node) const { return {TableId{terms_.label(node)}, rows_[node]}; }
  Value value_of(NodeIndex node) const { return values_[node - rows_.size()].first; }

  /// By node, whether it is one of these rows. Not for an excerpt.
  std::vector<bool> nodes_among(const InputRows& rows) const;

  /// True for a multiset, where the order of the children does not matter.
  bool is_unordered(NodeIndex node) const {
    return !is_row(node) && graph_.values().sort(value_of(node).sort).kind == SortKind::MultiSet;
  }

  /// The rule language's costs: a constructor's own, 1 for a base value, 0 for a container. If cost
  /// rules were cut short, a row that is not input and has no `set-cost` gets a huge cost.
  Buffer<std::uint64_t> declared_costs() const;
  static std::uint64_t declared_cost(const EGraph& graph, Row row);

  /// Adds the term that a node heads, given the terms of its children. The elements of a set, map
  /// or multiset are put in the order of their terms.
  TermDag::Id add_term(NodeIndex node, std::span<const TermDag::Id> children, TermDag& dag) const;

 private:
  ClassIndex include(Value value);
  ClassIndex include_slowly(Value value);
  ClassIndex add_class(Word word);
  void add_row(const Schema& schema, Row row, const Word* words);
  void add_rows(TableId id, Key words);
  void add_values(std::span<const Value> roots);
  bool is_left_out(Value multiset, std::span<const Value> roots);
  void find_reached(std::span<const Value> roots);
  void label_values();

  const EGraph& graph_;
  ExtractionGraph terms_;
  Buffer<ClassIndex> class_indexes_;  // By class id, unless the rows are few.
  Table few_class_indexes_{1};
  Buffer<Word> words_;
  std::unordered_map<std::uint64_t, ClassIndex> value_indexes_;
  Buffer<RowId> rows_;
  std::vector<std::pair<Value, ClassIndex>> values_;
  std::unordered_set<Word> reached_;  // Containers that the roots reach. Empty until computed.
};

}  // namespace roe
