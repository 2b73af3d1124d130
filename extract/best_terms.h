#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "egraph/term_dag.h"
#include "extract/tree/live_graph.h"
#include "extract/tree/tree_extractor.h"

namespace roe {

/// The cheapest terms of an e-graph's values by the rule language's tree cost. Work is done on
/// demand and kept, so one of these serves any number of extractions from an unchanged graph.
class BestTerms {
 public:
  struct Term {
    TermDag::Id id;
    std::uint64_t cost;
  };

  /// See `LiveGraph` for `excerpt`.
  BestTerms(const EGraph& graph, std::span<const Value> roots, const Excerpt* excerpt = nullptr);
  BestTerms(const BestTerms&) = delete;
  BestTerms& operator=(const BestTerms&) = delete;
  ~BestTerms() = default;

  /// True if the graph is unchanged and all of `roots` can be asked for.
  bool serves(std::span<const Value> roots) const;

  /// Nothing if the value has no finite term that may be extracted.
  std::optional<Term> best(Value root);

  /// Orders values by the cost and then the structure of their best terms; those with none last.
  std::uint32_t rank(Value value);

  /// The cheapest rows of a class, best first, each with its best children.
  std::vector<TermDag::Id> variants(Value root, std::size_t most);

  const TermDag& dag() const { return *dag_; }

  /// For terms that must outlive this.
  std::shared_ptr<const TermDag> shared_dag() const { return dag_; }

 private:
  using ClassIndex = ExtractionGraph::ClassIndex;
  using NodeIndex = ExtractionGraph::NodeIndex;

  void build_children(NodeIndex root);
  TermDag::Id add_term(NodeIndex node);
  std::span<const NodeIndex> nodes_of(ClassIndex index);

  const EGraph& graph_;
  std::uint64_t version_;
  LiveGraph live_;
  Buffer<std::uint64_t> costs_;
  TreeExtractor<std::uint64_t> extractor_;
  std::shared_ptr<TermDag> dag_ = std::make_shared<TermDag>();
  Buffer<TermDag::Id> built_;  // By class, the term's id plus one.
  std::vector<TermDag::Id> children_;
  std::optional<Groups> nodes_by_class_;
};

}  // namespace roe
