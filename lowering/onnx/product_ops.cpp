// Matrix products, and convolutions and pools, which are products and folds over windows.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "lowering/onnx/node_import.h"
#include "roe/egraph/error.h"

namespace roe::onnx {
namespace {

// Up to so many elements of a window are combined one by one, in one elementwise kernel.
constexpr std::int64_t kMostTaps = 49;

void import_matmul(NodeImport& node) {
  GraphOps& ops = node.ops;
  const Shape a = ops.shape(node.input(0));
  const Shape b = ops.shape(node.input(1));
  const Id product = ops.matmul(ops.reshape(node.input(0), a.size() == 1 ? Shape{1, a[0]} : a),
                                ops.reshape(node.input(1), b.size() == 1 ? Shape{b[0], 1} : b));
  Shape dims = ops.shape(product);
  dims.erase(dims.end() - (a.size() == 1 ? 2 : 1), dims.end() - (b.size() == 1 ? 0 : 1));
  node.give(ops.reshape(product, dims));
}

void import_gemm(NodeImport& node) {
  GraphOps& ops = node.ops;
  const auto matrix = [&](std::size_t index, std::string_view flag) {
    if (ops.rank(node.input(index)) != 2) {
      throw Error(fmt::format("its input {} must be a matrix, and has shape {}", index,
                              to_string(node.value(index).shape)));
    }
    return node.integer(flag, 0) != 0 ? ops.transpose(node.input(index), {1, 0})
                                      : node.input(index);
  };
  const auto scaled = [&](Id a, std::string_view factor) {
    return node.real(factor, 1) == 1 ? a : ops.mul(a, ops.scalar(node.real(factor)));
  };
  const Id a = matrix(0, "transA");
  const Id product = scaled(ops.matmul(a, matrix(1, "transB")), "alpha");
  node.give(node.has_input(2) && node.real("beta", 1) != 0
                ? ops.add(product, scaled(node.input(2), "beta"))
                : product);
}

// How windows pass along one spatial axis.
struct Sweep {
  std::int64_t extent;
  std::int64_t taps;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t before;  // The pads that the node asks for.
  std::int64_t after;
  std::int64_t count = 0;  // Of windows.

  std::int64_t span() const { return (taps - 1) * dilation + 1; }
  std::int64_t reach() const { return (count - 1) * stride + span(); }
};

void count_windows(Sweep& sweep, std::string_view auto_pad, bool rounds_up) {
  if (auto_pad.starts_with("SAME")) {
    sweep.count = (sweep.extent + sweep.stride - 1) / sweep.stride;
    const std::int64_t total = std::max<std::int64_t>(sweep.reach() - sweep.extent, 0);
    sweep.before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    sweep.after = total - sweep.before;
    return;
  }
  const std::int64_t room =
      sweep.before + sweep.extent + sweep.after - sweep.span() + (rounds_up ? sweep.stride - 1 : 0);
  if (room < 0) {
    throw Error(fmt::format("a window of {} does not fit an axis of {} elements", sweep.span(),
                            sweep.extent));
  }
  sweep.count = room / sweep.stride + 1;
  // Rounding up adds no window that starts beyond the input.
  sweep.count -=
      rounds_up && (sweep.count - 1) * sweep.stride >= sweep.before + sweep.extent ? 1 : 0;
}

std::vector<Sweep> sweeps_of(const NodeImport& node, const Integers& taps) {
  const Shape& shape = node.value(0).shape;
  const std::size_t axes = taps.size();
  if (axes == 0 || shape.size() != axes + 2) {
    throw Error(fmt::format("a window of shape {} does not fit an input of shape {}",
                            to_string(taps), to_string(shape)));
  }
  const auto checked = [&](std::string_view name, const Integers& given, std::size_t count,
                           std::int64_t least) {
    const auto fits = [&](std::int64_t number) { return number >= least && number <= kMaxExtent; };
    if (given.size() != count || !std::ranges::all_of(given, fits)) {
      throw Error(fmt::format("its `{}` must be {} numbers of {} or more, and is {}", name, count,
                              least, to_string(given)));
    }
    return given;
  };
  const auto numbers = [&](std::string_view name, std::size_t count, std::int64_t least) {
    return checked(name, node.integers(name, Integers(count, least)), count, least);
  };
  checked("kernel_shape", taps, axes, 1);
  const std::string auto_pad = node.text("auto_pad", "NOTSET");
  const Integers strides = numbers("strides", axes, 1);
  const Integers dilations = numbers("dilations", axes, 1);
  const Integers pads = auto_pad == "VALID" ? Integers(2 * axes) : numbers("pads", 2 * axes, 0);
  std::vector<Sweep> sweeps(axes);
  for (std::size_t i = 0; i < axes; ++i) {
    sweeps[i] = {shape[i + 2], taps[i], strides[i], dilations[i], pads[i], pads[axes + i]};
    count_windows(sweeps[i], auto_pad, node.integer("ceil_mode", 0) != 0);
  }
  return sweeps;
}

// The input with its channels last, and padded as far as the windows reach.
Id padded_input(const NodeImport& node, const std::vector<Sweep>& sweeps, float filler) {
  GraphOps& ops = node.ops;
  Id a = ops.channels_last(node.input(0));
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    const Sweep& sweep = sweeps[i];
    a = ops.pad(a, i + 1, sweep.before,
                std::max<std::int64_t>(sweep.reach() - sweep.before - sweep.extent, 0),
                ops.scalar(filler));
  }
  return a;
}

// The axis becomes two: the windows, and the taps of each.
Id swept(GraphOps& ops, Id a, std::size_t axis, const Sweep& sweep) {
  const Id all = ops.slice(ops.windows(a, axis, sweep.span(), sweep.stride), axis, 0, sweep.count);
  return ops.slice(all, axis + 1, 0, sweep.taps, sweep.dilation);
}

Id without_axis(GraphOps& ops, Id a, std::size_t axis) {
  Shape dims = ops.shape(a);
  dims.erase(dims.begin() + to_signed(axis));
  return ops.reshape(a, dims);
}

// One tap of every window.
Id tap_of(GraphOps& ops, Id a, std::size_t axis, const Sweep& sweep, std::int64_t tap) {
  return without_axis(ops, ops.slice(swept(ops, a, axis, sweep), axis + 1, tap, 1), axis + 1);
}

// A pool is folded an axis at a time.
Id pooled(GraphOps& ops, Id a, const std::vector<Sweep>& sweeps, TensorOp reduction) {
  for (std::size_t axis = 1; axis <= sweeps.size(); ++axis) {
    const Sweep& sweep = sweeps[axis - 1];
    if (sweep.taps > kMostTaps) {
      a = without_axis(
          ops, ops.reduce(reduction, swept(ops, a, axis, sweep), {to_signed(axis + 1)}), axis + 1);
      continue;
    }
    Id total = tap_of(ops, a, axis, sweep, 0);
    for (std::int64_t tap = 1; tap < sweep.taps; ++tap) {
      total =
          ops.apply(definition_of(reduction).combine, {total, tap_of(ops, a, axis, sweep, tap)});
    }
    a = total;
  }
  return a;
}

void import_max_pool(NodeImport& node) {
  const std::vector<Sweep> sweeps = sweeps_of(node, node.integers("kernel_shape"));
  const Id a = padded_input(node, sweeps, -std::numeric_limits<float>::infinity());
  node.give(node.ops.channels_first(pooled(node.ops, a, sweeps, TensorOp::ReduceMax)));
}

// The divisor is the same pool over a tensor that is 1 where an element counts.
void import_average_pool(NodeImport& node) {
  GraphOps& ops = node.ops;
  const std::vector<Sweep> sweeps = sweeps_of(node, node.integers("kernel_shape"));
  const bool counts_pads = node.integer("count_include_pad", 0) != 0;
  Shape dims(sweeps.size() + 2, 1);
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    dims[i + 1] = sweeps[i].extent + (counts_pads ? sweeps[i].before + sweeps[i].after : 0);
  }
  Id counted = ops.expand(ops.scalar(1), dims);
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    const std::int64_t before = counts_pads ? 0 : sweeps[i].before;
    counted =
        ops.pad(counted, i + 1, before,
                std::max<std::int64_t>(sweeps[i].reach() - before - dims[i + 1], 0), ops.scalar(0));
  }
  const Id sums = pooled(ops, padded_input(node, sweeps, 0), sweeps, TensorOp::ReduceSum);
  node.give(ops.channels_first(ops.div(sums, pooled(ops, counted, sweeps, TensorOp::ReduceSum))));
}

// Each channel has its own filter, so the result is a sum of elementwise products, one a tap.
Id depthwise(GraphOps& ops, Id a, Id filters, const std::vector<Sweep>& sweeps) {
  const std::int64_t channels = ops.shape(filters)[0];
  const std::int64_t taps = to_signed(element_count(ops.shape(filters))) / channels;
  const Id by_tap =
      ops.reshape(ops.transpose(ops.reshape(filters, {channels, taps}), {1, 0}), {taps * channels});
  Id total = 0;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    Id part = a;
    std::int64_t rest = tap;
    for (std::size_t axis = sweeps.size(); axis != 0; rest /= sweeps[--axis].taps) {
      part = tap_of(ops, part, axis, sweeps[axis - 1], rest % sweeps[axis - 1].taps);
    }
    const Id term = ops.mul(part, ops.slice(by_tap, 0, tap * channels, channels));
    total = tap == 0 ? term : ops.add(total, term);
  }
  return total;
}

// A product of the windows, each as a row of its taps and channels, with the filters as columns.
// Groups are a batch of those.
Id convolved(GraphOps& ops, Id a, Id filters, const std::vector<Sweep>& sweeps,
             std::int64_t groups) {
  const std::int64_t axes = std::ssize(sweeps);
  Shape filter_dims = ops.shape(filters);
  const std::int64_t outputs = filter_dims[0] / groups;
  const std::int64_t inner = to_signed(element_count(filter_dims)) / filter_dims[0];
  Shape places = {ops.shape(a)[0]};
  Integers order = {2 * axes + 1, 0};  // The group, the image, the windows, the taps, the channel.
  Integers filter_order = {0};         // The group, the taps, the channel, the output.
  for (std::int64_t i = 0; i < axes; ++i) {
    a = swept(ops, a, to_size(2 * i + 1), sweeps[to_size(i)]);
    places.push_back(sweeps[to_size(i)].count);
    order.insert(order.begin() + 2 + i, 2 * i + 1);
    order.push_back(2 * i + 2);
    filter_order.push_back(i + 3);
  }
  order.push_back(2 * axes + 2);
  filter_order.insert(filter_order.end(), {2, 1});
  Shape dims = ops.shape(a);
  dims.back() = groups;
  dims.push_back(filter_dims[1]);
  filter_dims[0] = outputs;
  filter_dims.insert(filter_dims.begin(), groups);
  const Id rows = ops.transpose(ops.reshape(a, dims), order);
  const Id columns =
      ops.stored(ops.reshape(ops.transpose(ops.reshape(filters, filter_dims), filter_order),
                             groups == 1 ? Shape{inner, outputs} : Shape{groups, inner, outputs}),
                 "filters");
  const std::int64_t count = to_signed(element_count(places));
  places.push_back(inner);
  if (groups == 1) {
    return ops.matmul(ops.reshape(rows, places), columns);
  }
  places.back() = groups * outputs;
  const Id product = ops.matmul(ops.reshape(rows, {groups, count, inner}), columns);
  return ops.reshape(ops.transpose(product, {1, 0, 2}), places);
}

void import_conv(NodeImport& node) {
  GraphOps& ops = node.ops;
  const Shape shape = ops.shape(node.input(0));
  const Shape filters = ops.shape(node.input(1));
  const std::int64_t groups = node.integer("group", 1);
  if (shape.size() < 3 || filters.size() != shape.size() || groups < 1 ||
      filters[0] % groups != 0 || filters[1] * groups != shape[1]) {
    throw Error(fmt::format("filters of shape {} in {} groups do not fit an input of shape {}",
                            to_string(filters), groups, to_string(shape)));
  }
  const Integers taps(filters.begin() + 2, filters.end());
  if (node.integers("kernel_shape", taps) != taps) {
    throw Error(fmt::format("its `kernel_shape` must be that of its filters, {}", to_string(taps)));
  }
  const std::vector<Sweep> sweeps = sweeps_of(node, taps);
  const Id a = padded_input(node, sweeps, 0);
  const bool is_depthwise = groups > 1 && filters[0] == groups && filters[1] == 1 &&
                            to_signed(element_count(taps)) <= kMostTaps;
  const Id result = is_depthwise ? depthwise(ops, a, node.input(1), sweeps)
                                 : convolved(ops, a, node.input(1), sweeps, groups);
  node.give(ops.channels_first(
      node.has_input(2) ? ops.add(result, ops.reshape(node.input(2), {filters[0]})) : result));
}

}  // namespace

std::span<const OpImport> product_op_imports() {
  static constexpr auto kImports = std::to_array<OpImport>({
      {"MatMul", import_matmul},
      {"Gemm", import_gemm, "alpha beta transA transB"},
      {"Conv", import_conv,
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides"},
      {"MaxPool", import_max_pool,
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads "
       "storage_order strides"},
      {"AveragePool", import_average_pool,
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations "
       "kernel_shape pads strides"},
  });
  return kImports;
}

}  // namespace roe::onnx
