#include "lowering/lower/layout.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace roe {
namespace {

Operand sliced(Operand whole, std::size_t axis, std::int64_t start, std::int64_t stop) {
  std::int64_t& stride = whole.view.strides[axis];
  whole.view.byte_offset += to_size(start * stride) * sizeof(float);
  whole.shape[axis] = stop - start;
  stride = stop - start == 1 ? 0 : stride;
  return whole;
}

// A batch axis along which `b` does not change is joined to the rows of `a`, if the strides allow
// it.
void fold_batch_into_rows(Product& product) {
  const std::array<Strides*, 3> strides = {&product.a.strides, &product.b.strides,
                                           &product.c.strides};
  Shape shape = product.c_shape();
  coalesce(shape, strides, 2);
  product.batch = batch_axes(shape);
  while (!product.batch.empty() && product.b.strides[product.batch.size() - 1] == 0) {
    const std::size_t axis = product.batch.size() - 1;
    Product folded = product;
    folded.rows *= folded.batch.back();
    folded.batch.pop_back();
    for (View* view : {&folded.a, &folded.c}) {
      Strides& of = view->strides;
      if (product.rows != 1 && of[axis] != of[axis + 1] * product.rows) {
        return;
      }
      of.erase(of.begin() + to_signed(product.rows == 1 ? axis + 1 : axis));
    }
    folded.b.strides.erase(folded.b.strides.begin() + to_signed(axis));
    const std::optional<MatrixLayout> result = matrix_layout(folded.c_shape(), folded.c.strides);
    if (!matrix_layout(folded.a_shape(), folded.a.strides) || !result || result->transposed) {
      return;
    }
    product = std::move(folded);
  }
}

}  // namespace

void Layout::place(Id id, Tasks& tasks) {
  const TensorGraph::Node& node = graph_[id];
  switch (kind_of(node.op)) {
    case OpKind::Constant:
      return bind(id, {{}, {}, node.scalar}, tasks);
    case OpKind::Unary:
    case OpKind::Binary:
    case OpKind::Reduction:
      return bind(id, pointwise(id, tasks), tasks);
    case OpKind::Product:
      return bind(id, product(id, tasks), tasks);
    case OpKind::Transpose:
      return bind(id, transposed(node), tasks);
    case OpKind::Reshape:
      return bind(id, reshaped(node), tasks);
    case OpKind::Slice:
      return bind(id,
                  sliced((*this)[node.operands[0]], to_size(node.numbers[0]), node.numbers[1],
                         node.numbers[2]),
                  tasks);
    case OpKind::Concat:
      return bind(id, concatenation(id, tasks), tasks);
    case OpKind::Host:
      return bind(id, host_op(id, tasks), tasks);
    case OpKind::Source:
    case OpKind::Loop:
      throw std::logic_error("sources and the nodes of a scan are bound by the caller");
  }
}

void Layout::bind(Id id, Operand operand, Tasks& tasks) {
  operand.view.tensor = id;
  placed_[id] = {std::move(operand), &tasks};
}

Operand Layout::allocate(Id id) {
  const Shape& shape = graph_[id].shape;
  return {shape, {space_.allocate(byte_count(shape)), dense_strides(shape), 0, id}};
}

// A result that is only transposed, with its rows left whole, is written in that order at once.
Operand Layout::allocate_result(Id id) {
  Operand result = allocate(id);
  const auto user = sole_user_.find(id);
  if (user != sole_user_.end() && graph_[user->second].op == TensorOp::Transpose) {
    const std::vector<std::int64_t>& order = graph_[user->second].numbers;
    const Strides strides = dense_strides(graph_[user->second].shape);
    if (!order.empty() && order.back() == std::ssize(order) - 1 &&
        std::ranges::max(strides) <= kMaxExtent) {
      for (std::size_t axis = 0; axis < order.size(); ++axis) {
        result.view.strides[to_size(order[axis])] = strides[axis];
      }
    }
  }
  return result;
}

void Layout::make_copy(Id id) {
  Placed& placed = placed_.at(id);
  Operand copy = allocate(id);
  placed.tasks->emplace_back(copy_task(placed.operand, copy));
  placed.operand = std::move(copy);
}

std::size_t Layout::dense(Id id) {
  const Operand& operand = (*this)[id];
  if (operand.constant || operand.view.strides != dense_strides(operand.shape) ||
      operand.view.byte_offset % kArenaAlignment != 0) {
    make_copy(id);
  }
  return operand.view.byte_offset;
}

Operand Layout::transposed(const TensorGraph::Node& node) const {
  Operand result = (*this)[node.operands[0]];
  result.shape = node.shape;
  result.view.strides = permuted(result.view.strides, node.numbers);
  return result;
}

Operand Layout::reshaped(const TensorGraph::Node& node) {
  const Operand& source = (*this)[node.operands[0]];
  const std::optional<Strides> strides =
      reshaped_strides(source.shape, source.view.strides, node.shape);
  if (!strides) {
    make_copy(node.operands[0]);
  }
  Operand result = source;
  result.shape = node.shape;
  result.view.strides = strides.value_or(dense_strides(node.shape));
  return result;
}

Operand Layout::pointwise(Id id, Tasks& tasks) {
  const TensorGraph::Node& node = graph_[id];
  if (is_reduction(node.op) && node.shape == graph_[node.operands[0]].shape) {
    return (*this)[node.operands[0]];
  }
  Pointwise task{
      node.op, {}, allocate_result(id), is_reduction(node.op) ? to_size(node.numbers[0]) : 0};
  task.inputs.reserve(node.operands.size());
  for (const Id operand : node.operands) {
    task.inputs.push_back((*this)[operand]);
  }
  tasks.emplace_back(task);
  return task.output;
}

Operand Layout::concatenation(Id id, Tasks& tasks) {
  const TensorGraph::Node& node = graph_[id];
  const std::size_t axis = to_size(node.numbers[0]);
  Operand result = allocate_result(id);
  std::int64_t start = 0;
  for (const Id part : node.operands) {
    const std::int64_t stop = start + graph_[part].shape[axis];
    tasks.emplace_back(copy_task((*this)[part], sliced(result, axis, start, stop)));
    start = stop;
  }
  return result;
}

Operand Layout::product(Id id, Tasks& tasks) {
  const TensorGraph::Node& node = graph_[id];
  const auto matrices = [&](Id operand) {
    const Operand& given = (*this)[operand];
    if (given.constant || !matrix_layout(given.shape, given.view.strides)) {
      make_copy(operand);
    }
    View view = given.view;
    view.strides = padded(view.strides, node.shape.size(), 0);
    return view;
  };
  Product product;
  product.batch = batch_axes(node.shape);
  product.rows = node.shape[node.shape.size() - 2];
  product.inner = graph_[node.operands[0]].shape.back();
  product.columns = node.shape.back();
  product.a = matrices(node.operands[0]);
  product.b = matrices(node.operands[1]);
  Operand result = allocate_result(id);
  product.c = result.view;
  fold_batch_into_rows(product);
  tasks.emplace_back(std::in_place_type<ProgramNode>, std::move(product));
  return result;
}

Operand Layout::host_op(Id id, Tasks& tasks) {
  const TensorGraph::Node& node = graph_[id];
  Operand result = allocate(id);
  HostOpDesc op{std::string(node.head()),
                result.view.byte_offset,
                node.shape,
                {},
                node.numbers.empty() ? 0 : node.numbers[0]};
  op.inputs.reserve(node.operands.size());
  for (const Id operand : node.operands) {
    op.inputs.push_back({dense(operand), graph_[operand].shape});
  }
  tasks.emplace_back(std::in_place_type<ProgramNode>, std::move(op));
  return result;
}

}  // namespace roe
