#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace roe {

/// The extents of a row-major f32 tensor.
using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxRank = 16;
inline constexpr std::int64_t kMaxExtent = (std::int64_t{1} << 31) - 1;  ///< BLAS counts in ints.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;

/// Throws `Error` unless every extent is at least 1 and the limits above hold.
void check_shape(const Shape& shape);

/// Of a checked shape.
std::size_t element_count(const Shape& shape);
inline std::size_t byte_count(const Shape& shape) { return element_count(shape) * sizeof(float); }

/// `[2, 3]`.
std::string to_string(const Shape& shape);

/// NumPy's rule. Nothing if the shapes do not fit each other.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// For each axis of `result`, how far a step along it moves in `operand`: 0 where it is repeated.
std::vector<std::size_t> broadcast_strides(const Shape& operand, const Shape& result);

/// The element of an operand with these strides that belongs to element `index` of `result`.
std::size_t strided_index(std::size_t index, const Shape& result,
                          const std::vector<std::size_t>& strides);

/// All but the last two axes.
Shape batch_axes(const Shape& matrices);

}  // namespace roe
