#pragma once

#include <span>
#include <vector>

#include "egraph/term_dag.h"
#include "extract/cost_model.h"
#include "extract/extraction.h"
#include "extract/tree/live_graph.h"

namespace roe {

/// An extraction from an e-graph. It refers to the graph, and is valid until that changes.
class LiveExtraction {
 public:
  struct Terms {
    TermDag dag;
    std::vector<TermDag::Id> roots;
  };

  /// The roots must be canonical, and `live` made for them. Throws `NoTermError`, and `Error` for a
  /// negative cost. A search for a low DAG cost starts from `start`, or else from the input.
  LiveExtraction(LiveGraph live, std::span<const Value> roots, const CostModel& costs,
                 const ExtractionOptions& options, const std::optional<InputRows>& start = {});
  LiveExtraction(const EGraph& graph, std::span<const Value> roots, const CostModel& costs,
                 const ExtractionOptions& options)
      : LiveExtraction(LiveGraph(graph, roots), roots, costs, options) {}

  /// The costs and the bound, and the choices as nodes of `live()`.
  const Extraction& result() const { return result_; }
  const LiveGraph& live() const { return live_; }

  /// The chosen rows, each after those of its arguments.
  std::vector<LiveGraph::Row> rows() const;

  /// A term for each root, in one DAG.
  Terms terms() const;

 private:
  LiveGraph live_;
  std::vector<ExtractionGraph::ClassIndex> roots_;
  Extraction result_;
};

/// The terms that an extraction from `live` chose for its roots.
LiveExtraction::Terms terms_of(const LiveGraph& live, const Extraction& result,
                               std::span<const ExtractionGraph::ClassIndex> roots);

}  // namespace roe
