#include "lowering/ir/tensor_op.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "roe/egraph/error.h"

namespace roe {
namespace {

struct OpForm {
  std::string_view name;
  std::string_view signature;
};

constexpr auto kOpForms = std::to_array<OpForm>(
    {{"Input", "sd"},     {"Weight", "sd"},  {"Scalar", "f"},     {"Neg", "t"},
     {"Exp", "t"},        {"Log", "t"},      {"Sqrt", "t"},       {"Tanh", "t"},
     {"Erf", "t"},        {"Add", "tt"},     {"Sub", "tt"},       {"Mul", "tt"},
     {"Div", "tt"},       {"Max", "tt"},     {"Min", "tt"},       {"ReduceSum", "ti"},
     {"ReduceMax", "ti"}, {"MatMul", "tt"},  {"Transpose", "td"}, {"Reshape", "td"},
     {"Slice", "tiii"},   {"Concat", "tti"}, {"Scan", "ttib"},    {"Carry", "d"},
     {"Step", "t"},       {"Sort", "ti"},    {"Solve", "tt"},     {"Cholesky", "t"}});
static_assert(kOpForms.size() == static_cast<std::size_t>(TensorOp::Registered));

// Each of these throws only the reason; `infer_shape` adds the op and the shapes.

std::size_t resolve_axis(std::int64_t& axis, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    throw Error(fmt::format("there is no axis {}", axis));
  }
  axis += axis < 0 ? rank : 0;
  return to_size(axis);
}

Shape broadcast_shape(const Shape& a, const Shape& b, const char* complaint) {
  std::optional<Shape> shape = broadcast(a, b);
  if (!shape) {
    throw Error(complaint);
  }
  return std::move(*shape);
}

Shape product_shape(const Shape& a, const Shape& b) {
  if (a.size() < 2 || b.size() < 2) {
    throw Error("each needs two axes or more");
  }
  if (a.back() != b[b.size() - 2]) {
    throw Error(fmt::format("{} columns meet {} rows", a.back(), b[b.size() - 2]));
  }
  Shape shape =
      broadcast_shape(batch_axes(a), batch_axes(b), "their leading axes do not broadcast");
  shape.insert(shape.end(), {a[a.size() - 2], b.back()});
  return shape;
}

Shape transposed_shape(const Shape& shape, std::vector<std::int64_t>& order) {
  std::vector<bool> seen(shape.size());
  for (std::int64_t& axis : order) {
    seen[resolve_axis(axis, shape)] = true;
  }
  if (order.size() != shape.size() || std::ranges::count(seen, false) != 0) {
    throw Error(fmt::format("the order {} must name each axis once", to_string(order)));
  }
  return permuted(shape, order);
}

Shape reshaped_shape(const Shape& shape, Shape& dims) {
  Shape resolved = dims;
  const auto open = std::ranges::find(resolved, -1);
  if (open != resolved.end()) {
    *open = 1;
    check_shape(resolved);
    *open = std::max<std::int64_t>(1, to_signed(element_count(shape) / element_count(resolved)));
  }
  check_shape(resolved);
  if (element_count(resolved) != element_count(shape)) {
    throw Error(fmt::format("{} elements do not fill {}", element_count(shape), to_string(dims)));
  }
  dims = resolved;
  return resolved;
}

Shape sliced_shape(Shape shape, std::vector<std::int64_t>& numbers) {
  std::int64_t& extent = shape[resolve_axis(numbers[0], shape)];
  const bool wraps = numbers[1] < 0 && numbers[2] >= 0;
  const std::int64_t start = numbers[1] + (numbers[1] < 0 ? extent : 0);
  const std::int64_t stop = numbers[2] + (numbers[2] < 0 ? extent : 0);
  if (wraps || start < 0 || start >= stop || stop > extent) {
    throw Error(fmt::format("{} to {} is not a range within the {} elements of axis {}", numbers[1],
                            numbers[2], extent, numbers[0]));
  }
  numbers = {numbers[0], start, stop};
  extent = stop - start;
  return shape;
}

Shape joined_shape(Shape a, const Shape& b, std::int64_t& given_axis) {
  const std::size_t axis = resolve_axis(given_axis, a);
  const std::int64_t first = a[axis];
  a[axis] = a.size() == b.size() ? b[axis] : first;
  if (a != b) {
    throw Error(fmt::format("they may differ only along axis {}", axis));
  }
  a[axis] += first;
  return a;
}

Shape scanned_shape(Shape init, const Shape& body, std::int64_t length, bool save_trajectory) {
  if (init != body) {
    throw Error("the body must have the shape of the initial carry");
  }
  if (length < 1 || length > kMaxExtent) {
    throw Error(fmt::format("its length must be from 1 to {}, not {}", kMaxExtent, length));
  }
  if (save_trajectory) {
    init.insert(init.begin(), length);
  }
  return init;
}

Shape square_shape(const Shape& a) {
  if (a.size() < 2 || a.back() != a[a.size() - 2]) {
    throw Error("it needs a square matrix");
  }
  return a;
}

Shape solved_shape(const Shape& a, const Shape& b) {
  Shape shape = product_shape(square_shape(a), b.size() == 1 ? Shape{b[0], 1} : b);
  shape.resize(shape.size() - (b.size() == 1 ? 1 : 0));
  return shape;
}

Shape unchecked_shape(Operation& operation, std::span<const Shape> of, const HostOps& host_ops) {
  std::vector<std::int64_t>& numbers = operation.numbers;
  switch (operation.op) {
    case TensorOp::ReduceSum:
    case TensorOp::ReduceMax: {
      Shape shape = of[0];
      shape[resolve_axis(numbers[0], shape)] = 1;
      return shape;
    }
    case TensorOp::MatMul:
      return product_shape(of[0], of[1]);
    case TensorOp::Transpose:
      return transposed_shape(of[0], numbers);
    case TensorOp::Reshape:
      return reshaped_shape(of[0], numbers);
    case TensorOp::Slice:
      return sliced_shape(of[0], numbers);
    case TensorOp::Concat:
      return joined_shape(of[0], of[1], numbers[0]);
    case TensorOp::Scan:
      return scanned_shape(of[0], of[1], numbers[0], numbers[1] != 0);
    case TensorOp::Step:
      if (of[0].empty()) {
        throw Error("it needs an axis to step along");
      }
      return {of[0].begin() + 1, of[0].end()};
    case TensorOp::Sort:
      resolve_axis(numbers[0], of[0]);
      return of[0];
    case TensorOp::Solve:
      return solved_shape(of[0], of[1]);
    case TensorOp::Cholesky:
      return square_shape(of[0]);
    case TensorOp::Registered:
      return host_ops.find(operation.name)->shape(of);
    default:
      return broadcast_shape(of.front(), of.back(), "they do not broadcast");
  }
}

}  // namespace

std::string_view name_of(TensorOp op) { return kOpForms.at(static_cast<std::size_t>(op)).name; }

std::optional<TensorOp> tensor_op_named(std::string_view name) {
  const auto* found = std::ranges::find(kOpForms, name, &OpForm::name);
  return found == kOpForms.end() ? std::nullopt
                                 : std::optional(static_cast<TensorOp>(found - kOpForms.begin()));
}

std::optional<Operation> operation_named(std::string_view head, const HostOps& host_ops) {
  if (const std::optional<TensorOp> op = tensor_op_named(head)) {
    return Operation{*op};
  }
  if (host_ops.find(head) != nullptr) {
    return Operation{.op = TensorOp::Registered, .name = std::string(head)};
  }
  return std::nullopt;
}

std::string signature_of(const Operation& operation, const HostOps& host_ops) {
  return operation.op == TensorOp::Registered
             ? std::string(host_ops.find(operation.name)->operand_count, 't')
             : std::string(kOpForms.at(static_cast<std::size_t>(operation.op)).signature);
}

Shape infer_shape(Operation& operation, std::span<const Shape> operands, const HostOps& host_ops) {
  if (operands.empty()) {
    check_shape(operation.numbers);
    return operation.numbers;
  }
  try {
    Shape shape = unchecked_shape(operation, operands, host_ops);
    check_shape(shape);
    return shape;
  } catch (const Error& error) {
    std::string shapes = to_string(operands[0]);
    for (const Shape& operand : operands.subspan(1)) {
      shapes += " and " + to_string(operand);
    }
    throw Error(fmt::format("{} cannot take shape{} {}: {}", operation.head(),
                            operands.size() == 1 ? "" : "s", shapes, error.cause()));
  }
}

}  // namespace roe
