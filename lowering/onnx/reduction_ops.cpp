// Reductions, and the normalisations that are made of them.

#include <algorithm>
#include <array>

#include "lowering/onnx/node_import.h"

namespace roe::onnx {
namespace {

using Reduce = Id(GraphOps& ops, Id a, const Integers& axes);

Id sum_over(GraphOps& ops, Id a, const Integers& axes) {
  return ops.reduce(TensorOp::ReduceSum, a, axes);
}
Id max_over(GraphOps& ops, Id a, const Integers& axes) {
  return ops.reduce(TensorOp::ReduceMax, a, axes);
}

// Turns the order of the elements round, and is its own inverse. The least integer has no negative.
Id mirrored(GraphOps& ops, Id a) {
  if (ops.type(a) == ElementType::Bool) {
    return ops.apply(TensorOp::Equal, {a, ops.number(0, a)});
  }
  return is_integer(ops.type(a)) ? ops.sub(ops.number(-1, a), a) : ops.apply(TensorOp::Neg, {a});
}

Id min_over(GraphOps& ops, Id a, const Integers& axes) {
  return mirrored(ops, max_over(ops, mirrored(ops, a), axes));
}

Id mean_over(GraphOps& ops, Id a, const Integers& axes) {
  const Id count =
      ops.integers({}, {to_signed(element_count(permuted(ops.shape(a), axes)))}, ops.type(a));
  return ops.div(sum_over(ops, a, axes), ops.folded(count));
}

Id norm_over(GraphOps& ops, Id a, const Integers& axes) {
  const Id squares = ops.cast(sum_over(ops, ops.mul(a, a), axes), ElementType::F32);
  return ops.cast(ops.apply(TensorOp::Sqrt, {squares}), ops.type(a));
}

void give_reduced(NodeImport& node, Id reduced, const Integers& axes) {
  const Shape kept = node.ops.shape(reduced);
  Shape dims;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    if (node.integer("keepdims", 1) != 0 || std::ranges::count(axes, to_signed(axis)) == 0) {
      dims.push_back(kept[axis]);
    }
  }
  node.give(node.ops.reshape(reduced, dims));
}

template <Reduce Over>
void import_reduction(NodeImport& node) {
  const std::size_t rank = node.ops.rank(node.input(0));
  Integers axes = resolved_axes(node.list("axes", 1).value_or(Integers()), rank);
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) == 0) {
    axes = first_integers(rank);
  }
  give_reduced(node, Over(node.ops, node.input(0), axes), axes);
}

template <Reduce Over>
void import_global_pool(NodeImport& node) {
  Integers axes = first_integers(node.ops.rank(node.input(0)));
  std::erase_if(axes, [](std::int64_t axis) { return axis < 2; });
  node.give(Over(node.ops, node.input(0), axes));
}

// The first or last place that holds the extreme, or a NaN. Places are f32 while that is exact.
template <Reduce Extreme>
void import_arg_extreme(NodeImport& node) {
  constexpr std::int64_t kMostExactFloat = 1 << 24;
  GraphOps& ops = node.ops;
  const Id a = node.input(0);
  const std::size_t axis = resolved_axis(node.integer("axis", 0), ops.rank(a));
  const Integers axes = {to_signed(axis)};
  const std::int64_t extent = ops.shape(a)[axis];
  Shape along(ops.rank(a) - axis, 1);
  along[0] = extent;
  const ElementType type = extent <= kMostExactFloat ? ElementType::F32 : ElementType::I64;
  const Id places = ops.cast(ops.reshape(ops.counting(extent), along), type);
  const bool takes_last = node.integer("select_last_index", 0) != 0;
  const Id none = ops.folded(ops.integers({}, {takes_last ? 0 : extent - 1}, type));
  const Id of_number =
      ops.where(ops.apply(TensorOp::Equal, {a, Extreme(ops, a, axes)}), places, none);
  const Id candidates = ops.where(ops.apply(TensorOp::Equal, {a, a}), of_number, places);
  give_reduced(
      node, ops.cast((takes_last ? max_over : min_over)(ops, candidates, axes), ElementType::I64),
      axes);
}

// The axes from `axis` on, as one last axis.
Id joined_from(GraphOps& ops, Id a, std::size_t axis) {
  Shape dims = ops.shape(a);
  dims[axis] = to_signed(element_count({dims.begin() + to_signed(axis), dims.end()}));
  dims.resize(axis + 1);
  return ops.reshape(a, dims);
}

// Before opset 13, it runs over all axes from `axis` on.
template <bool IsLog>
void import_softmax(NodeImport& node) {
  GraphOps& ops = node.ops;
  const bool joins = node.opset < 13;
  const std::size_t axis =
      resolved_axis(node.integer("axis", joins ? 1 : -1), ops.rank(node.input(0)));
  const Id a = joins ? joined_from(ops, node.input(0), axis) : node.input(0);
  const Id shifted = ops.sub(a, max_over(ops, a, {to_signed(axis)}));
  const Id powers = ops.apply(TensorOp::Exp, {shifted});
  const Id total = sum_over(ops, powers, {to_signed(axis)});
  const Id result = IsLog ? ops.sub(shifted, ops.apply(TensorOp::Log, {total}))
                          : ops.mul(powers, ops.div(ops.scalar(1), total));
  node.give(ops.reshape(result, node.value(0).shape));
}

Id inverse_deviation(NodeImport& node, Id variance) {
  GraphOps& ops = node.ops;
  return ops.div(
      ops.scalar(1),
      ops.apply(TensorOp::Sqrt, {ops.add(variance, ops.scalar(node.real("epsilon", 1e-5F)))}));
}

struct Standardised {
  Id values;
  Id mean;
  Id inverse_deviation;
};

Standardised standardised_from(NodeImport& node, std::size_t axis) {
  GraphOps& ops = node.ops;
  const Id a = joined_from(ops, node.input(0), axis);
  const Id mean = mean_over(ops, a, {to_signed(axis)});
  const Id centred = ops.sub(a, mean);
  const Id factor =
      inverse_deviation(node, mean_over(ops, ops.mul(centred, centred), {to_signed(axis)}));
  Shape rows = node.value(0).shape;
  std::fill(rows.begin() + to_signed(axis), rows.end(), 1);
  return {ops.reshape(ops.mul(centred, factor), node.value(0).shape), ops.reshape(mean, rows),
          ops.reshape(factor, rows)};
}

void import_layer_normalization(NodeImport& node) {
  GraphOps& ops = node.ops;
  const Standardised parts =
      standardised_from(node, resolved_axis(node.integer("axis", -1), ops.rank(node.input(0))));
  const Id scaled = ops.mul(parts.values, node.input(1));
  node.give(node.has_input(2) ? ops.add(scaled, node.input(2)) : scaled);
  node.give(parts.mean);
  node.give(parts.inverse_deviation);
}

// A number for each channel of the first input, in a shape that broadcasts against it.
Id by_channel(NodeImport& node, Id numbers) {
  const Shape& shape = node.value(0).shape;
  const std::int64_t channels = shape[resolved_axis(1, shape.size())];
  Shape dims(shape.size() - 1, 1);
  dims[0] = channels;
  return node.ops.reshape(numbers, dims);
}

void import_instance_normalization(NodeImport& node) {
  GraphOps& ops = node.ops;
  const Id values = standardised_from(node, resolved_axis(2, ops.rank(node.input(0)))).values;
  node.give(
      ops.add(ops.mul(values, by_channel(node, node.input(1))), by_channel(node, node.input(2))));
}

void import_batch_normalization(NodeImport& node) {
  GraphOps& ops = node.ops;
  const Id factor = ops.mul(node.input(1), inverse_deviation(node, node.input(4)));
  const Id shift = ops.sub(node.input(2), ops.mul(node.input(3), factor));
  node.give(ops.add(ops.mul(node.input(0), by_channel(node, factor)), by_channel(node, shift)));
}

// Each round adds the sums that lie twice as far back as the last round's.
void import_cumulative_sum(NodeImport& node) {
  GraphOps& ops = node.ops;
  Id sums = node.input(0);
  const std::size_t axis = resolved_axis(node.known_integer(1), ops.rank(sums));
  const std::int64_t extent = ops.shape(sums)[axis];
  const std::int64_t back = node.integer("reverse", 0) != 0 ? 1 : 0;
  const auto moved = [&](std::int64_t by) {
    return ops.slice(ops.pad(sums, axis, (1 - back) * by, back * by, ops.number(0, sums)), axis,
                     back * by, extent);
  };
  sums = node.integer("exclusive", 0) != 0 ? moved(1) : sums;
  for (std::int64_t distance = 1; distance < extent; distance *= 2) {
    sums = ops.add(sums, moved(distance));
  }
  node.give(sums);
}

constexpr std::string_view kReductionAttributes = "axes keepdims noop_with_empty_axes";

}  // namespace

std::span<const OpImport> reduction_op_imports() {
  static constexpr auto kImports = std::to_array<OpImport>({
      {"ReduceSum", import_reduction<sum_over>, kReductionAttributes},
      {"ReduceMean", import_reduction<mean_over>, kReductionAttributes},
      {"ReduceMax", import_reduction<max_over>, kReductionAttributes},
      {"ReduceMin", import_reduction<min_over>, kReductionAttributes},
      {"ReduceL2", import_reduction<norm_over>, kReductionAttributes},
      {"GlobalAveragePool", import_global_pool<mean_over>},
      {"GlobalMaxPool", import_global_pool<max_over>},
      {"ArgMax", import_arg_extreme<max_over>, "axis keepdims select_last_index"},
      {"ArgMin", import_arg_extreme<min_over>, "axis keepdims select_last_index"},
      {"Softmax", import_softmax<false>, "axis"},
      {"LogSoftmax", import_softmax<true>, "axis"},
      {"LayerNormalization", import_layer_normalization, "axis epsilon stash_type=1", 3},
      {"InstanceNormalization", import_instance_normalization, "epsilon"},
      {"BatchNormalization", import_batch_normalization,
       "epsilon momentum spatial=1 training_mode=0"},
      {"CumSum", import_cumulative_sum, "exclusive reverse"},
  });
  return kImports;
}

}  // namespace roe::onnx
