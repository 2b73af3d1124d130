#include "lowering/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "roe/egraph/error.h"

namespace roe {

void check_shape(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    throw Error(fmt::format("a tensor may have at most {} axes, not {}", kMaxRank, shape.size()));
  }
  std::int64_t elements = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 1 || extent > kMaxExtent) {
      throw Error(
          fmt::format("each extent of {} must be from 1 to {}", to_string(shape), kMaxExtent));
    }
    if (extent > kMaxElements / elements) {
      throw Error(fmt::format("{} has more than {} elements", to_string(shape), kMaxElements));
    }
    elements *= extent;
  }
}

std::size_t element_count(const Shape& shape) {
  std::size_t elements = 1;
  for (const std::int64_t extent : shape) {
    elements *= static_cast<std::size_t>(extent);
  }
  return elements;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[result.size() - shorter.size() + axis];
    if (extent != shorter[axis] && std::min(extent, shorter[axis]) != 1) {
      return std::nullopt;
    }
    extent = std::max(extent, shorter[axis]);
  }
  return result;
}

std::vector<std::size_t> broadcast_strides(const Shape& operand, const Shape& result) {
  std::vector<std::size_t> strides(result.size());
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= operand.size(); ++back) {
    const auto extent = static_cast<std::size_t>(operand[operand.size() - back]);
    strides[result.size() - back] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
  return strides;
}

std::size_t strided_index(std::size_t index, const Shape& result,
                          const std::vector<std::size_t>& strides) {
  std::size_t position = 0;
  for (std::size_t axis = result.size(); axis-- != 0;) {
    const auto extent = static_cast<std::size_t>(result[axis]);
    position += index % extent * strides[axis];
    index /= extent;
  }
  return position;
}

Shape batch_axes(const Shape& matrices) { return {matrices.begin(), matrices.end() - 2}; }

}  // namespace roe
