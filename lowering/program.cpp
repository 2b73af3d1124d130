#include "lowering/program.h"

#include <algorithm>
#include <bit>
#include <map>

namespace roe {
namespace {

// First fit among the tensors that are live.
class Arena {
 public:
  std::size_t allocate(std::size_t bytes) {
    constexpr std::size_t kAlignment = ExecutionProgram::kAlignment;
    bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    const auto hole = std::ranges::find_if(holes_, [&](const auto& free) {
      return free.second - free.first >= bytes || free.second == size_;
    });
    const auto [begin, end] =
        hole == holes_.end() ? std::pair(size_, size_) : std::pair(hole->first, hole->second);
    holes_.erase(begin);
    if (begin + bytes < end) {
      holes_[begin + bytes] = end;
    }
    size_ = std::max(size_, begin + bytes);
    ends_[begin] = begin + bytes;
    return begin;
  }

  void release(std::size_t begin) {
    auto hole = holes_.emplace(begin, ends_.at(begin)).first;
    if (hole != holes_.begin() && std::prev(hole)->second == begin) {
      --hole;
    }
    while (std::next(hole) != holes_.end() && std::next(hole)->first == hole->second) {
      hole->second = std::next(hole)->second;
      holes_.erase(std::next(hole));
    }
  }

  std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::map<std::size_t, std::size_t> holes_;  // From begin to end.
  std::map<std::size_t, std::size_t> ends_;
};

}  // namespace

ExecutionProgram lower(const TensorGraph& graph) {
  const std::vector<TensorGraph::Id> order = graph.needed();
  std::vector<std::size_t> uses(graph.nodes().size());
  std::vector<ExecutionProgram::Tensor> tensors(graph.nodes().size());
  ExecutionProgram program;
  Arena arena;
  const auto place = [&](TensorGraph::Id id) {
    const Shape& shape = graph.nodes()[id].shape;
    return tensors[id] = {arena.allocate(byte_count(shape)), shape};
  };

  // What must keep its place gets one use that never ends.
  for (const auto& output : graph.outputs()) {
    ++uses[output.second];
  }
  for (const TensorGraph::Id id : order) {
    const TensorGraph::Node& node = graph.nodes()[id];
    for (const TensorGraph::Id operand : node.operands) {
      ++uses[operand];
    }
    uses[id] += node.operands.empty() ? 1U : 0U;
    if (node.op == TensorOp::Scalar) {
      program.constants.push_back(
          {place(id).byte_offset, std::bit_cast<std::uint32_t>(static_cast<float>(node.scalar))});
    } else if (node.operands.empty()) {
      (node.op == TensorOp::Input ? program.inputs : program.weights)
          .push_back({node.name, place(id)});
    }
  }

  for (const TensorGraph::Id id : order) {
    const TensorGraph::Node& node = graph.nodes()[id];
    if (!node.operands.empty()) {
      program.nodes.push_back({node.op, place(id), {}});
    }
    for (const TensorGraph::Id operand : node.operands) {
      program.nodes.back().inputs.push_back(tensors[operand]);
      if (--uses[operand] == 0) {
        arena.release(tensors[operand].byte_offset);
      }
    }
  }
  for (const auto& [name, id] : graph.outputs()) {
    program.outputs.push_back({name, tensors[id]});
  }
  program.arena_bytes = arena.size();
  return program;
}

std::vector<ProductBatch> product_batches(const ExecutionProgram::Node& node) {
  const Shape& a = node.inputs[0].shape;
  const auto rows = static_cast<std::size_t>(a[a.size() - 2]);
  const auto inner = static_cast<std::size_t>(a.back());
  const auto columns = static_cast<std::size_t>(node.output.shape.back());
  Shape axes = batch_axes(node.output.shape);
  axes.insert(axes.begin(), 1);
  const std::vector<std::size_t> a_strides = broadcast_strides(batch_axes(a), axes);
  const std::vector<std::size_t> b_strides =
      broadcast_strides(batch_axes(node.inputs[1].shape), axes);
  const auto start = [](const ExecutionProgram::Tensor& tensor) {
    return tensor.byte_offset / sizeof(float);
  };

  std::vector<ProductBatch> batches;
  const auto count = static_cast<std::size_t>(axes.back());
  for (std::size_t first = 0; first < element_count(axes); first += count) {
    batches.push_back(
        {rows, inner, columns, count,
         start(node.inputs[0]) + strided_index(first, axes, a_strides) * rows * inner,
         start(node.inputs[1]) + strided_index(first, axes, b_strides) * inner * columns,
         start(node.output) + first * rows * columns, a_strides.back() * rows * inner,
         b_strides.back() * inner * columns, rows * columns});
  }
  return batches;
}

}  // namespace roe
