// Constants, shape arithmetic, and the ops that only rearrange a tensor.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lowering/onnx/node_import.h"
#include "lowering/onnx/onnx_file.h"
#include "roe/egraph/error.h"

namespace roe::onnx {
namespace {

void import_constant(NodeImport& node) {
  if (node.has("value_float")) {
    node.give(node.ops.scalar(node.real("value_float")));
  } else if (node.has("value_floats")) {
    const std::vector<float> values = node.reals("value_floats");
    values.empty() ? node.give(Value{{0}})
                   : node.give(node.ops.floats({std::ssize(values)}, values));
  } else if (node.has("value_int")) {
    node.give(node.ops.integers({}, {node.integer("value_int")}));
  } else if (node.has("value_ints")) {
    node.give_integers(node.integers("value_ints"));
  } else {
    node.give(node.tensor("value"));
  }
}

void give_expanded(NodeImport& node, const Value& value, const Shape& dims) {
  check_maybe_empty(dims);
  const bool has_elements = element_count(dims) != 0 && value.id;
  node.give({dims, value.type,
             has_elements ? std::optional(node.ops.expand(*value.id, dims)) : std::nullopt});
}

void give_filled(NodeImport& node, Id filler, const Shape& dims) {
  Value number;
  number.type = node.ops.type(filler);
  number.id = node.ops.reshape(filler, {});
  give_expanded(node, number, dims);
}

void import_constant_of_shape(NodeImport& node) {
  const std::optional<Id> value = node.has("value") ? node.tensor("value").id : node.ops.scalar(0);
  if (!value || element_count(node.ops.shape(*value)) != 1) {
    throw Error("its `value` must have one element");
  }
  give_filled(node, *value, node.known_integers(0));
}

void import_shape(NodeImport& node) {
  const Shape& shape = node.value(0).shape;
  const std::int64_t rank = std::ssize(shape);
  const auto clamped = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const std::int64_t start = clamped(node.integer("start", 0));
  node.give_integers(
      {shape.begin() + start, shape.begin() + std::max(start, clamped(node.integer("end", rank)))});
}

void import_size(NodeImport& node) {
  node.give(node.ops.integers({}, {to_signed(element_count(node.value(0).shape))}));
}

void import_range(NodeImport& node) {
  constexpr double kMostElements = 1 << 27;
  GraphOps& ops = node.ops;
  const ElementType type = node.value(0).type;
  const auto number = [&](std::size_t index) {
    return is_integer(type) ? static_cast<long double>(node.known_integer(index))
                            : node.known_float(index);
  };
  // With floats, the difference is rounded as an f32, and the quotient as an f64.
  const long double count =
      is_integer(type) ? std::ceil((number(1) - number(0)) / number(2))
                       : std::ceil(static_cast<double>(static_cast<float>(number(1) - number(0))) /
                                   static_cast<double>(number(2)));
  if (number(2) == 0 || !(count <= kMostElements)) {
    throw Error(
        fmt::format("its step must not be 0, and it may have at most {} elements", kMostElements));
  }
  if (count <= 0) {
    return node.give({{0}, type});
  }
  const Id steps = ops.cast(ops.counting(static_cast<std::int64_t>(count)), type);
  node.give(
      ops.add(ops.reshape(node.input(0), {}), ops.mul(steps, ops.reshape(node.input(2), {}))));
}

void give_cast(NodeImport& node, ElementType type) {
  const Value& value = node.value(0);
  node.give(
      {value.shape, type, value.id ? std::optional(node.ops.cast(*value.id, type)) : std::nullopt});
}

// Types that are not supported have been refused by now.
void import_cast(NodeImport& node) {
  give_cast(node, element_type_of(node.integer("to")).value_or(ElementType::F32));
}

void import_cast_like(NodeImport& node) { give_cast(node, node.value(1).type); }

void import_identity(NodeImport& node) { node.give(node.value(0)); }

void import_dropout(NodeImport& node) {
  if (node.has_input(2) && node.known_integer(2) != 0 &&
      (!node.has_input(1) || node.known_float(1) != 0)) {
    throw Error("training mode is not supported; export the model for inference");
  }
  node.give(node.value(0));
  give_filled(node, node.ops.cast(node.ops.scalar(1), ElementType::Bool), node.value(0).shape);
}

void import_reshape(NodeImport& node) {
  const Value& value = node.value(0);
  Shape dims = node.known_integers(1);
  for (std::size_t axis = 0; axis < dims.size() && node.integer("allowzero", 0) == 0; ++axis) {
    dims[axis] = dims[axis] == 0 ? value.shape[resolved_axis(to_signed(axis), value.shape.size())]
                                 : dims[axis];
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    check_shape(dims);
    *open = to_signed(element_count(value.shape) / element_count(dims));
  }
  node.give_reshaped(value, dims);
}

void import_flatten(NodeImport& node) {
  const Shape& shape = node.value(0).shape;
  const std::int64_t given = node.integer("axis", 1);
  const auto cut =
      shape.begin() +
      (given == std::ssize(shape) ? given : to_signed(resolved_axis(given, shape.size())));
  node.give_reshaped(node.value(0), {to_signed(element_count({shape.begin(), cut})),
                                     to_signed(element_count({cut, shape.end()}))});
}

void import_squeeze(NodeImport& node) {
  const Shape& shape = node.value(0).shape;
  const Integers axes = resolved_axes(node.list("axes", 1).value_or(Integers()), shape.size());
  Shape dims;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.empty() ? shape[axis] != 1 : std::ranges::count(axes, to_signed(axis)) == 0) {
      dims.push_back(shape[axis]);
    }
  }
  node.give_reshaped(node.value(0), dims);
}

void import_unsqueeze(NodeImport& node) {
  Shape dims = node.value(0).shape;
  Integers axes = node.has("axes") ? node.integers("axes") : node.known_integers(1);
  axes = resolved_axes(axes, dims.size() + axes.size());
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) {
    dims.insert(dims.begin() + axis, 1);
  }
  node.give_reshaped(node.value(0), dims);
}

void import_transpose(NodeImport& node) {
  const Value& value = node.value(0);
  Integers order = first_integers(value.shape.size());
  std::ranges::reverse(order);
  order = resolved_axes(node.integers("perm", order), value.shape.size());
  if (order.size() != value.shape.size()) {
    throw Error(fmt::format("the order {} must name each axis of {}", to_string(order),
                            to_string(value.shape)));
  }
  value.id ? node.give(node.ops.transpose(*value.id, order))
           : node.give({permuted(value.shape, order), value.type});
}

void import_expand(NodeImport& node) {
  const Value& value = node.value(0);
  const Shape given = node.known_integers(1);
  const std::size_t rank = std::max(given.size(), value.shape.size());
  const Shape own = padded(value.shape, rank, 1);
  Shape dims = padded(given, rank, 1);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (own[axis] != 1 && dims[axis] != 1 && own[axis] != dims[axis]) {
      throw Error(
          fmt::format("{} does not broadcast to {}", to_string(value.shape), to_string(given)));
    }
    dims[axis] = own[axis] == 1 ? dims[axis] : own[axis];
  }
  give_expanded(node, value, dims);
}

void import_tile(NodeImport& node) {
  GraphOps& ops = node.ops;
  Id result = node.input(0);
  const Integers repeats = node.known_integers(1);
  check_shape(repeats);
  if (repeats.size() != ops.rank(result)) {
    throw Error(fmt::format("it needs {} repeats, and has {}", ops.rank(result), repeats.size()));
  }
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    Shape dims = ops.shape(result);
    Shape apart = dims;
    apart.insert(apart.begin() + to_signed(axis), 1);
    result = ops.reshape(result, apart);
    apart[axis] = repeats[axis];
    dims[axis] *= repeats[axis];
    result = ops.reshape(ops.expand(result, apart), dims);
  }
  node.give(result);
}

// Parts are joined in pairs, so that many of them make no deep chain.
void import_concat(NodeImport& node) {
  Value whole{node.value(0).shape, node.value(0).type};
  const std::size_t axis = resolved_axis(node.integer("axis"), whole.shape.size());
  std::vector<Id> parts;
  for (std::size_t index = 0; index < node.input_count(); ++index) {
    if (node.value(index).id) {
      parts.push_back(node.input(index));
    }
  }
  for (std::size_t span = 1; span < parts.size(); span *= 2) {
    for (std::size_t i = 0; i + span < parts.size(); i += 2 * span) {
      parts[i] = node.ops.concat(parts[i], parts[i + span], axis);
    }
  }
  for (std::size_t index = 1; parts.empty() && index < node.input_count(); ++index) {
    const Shape& shape = node.value(index).shape;
    whole.shape[axis] += shape[resolved_axis(to_signed(axis), shape.size())];
  }
  parts.empty() ? node.give_reshaped(whole, whole.shape) : node.give(parts[0]);
}

}  // namespace

std::span<const OpImport> shape_op_imports() {
  static constexpr auto kImports = std::to_array<OpImport>({
      {"Constant", import_constant, "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", import_constant_of_shape, "value"},
      {"Shape", import_shape, "start end"},
      {"Size", import_size},
      {"Range", import_range},
      {"Cast", import_cast, "to saturate"},
      {"CastLike", import_cast_like, "saturate"},
      {"Identity", import_identity},
      {"Dropout", import_dropout, "ratio seed", 2},
      {"Reshape", import_reshape, "allowzero"},
      {"Flatten", import_flatten, "axis"},
      {"Squeeze", import_squeeze, "axes"},
      {"Unsqueeze", import_unsqueeze, "axes"},
      {"Transpose", import_transpose, "perm"},
      {"Expand", import_expand},
      {"Tile", import_tile},
      {"Concat", import_concat, "axis"},
  });
  return kImports;
}

}  // namespace roe::onnx
