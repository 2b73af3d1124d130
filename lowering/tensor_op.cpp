#include "lowering/tensor_op.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "roe/egraph/error.h"

namespace roe {
namespace {

constexpr std::array<std::string_view, 16> kNames = {
    "Input", "Weight", "Scalar", "Neg", "Exp", "Log", "Sqrt", "Tanh",
    "Erf",   "Add",    "Sub",    "Mul", "Div", "Max", "Min",  "MatMul"};

[[noreturn]] void refuse(TensorOp op, std::span<const Shape> operands, std::string_view why) {
  throw Error(fmt::format("{} cannot take shapes {} and {}: {}", name_of(op),
                          to_string(operands[0]), to_string(operands[1]), why));
}

Shape product_shape(std::span<const Shape> operands) {
  const Shape& a = operands[0];
  const Shape& b = operands[1];
  if (a.size() < 2 || b.size() < 2) {
    refuse(TensorOp::MatMul, operands, "each needs two axes or more");
  }
  if (a.back() != b[b.size() - 2]) {
    refuse(TensorOp::MatMul, operands,
           fmt::format("{} columns meet {} rows", a.back(), b[b.size() - 2]));
  }
  std::optional<Shape> shape = broadcast(batch_axes(a), batch_axes(b));
  if (!shape) {
    refuse(TensorOp::MatMul, operands, "their leading axes do not broadcast");
  }
  shape->push_back(a[a.size() - 2]);
  shape->push_back(b.back());
  return *shape;
}

}  // namespace

std::string_view name_of(TensorOp op) { return kNames.at(static_cast<std::size_t>(op)); }

std::optional<TensorOp> tensor_op_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  return found == kNames.end() ? std::nullopt
                               : std::optional(static_cast<TensorOp>(found - kNames.begin()));
}

std::size_t operand_count(TensorOp op) {
  return (op >= TensorOp::Neg ? 1U : 0U) + (op >= TensorOp::Add ? 1U : 0U);
}

Shape result_shape(TensorOp op, std::span<const Shape> operands) {
  const std::optional<Shape> shape = op == TensorOp::MatMul
                                         ? product_shape(operands)
                                         : broadcast(operands.front(), operands.back());
  if (!shape) {
    refuse(op, operands, "they do not broadcast");
  }
  check_shape(*shape);
  return *shape;
}

Work& Work::operator+=(const Work& other) {
  operations += other.operations;
  bytes += other.bytes;
  launches += other.launches;
  return *this;
}

double Work::estimated_seconds() const {
  constexpr double kOperationsPerSecond = 67e12;
  constexpr double kBytesPerSecond = 3.35e12;
  constexpr double kSecondsPerLaunch = 2e-6;  // An assumption; the data sheet has none.
  // A sum, not the larger of the two, so that the smaller term still breaks ties.
  return operations / kOperationsPerSecond + bytes / kBytesPerSecond + launches * kSecondsPerLaunch;
}

Work work_of(TensorOp op, std::span<const Shape> operands, const Shape& result) {
  if (operands.empty()) {
    return {};
  }
  Work work{static_cast<double>(element_count(result)), static_cast<double>(byte_count(result)), 1};
  if (op == TensorOp::MatMul) {
    work.operations *= 2 * static_cast<double>(operands[0].back());
  }
  for (const Shape& operand : operands) {
    work.bytes += static_cast<double>(byte_count(operand));
  }
  return work;
}

}  // namespace roe
