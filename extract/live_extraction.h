#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "egraph/term_dag.h"
#include "extract/extraction.h"
#include "extract/tree/live_graph.h"

namespace roe {

/// What rows cost, apart from their arguments. By default, what the rule language declares. A cost
/// of `kLeftOut` keeps a row from being chosen.
struct CostModel {
  /// By table id, a cost for all of its rows. It may be shorter than the list of tables.
  std::span<const std::optional<double>> by_table = {};

  /// Overrides the other costs. It is called once for each row that may be extracted, in no set
  /// order, with the cost that the row would have otherwise.
  std::function<double(LiveGraph::Row row, double cost)> by_row = {};

  /// Of a number, string or other base value. Containers are free.
  double base_value = 1;
};

/// An extraction from an e-graph. It refers to the graph, and is valid until that changes.
class LiveExtraction {
 public:
  struct Terms {
    TermDag dag;
    std::vector<TermDag::Id> roots;
  };

  /// The roots must be canonical. Throws `NoTermError`, and `Error` for a negative cost. See
  /// `LiveGraph` for `excerpt`.
  LiveExtraction(const EGraph& graph, std::span<const Value> roots, const CostModel& costs,
                 const ExtractionOptions& options, const Excerpt* excerpt = nullptr);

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
