#pragma once

// How each element type is named and held. In an arena there are only two forms: a bool is the f32
// 0 or 1, and an i32 is an i64 within its range. Ports convert.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "lowering/ir/shape.h"

namespace roe {

constexpr bool is_integer(ElementType type) {
  return type == ElementType::I64 || type == ElementType::I32;
}

/// `f32`, `i64`, `i32` or `bool`.
std::string_view name_of(ElementType type);

/// Throws `Error` for any other name.
ElementType element_type_named(std::string_view name);

/// Of one element in the caller's memory and in files.
constexpr std::size_t host_size(ElementType type) {
  return type == ElementType::I64 ? 8 : type == ElementType::Bool ? 1 : 4;
}

constexpr std::size_t arena_size(bool integers) { return integers ? 8 : 4; }

inline std::size_t byte_count(const Shape& shape, ElementType type) {
  return element_count(shape) * arena_size(is_integer(type));
}

/// Both convert as many elements as `arena` holds.
void to_arena_form(ElementType type, const void* host, std::span<float> arena);
void from_arena_form(ElementType type, std::span<const float> arena, void* host);

/// A row-major tensor in host memory, with `host_size` bytes an element.
struct TypedTensor {
  Shape shape;
  ElementType type = ElementType::F32;
  std::string bytes = {};
};

}  // namespace roe
