#pragma once

#include <functional>

#include "rewriting/encoding.h"

namespace roe::mlir_pass {

struct Tally {
  unsigned graphs = 0;
  unsigned limits = 0;  ///< Graphs whose run a limit ended.
  unsigned rewrites = 0;
  unsigned removed = 0;
  unsigned added = 0;
};

struct Settings {
  std::size_t group_limit;
  bool has_remarks;
  /// A blank graph with the rules. One with explanations serves to find a rule that is at fault.
  std::function<Graph(bool with_explanations)> make_graph;
};

/// Rewrites the regions of an op that is isolated from above, but not those of such ops within it.
/// After an error, which has been reported, the op may be rewritten in part.
mlir::LogicalResult optimize(mlir::Operation* op, Encoding& encoding, const Settings& settings,
                             Tally& tally);

/// Reports an error of roe's at its place in the rules, or else at `otherwise`.
void report(const Error& error, mlir::Location otherwise);

}  // namespace roe::mlir_pass
