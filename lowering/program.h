#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "lowering/tensor_graph.h"

namespace roe {

/// What executors run: nodes in a fixed order, over tensors at aligned offsets in one arena.
struct ExecutionProgram {
  static constexpr std::size_t kAlignment = 256;

  struct Tensor {
    std::size_t byte_offset = 0;
    Shape shape;

    bool operator==(const Tensor&) const = default;
  };

  struct NamedTensor {
    std::string name;
    Tensor tensor;

    bool operator==(const NamedTensor&) const = default;
  };

  struct Constant {
    std::size_t byte_offset;
    std::uint32_t bits;  ///< Of an f32.

    bool operator==(const Constant&) const = default;
  };

  struct Node {
    TensorOp op;
    Tensor output;
    std::vector<Tensor> inputs;

    bool operator==(const Node&) const = default;
  };

  std::size_t arena_bytes = 0;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> weights;
  std::vector<Constant> constants;
  std::vector<Node> nodes;
  std::vector<NamedTensor> outputs;

  bool operator==(const ExecutionProgram&) const = default;
};

/// Places each tensor where it overlaps none that is live. Inputs, weights, constants and outputs
/// keep their places, so a program can be run again.
ExecutionProgram lower(const TensorGraph& graph);

/// One matrix product of a `MatMul` node, or `count` of them at even strides (in elements).
struct ProductBatch {
  std::size_t rows, inner, columns;
  std::size_t count;
  std::size_t a, b, c;
  std::size_t a_stride, b_stride, c_stride;
};

/// The node's products as batches, one for each position of all but its last batch axis.
std::vector<ProductBatch> product_batches(const ExecutionProgram::Node& node);

}  // namespace roe
