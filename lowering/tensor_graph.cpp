#include "lowering/tensor_graph.h"

#include <fmt/format.h>

#include "egraph/source.h"
#include "egraph/value_text.h"

namespace roe {

TensorGraph::Id TensorGraph::add_source(TensorOp op, std::string name, Shape shape) {
  check_shape(shape);
  const auto [entry, is_new] = sources_.try_emplace(name, to_u32(nodes_.size()));
  if (is_new) {
    nodes_.push_back({op, std::move(shape), {}, std::move(name)});
  } else if (const Node& earlier = nodes_[entry->second];
             earlier.op != op || earlier.shape != shape) {
    throw Error(fmt::format("the name {} is already used, by `{}` with shape {}",
                            abbreviate(quote(name)), name_of(earlier.op),
                            to_string(earlier.shape)));
  }
  return entry->second;
}

TensorGraph::Id TensorGraph::add_scalar(double value) {
  nodes_.push_back({.op = TensorOp::Scalar, .shape = {}, .scalar = value});
  return to_u32(nodes_.size() - 1);
}

TensorGraph::Id TensorGraph::add_op(TensorOp op, std::vector<Id> operands) {
  Node node{op, {}, std::move(operands)};
  node.shape = result_shape(op, operand_shapes(node));
  nodes_.push_back(std::move(node));
  return to_u32(nodes_.size() - 1);
}

void TensorGraph::add_output(const std::string& name, Id id) {
  if (outputs_.try_emplace(name, id).first->second != id) {
    throw Error(fmt::format("there is already another output named {}", abbreviate(quote(name))));
  }
}

std::vector<Shape> TensorGraph::operand_shapes(const Node& node) const {
  std::vector<Shape> shapes;
  shapes.reserve(node.operands.size());
  for (const Id operand : node.operands) {
    shapes.push_back(nodes_[operand].shape);
  }
  return shapes;
}

std::vector<TensorGraph::Id> TensorGraph::needed() const {
  std::vector<bool> is_needed(nodes_.size());
  for (const auto& output : outputs_) {
    is_needed[output.second] = true;
  }
  std::vector<Id> ids;
  for (Id id = to_u32(nodes_.size()); id-- != 0;) {
    if (is_needed[id]) {
      ids.push_back(id);
      for (const Id operand : nodes_[id].operands) {
        is_needed[operand] = true;
      }
    }
  }
  return {ids.rbegin(), ids.rend()};
}

Work TensorGraph::work() const {
  Work total;
  for (const Id id : needed()) {
    total += work_of(nodes_[id].op, operand_shapes(nodes_[id]), nodes_[id].shape);
  }
  return total;
}

std::string TensorGraph::to_egg() const {
  std::string text;
  for (const Id id : needed()) {
    const Node& node = nodes_[id];
    std::string arguments;
    if (node.op == TensorOp::Scalar) {
      arguments = f64_text(node.scalar);
    } else if (!node.operands.empty()) {
      arguments = fmt::format("$t{}", fmt::join(node.operands, " $t"));
    } else if (node.shape.empty()) {
      arguments = fmt::format("{} (vec-empty)", quote(node.name));
    } else {
      arguments = fmt::format("{} (vec-of {})", quote(node.name), fmt::join(node.shape, " "));
    }
    text += fmt::format("(let $t{} ({} {}))\n", id, name_of(node.op), arguments);
  }
  for (const auto& [name, id] : outputs_) {
    text += fmt::format("(Output {} $t{})\n", quote(name), id);
  }
  return text;
}

}  // namespace roe
