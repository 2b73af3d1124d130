#pragma once

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "egraph/term_dag.h"
#include "extract/tree/live_graph.h"
#include "extract/tree/tree_extractor.h"

namespace roe {

/// The cheapest terms of a `LiveGraph`'s values by the rule language's tree cost. Work is done on
/// demand and kept. `KeptTerms` says for which values it still holds once the graph has changed.
class BestTerms {
 public:
  using ClassIndex = ExtractionGraph::ClassIndex;
  using NodeIndex = ExtractionGraph::NodeIndex;

  struct Term {
    TermDag::Id id;
    std::uint64_t cost;
  };

  explicit BestTerms(LiveGraph live);
  BestTerms(const BestTerms&) = delete;
  BestTerms& operator=(const BestTerms&) = delete;
  ~BestTerms() = default;

  /// Starts afresh on the whole of the graph as it now is, in the memory that this has.
  void refill(std::span<const Value> roots);

  const LiveGraph& live() const { return live_; }
  TreeExtractor<std::uint64_t>& extractor() { return extractor_; }

  /// Nothing if the value has no finite term that may be extracted.
  std::optional<Term> best(Value root);

  /// Orders values by the cost and then the structure of their best terms; those with none last.
  std::uint32_t rank(Value value);

  /// The cheapest rows of a class, best first, each with its best children.
  std::vector<TermDag::Id> variants(Value root, std::size_t most);

  const TermDag& dag() const { return *dag_; }

  /// For terms that must outlive this.
  std::shared_ptr<const TermDag> shared_dag() const { return dag_; }

  /// A place for a caller that builds terms of its own kind to keep them.
  std::any& other_terms() { return other_terms_; }

 private:
  TermDag::Id build(ClassIndex root);
  TermDag::Id add_term(NodeIndex node);

  LiveGraph live_;
  Buffer<std::uint64_t> costs_;
  TreeExtractor<std::uint64_t> extractor_;
  std::shared_ptr<TermDag> dag_ = std::make_shared<TermDag>();
  Buffer<TermDag::Id> built_;  // By class, the term's id plus one.
  std::vector<TermDag::Id> children_;
  std::optional<Groups> nodes_by_class_;
  std::any other_terms_;
};

}  // namespace roe
