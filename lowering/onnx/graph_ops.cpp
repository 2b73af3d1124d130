#include "lowering/onnx/graph_ops.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "lowering/lower/lower.h"
#include "lowering/runtime/executor.h"

namespace roe::onnx {
namespace {

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

template <class Number>
std::vector<Number> numbers_of(const std::string& bytes) {
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  bytes.copy(reinterpret_cast<char*>(numbers.data()), bytes.size());
  return numbers;
}

// The order that takes the last axis to the second place.
Integers channels_first_order(std::size_t rank) {
  Integers order = first_integers(rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

std::size_t axis_with_channels_last(std::size_t axis, std::size_t rank) {
  return to_size(channels_first_order(rank)[axis]);
}

}  // namespace

Integers first_integers(std::size_t count) {
  Integers integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

std::int64_t resolved_index(std::int64_t index, std::int64_t extent) {
  if (index < -extent || index >= extent) {
    throw Error(
        fmt::format("the index {} is out of range for an axis of {} elements", index, extent));
  }
  return index < 0 ? index + extent : index;
}

// ---- Constants ----

Id GraphOps::constant(std::string_view name, TypedTensor tensor) {
  if (tensor.type == ElementType::F32 && element_count(tensor.shape) == 1) {
    return reshape(scalar(numbers_of<float>(tensor.bytes)[0]), tensor.shape);
  }
  return graph_.add_constant(name, std::move(tensor));
}

Id GraphOps::integers(const Shape& shape, const Integers& values, ElementType type) {
  return cast(constant("integers", {shape, ElementType::I64, bytes_of(values)}), type);
}

Id GraphOps::floats(const Shape& shape, const std::vector<float>& values) {
  return constant("floats", {shape, ElementType::F32, bytes_of(values)});
}

Id GraphOps::counting(std::int64_t count) {
  constexpr std::int64_t kMostPlaces = 1 << 27;
  if (count > kMostPlaces) {
    throw Error(fmt::format("it numbers the {} elements of an axis, and may number at most {}",
                            count, kMostPlaces));
  }
  return integers({count}, first_integers(to_size(count)));
}

// The CPU executor does the work, so a folded value is what a wave would have computed.
TypedTensor GraphOps::evaluate(Id id) const {
  std::set<Id> needed;
  for (std::vector<Id> pending = {id}; !pending.empty();) {
    const Id next = pending.back();
    pending.pop_back();
    if (needed.insert(next).second) {
      pending.insert(pending.end(), graph_[next].operands.begin(), graph_[next].operands.end());
    }
  }
  TensorGraph part;
  std::map<Id, Id> copies;
  for (const Id original : needed) {
    std::vector<Id> operands = graph_[original].operands;
    std::ranges::transform(operands, operands.begin(), [&](Id of) { return copies.at(of); });
    copies[original] = part.add(graph_[original], std::move(operands));
    part.copy_stored_weight(graph_, original);
  }
  part.add_output("value", copies.at(id));
  const std::size_t count = element_count(shape(id));
  TypedTensor tensor{shape(id), type(id), std::string(count * host_size(type(id)), '\0')};
  Executor({lower(part), {}}, make_cpu_tensor_device(1), {}, 1)
      .run<void>({}, {{"value", tensor.type, tensor.bytes.data(), count}});
  return tensor;
}

const TypedTensor& GraphOps::values(Id id) {
  const auto known = values_.find(id);
  return known != values_.end() ? known->second : values_[id] = evaluate(id);
}

Integers GraphOps::integer_values(Id id) {
  return numbers_of<std::int64_t>(values(cast(id, ElementType::I64)).bytes);
}

std::vector<float> GraphOps::float_values(Id id) {
  return numbers_of<float>(values(cast(id, ElementType::F32)).bytes);
}

Id GraphOps::folded(Id id) {
  const std::size_t most = type(id) == ElementType::F32 ? 1 : 2 * kMaxRank;
  return is_known(id) && !graph_[id].operands.empty() && element_count(shape(id)) <= most
             ? constant("folded", values(id))
             : id;
}

Id GraphOps::stored(Id id, std::string_view name) {
  if (is_known(id) && !stored_.contains(id)) {
    stored_[id] = constant(name, evaluate(id));
  }
  return is_known(id) ? stored_.at(id) : id;
}

// ---- Arithmetic ----

Id GraphOps::cast(Id a, ElementType to) {
  return type(a) == to ? a : elementwise({.op = TensorOp::Cast, .type = to}, {a});
}

// An operand is not broadcast before the op, but the result after it.
Id GraphOps::elementwise(const Operation& operation, std::vector<Id> operands) {
  Operation checked = operation;
  const Shape whole = infer_shape(checked, graph_.shapes_of(operands), {});
  for (Id& operand : operands) {
    operand = graph_[operand].op == TensorOp::Expand ? graph_[operand].operands[0] : operand;
  }
  const bool moves_channels = std::ranges::any_of(operands, [&](Id operand) {
    return is_channels_last(operand) && rank(operand) == whole.size();
  });
  if (!moves_channels) {
    return expand(elementwise_in_order(operation, std::move(operands)), whole);
  }
  for (Id& operand : operands) {
    operand = channels_last(reshape(operand, padded(shape(operand), whole.size(), 1)));
  }
  return expand(channels_first(elementwise_in_order(operation, std::move(operands))), whole);
}

// A known operand loses its leading axes of extent 1, so that rules see a scalar or a row.
Id GraphOps::elementwise_in_order(const Operation& operation, std::vector<Id> operands) {
  const std::vector<Shape> shapes = graph_.shapes_of(operands);
  const std::size_t most = std::ranges::max(shapes, {}, &Shape::size).size();
  const bool keeps_rank =
      std::ranges::any_of(operands, [&](Id of) { return !is_known(of) && rank(of) == most; });
  for (Id& operand : operands) {
    if (const Shape dims = shape(operand); keeps_rank && is_known(operand)) {
      operand = reshape(
          operand, {std::ranges::find_if(dims, [](std::int64_t extent) { return extent != 1; }),
                    dims.end()});
    }
  }
  return graph_.add(operation, std::move(operands));
}

// Neighbouring axes are reduced as one.
Id GraphOps::reduce(TensorOp op, Id a, const Integers& axes) {
  const bool moves_channels = is_channels_last(a);
  std::set<std::size_t> left;
  for (const std::int64_t axis : axes) {
    left.insert(moves_channels ? axis_with_channels_last(to_size(axis), rank(a)) : to_size(axis));
  }
  a = moves_channels ? channels_last(a) : a;
  while (!left.empty()) {
    const std::size_t first = *left.begin();
    Shape joined = shape(a);
    for (std::size_t axis = first;
         left.contains(axis) && (axis == first || joined[first] <= kMaxExtent / joined[axis]);
         ++axis) {
      joined[first] *= axis == first ? 1 : std::exchange(joined[axis], 1);
      left.erase(axis);
    }
    a = graph_.add({op, {to_signed(first)}}, {reshape(a, joined)});
  }
  return moves_channels ? channels_first(a) : a;
}

// ---- Views ----

Id GraphOps::reshape(Id a, const Shape& dims) {
  a = graph_[a].op == TensorOp::Reshape && shape(a) != dims ? graph_[a].operands[0] : a;
  return shape(a) == dims ? a : graph_.add({TensorOp::Reshape, dims}, {a});
}

Id GraphOps::transpose(Id a, Integers order) {
  if (graph_[a].op == TensorOp::Transpose) {
    order = permuted(graph_[a].numbers, order);
    a = graph_[a].operands[0];
  }
  Integers moved = order;
  std::erase_if(moved, [&](std::int64_t axis) { return graph_[a].shape[to_size(axis)] == 1; });
  if (std::ranges::is_sorted(is_known(a) ? moved : order)) {
    return reshape(a, permuted(shape(a), order));
  }
  return graph_.add({TensorOp::Transpose, std::move(order)}, {a});
}

Id GraphOps::expand(Id a, const Shape& dims) {
  if (element_count(shape(a)) == element_count(dims)) {
    return reshape(a, dims);
  }
  return graph_.add({TensorOp::Expand, dims},
                    {graph_[a].op == TensorOp::Expand ? graph_[a].operands[0] : a});
}

Id GraphOps::concat(Id a, Id b, std::size_t axis) {
  Operation operation{TensorOp::Concat, {to_signed(axis)}};
  infer_shape(operation, graph_.shapes_of(std::array{a, b}), {});
  if (!is_channels_last(a) && !is_channels_last(b)) {
    return graph_.add(operation, {a, b});
  }
  operation.numbers = {to_signed(axis_with_channels_last(axis, rank(a)))};
  return channels_first(graph_.add(operation, {channels_last(a), channels_last(b)}));
}

Id GraphOps::windows(Id a, std::size_t axis, std::int64_t size, std::int64_t step) {
  return graph_.add({TensorOp::Window, {to_signed(axis), size, step}}, {a});
}

Id GraphOps::slice(Id a, std::size_t axis, std::int64_t start, std::int64_t count,
                   std::int64_t step) {
  step = count == 1 ? 1 : step;
  if (step < 0) {
    Integers indexes = integer_values(counting(count));
    std::ranges::transform(indexes, indexes.begin(),
                           [&](std::int64_t i) { return start + i * step; });
    return graph_.add({TensorOp::Gather, {to_signed(axis)}}, {a, integers({count}, indexes)});
  }
  Shape dims = shape(a);
  if (const std::int64_t stop = start + (count - 1) * step + 1; stop - start != dims[axis]) {
    a = graph_.add({TensorOp::Slice, {to_signed(axis), start, stop}}, {a});
  }
  dims[axis] = count;
  return step == 1 ? a : reshape(windows(a, axis, 1, step), dims);
}

Id GraphOps::gather(Id a, Id indexes, std::size_t axis) {
  const Id whole = graph_.add({TensorOp::Gather, {to_signed(axis)}}, {a, indexes});
  if (!is_known(indexes)) {
    return whole;
  }
  Integers given = integer_values(indexes);
  for (std::int64_t& index : given) {
    index = resolved_index(index, graph_[a].shape[axis]);
  }
  const auto leaps = [](std::int64_t index, std::int64_t next) { return next != index + 1; };
  return std::ranges::adjacent_find(given, leaps) != given.end()
             ? whole
             : reshape(slice(a, axis, given[0], std::ssize(given)), shape(whole));
}

Id GraphOps::pad(Id a, std::size_t axis, std::int64_t before, std::int64_t after, Id value) {
  const auto border = [&](std::int64_t extent) {
    Shape dims = shape(a);
    dims[axis] = extent;
    return expand(reshape(value, {}), dims);
  };
  a = before == 0 ? a : concat(border(before), a, axis);
  return after == 0 ? a : concat(a, border(after), axis);
}

bool GraphOps::is_channels_last(Id a) const {
  return graph_[a].op == TensorOp::Transpose && !is_known(a) && rank(a) >= 3 &&
         graph_[a].numbers == channels_first_order(rank(a));
}

Id GraphOps::channels_last(Id a) {
  Integers order = first_integers(rank(a));
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return transpose(a, order);
}

Id GraphOps::channels_first(Id a) { return transpose(a, channels_first_order(rank(a))); }

}  // namespace roe::onnx
