#include "roe/lowering/tensor_graph_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "lowering/ir/tensor_graph.h"
#include "support/source.h"

namespace roe {

TensorGraphBuilder::Tensor::Tensor(const TensorGraph& graph, std::uint32_t id)
    : graph_(&graph), id_(id), shape_(graph[id].shape), type_(graph[id].type) {}

TensorGraphBuilder::TensorGraphBuilder(HostOps host_ops)
    : graph_(std::make_unique<TensorGraph>(std::move(host_ops))) {}
TensorGraphBuilder::TensorGraphBuilder(TensorGraphBuilder&&) noexcept = default;
TensorGraphBuilder& TensorGraphBuilder::operator=(TensorGraphBuilder&&) noexcept = default;
TensorGraphBuilder::~TensorGraphBuilder() = default;

TensorGraphBuilder::Tensor TensorGraphBuilder::input(std::string name, Shape shape,
                                                     ElementType type) {
  return {*graph_, graph_->add({TensorOp::TypedInput, std::move(shape), std::move(name), 0, type})};
}

TensorGraphBuilder::Tensor TensorGraphBuilder::weight(std::string name, Shape shape,
                                                      ElementType type) {
  if (graph_->stored_weights().contains(name)) {
    throw Error(fmt::format("the name {} is already used, by a constant", abbreviate(quote(name))));
  }
  return {*graph_,
          graph_->add({TensorOp::TypedWeight, std::move(shape), std::move(name), 0, type})};
}

TensorGraphBuilder::Tensor TensorGraphBuilder::constant(Shape shape,
                                                        const TensorBinding<const void>& values) {
  check_shape(shape);
  if (values.size != element_count(shape)) {
    throw Error(fmt::format("the constant {} has {} elements, which do not fill {}",
                            abbreviate(quote(values.name)), values.size, to_string(shape)));
  }
  std::string bytes(static_cast<const char*>(values.data), values.size * host_size(values.type));
  return {*graph_,
          graph_->add_constant(values.name, {std::move(shape), values.type, std::move(bytes)})};
}

TensorGraphBuilder::Tensor TensorGraphBuilder::scalar(float value) {
  return {*graph_, graph_->add({.scalar = value})};
}

TensorGraphBuilder::Tensor TensorGraphBuilder::cast(const Tensor& tensor, ElementType type) {
  return {*graph_, graph_->add({.op = TensorOp::Cast, .type = type}, {id_of(tensor)})};
}

TensorGraphBuilder::Tensor TensorGraphBuilder::apply(std::string_view op,
                                                     const std::vector<Tensor>& operands,
                                                     std::vector<std::int64_t> numbers) {
  std::optional<Operation> operation = operation_named(op, graph_->host_ops());
  const std::string signature = operation ? signature_of(*operation, graph_->host_ops()) : "";
  if (!operation || signature.find_first_of("sfe") != std::string::npos) {
    throw Error(fmt::format("`{}` is no op that `apply` takes", abbreviate(op)));
  }
  const std::int64_t tensors = std::ranges::count(signature, 't');
  const std::int64_t integers =
      signature.ends_with('d') ? std::ssize(numbers) : std::ssize(signature) - tensors;
  if (std::ssize(operands) != tensors || std::ssize(numbers) != integers) {
    throw Error(fmt::format("{} takes {} tensors and {} numbers, and is given {} and {}", op,
                            tensors, integers, operands.size(), numbers.size()));
  }
  if (signature.ends_with('b')) {
    numbers.back() = numbers.back() != 0 ? 1 : 0;
  }
  operation->numbers = std::move(numbers);
  std::vector<TensorGraph::Id> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), [&](const Tensor& of) { return id_of(of); });
  return {*graph_, graph_->add(*std::move(operation), std::move(ids))};
}

void TensorGraphBuilder::output(const std::string& name, const Tensor& tensor) {
  graph_->add_output(name, id_of(tensor));
}

std::uint32_t TensorGraphBuilder::id_of(const Tensor& tensor) const {
  if (tensor.graph_ != graph_.get() || tensor.id_ >= graph_->size()) {
    throw Error("the tensor is another builder's");
  }
  return tensor.id_;
}

}  // namespace roe
