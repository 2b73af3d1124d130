#include "lowering/ir/tensor_op.h"

#include <fmt/format.h>

#include <algorithm>

#include "roe/egraph/error.h"

namespace roe {

std::optional<TensorOp> tensor_op_named(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltInOps, name, name_of);
  return found == kBuiltInOps.end() ? std::nullopt : std::optional(*found);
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
             : std::string(definition_of(operation.op).signature);
}

Shape infer_shape(Operation& operation, std::span<const Shape> operands, const HostOps& host_ops) {
  const HostOp* registered =
      operation.op == TensorOp::Registered ? host_ops.find(operation.name) : nullptr;
  try {
    Shape shape = definition_of(operation.op).shape({operands, operation.numbers, registered});
    check_shape(shape);
    return shape;
  } catch (const Error& error) {
    if (operands.empty()) {
      throw;
    }
    std::string shapes = to_string(operands[0]);
    for (const Shape& operand : operands.subspan(1)) {
      shapes += " and " + to_string(operand);
    }
    throw Error(fmt::format("{} cannot take shape{} {}: {}", operation.head(),
                            operands.size() == 1 ? "" : "s", shapes, error.cause()));
  }
}

}  // namespace roe
