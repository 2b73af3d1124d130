#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "egraph/egraph.h"
#include "lowering/tensor_graph.h"

namespace roe {

/// Builds a `TensorGraph` from rows of the tensor dialect, given children first.
class TensorRows {
 public:
  explicit TensorRows(const EGraph& graph) : graph_(graph) {}

  /// Takes in the row `(table key...)` of class `result`, unless that class is known already.
  /// Throws `Error` if the row is ill-shaped or cannot be lowered.
  void add(TableId table, Key key, Word result);
  void add_output(const std::string& name, Word tensor);

  bool has(Word tensor) const { return ids_.contains(tensor); }
  const TensorGraph& tensors() const { return tensors_; }
  const std::map<std::string, Word>& output_classes() const { return output_classes_; }

 private:
  const EGraph& graph_;
  TensorGraph tensors_;
  std::unordered_map<Word, TensorGraph::Id> ids_;
  std::map<std::string, Word> output_classes_;
};

/// The cheapest program for `original`'s outputs in the saturated graph, by roofline tree cost.
/// `shapes` is the analysis from tensors to dims. Never dearer than `original`, counting sharing.
TensorGraph extract_cheapest(const EGraph& graph, TableId shapes, const TensorRows& original);

}  // namespace roe
