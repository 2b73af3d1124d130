#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lowering/tensor_op.h"

namespace roe {

/// A well-shaped tensor program as a DAG. A node's operands come before it.
class TensorGraph {
 public:
  using Id = std::uint32_t;

  struct Node {
    TensorOp op;
    Shape shape;
    std::vector<Id> operands = {};
    std::string name = {};  ///< Of an input or a weight.
    double scalar = 0;
  };

  /// Each throws `Error` for a shape that does not fit, or a name that is used for two things.
  Id add_source(TensorOp op, std::string name, Shape shape);
  Id add_scalar(double value);
  Id add_op(TensorOp op, std::vector<Id> operands);
  void add_output(const std::string& name, Id id);

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::map<std::string, Id>& outputs() const { return outputs_; }
  std::vector<Shape> operand_shapes(const Node& node) const;

  /// The nodes that some output needs, ascending.
  std::vector<Id> needed() const;

  /// Of those nodes, each counted once.
  Work work() const;
  double estimated_seconds() const { return work().estimated_seconds(); }

  /// Those nodes in the tensor dialect, one `let` each.
  std::string to_egg() const;

 private:
  std::vector<Node> nodes_;
  std::map<std::string, Id> sources_;
  std::map<std::string, Id> outputs_;
};

}  // namespace roe
