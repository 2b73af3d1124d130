#pragma once

#include <optional>
#include <span>
#include <vector>

#include "extract/tree/tree_extractor.h"
#include "support/work_meter.h"

namespace roe {

/// Terms made of a graph's nodes, for the searches that may take several terms from one class. A
/// term's children are added before it.
class TermSpace {
 public:
  using ClassIndex = ExtractionGraph::ClassIndex;
  using NodeIndex = ExtractionGraph::NodeIndex;
  using Id = std::uint32_t;
  static constexpr Id kNone = ExtractionGraph::kNone;

  /// The arguments must outlive this. `costs` is as for `TreeExtractor`. The meter, if any, is
  /// charged for each term that a search adds.
  TermSpace(const ExtractionGraph& graph, std::span<const double> costs,
            WorkMeter* meter = nullptr);

  const ExtractionGraph& graph() const { return graph_; }
  TreeExtractor<double>& trees() { return trees_; }

  /// `children` must not point into this object's storage.
  Id add(NodeIndex node, std::span<const Id> children, double cost);

  std::size_t size() const { return costs_.size(); }
  NodeIndex node(Id term) const { return terms_.owner(term); }
  std::span<const Id> children(Id term) const { return terms_.children(term); }
  double cost(Id term) const { return costs_[term]; }

  /// The cheapest term of a class, or `kNone` if it has no finite one.
  Id best(ClassIndex index);

  /// The nodes of a class that head a finite term, best first.
  std::vector<NodeIndex> nodes(ClassIndex index, std::size_t most = kNone);

  /// For a node from `nodes`: its own cost, the cost of its cheapest term, and that term.
  double own_cost(NodeIndex node) const { return node_costs_[node]; }
  double least_cost(NodeIndex node) const;
  Id with_best_children(NodeIndex node);

  /// The roots and all their subterms, each once, children first.
  std::vector<Id> subterms(std::span<const Id> roots) const;

  /// Calls `make(node, children)` once for each subterm of the roots, and gives the roots' results.
  template <class Made, class Make>
  std::vector<Made> convert(std::span<const Id> roots, const Make& make) const {
    std::vector<Made> made(size());
    const auto gather = [&made](std::span<const Id> terms) {
      std::vector<Made> list(terms.size());
      std::ranges::transform(terms, list.begin(), [&made](Id term) { return made[term]; });
      return list;
    };
    for (const Id term : subterms(roots)) {
      made[term] = make(node(term), gather(children(term)));
    }
    return gather(roots);
  }

 private:
  Id add_over_best(NodeIndex node);

  const ExtractionGraph& graph_;
  std::span<const double> node_costs_;
  WorkMeter* meter_;
  TreeExtractor<double> trees_;
  std::optional<Groups> nodes_by_class_;
  ExtractionGraph terms_;  // Its "nodes" are terms, and their owners are the graph's nodes.
  Buffer<double> costs_;
  Buffer<Id> best_;  // By class.
};

}  // namespace roe
