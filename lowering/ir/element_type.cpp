#include "lowering/ir/element_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "roe/egraph/error.h"
#include "support/source.h"

namespace roe {
namespace {

constexpr std::array<std::string_view, 4> kElementTypeNames = {"f32", "i64", "i32", "bool"};

template <class From, class To, class Convert>
void convert_elements(const void* from, void* to, std::size_t count, const Convert& convert) {
  for (std::size_t i = 0; i < count; ++i) {
    From given{};
    std::memcpy(&given, static_cast<const char*>(from) + i * sizeof(From), sizeof(From));
    const auto result = static_cast<To>(convert(given));
    std::memcpy(static_cast<char*>(to) + i * sizeof(To), &result, sizeof(To));
  }
}

constexpr auto kIsNotZero = [](auto value) { return value != 0; };

}  // namespace

std::string_view name_of(ElementType type) {
  return kElementTypeNames.at(static_cast<std::size_t>(type));
}

ElementType element_type_named(std::string_view name) {
  const auto* found = std::ranges::find(kElementTypeNames, name);
  if (found == kElementTypeNames.end()) {
    throw Error(fmt::format("there is no element type {}; use f32, i64, i32 or bool",
                            abbreviate(quote(name))));
  }
  return static_cast<ElementType>(found - kElementTypeNames.begin());
}

void to_arena_form(ElementType type, const void* host, std::span<float> arena) {
  if (type == ElementType::Bool) {
    convert_elements<std::uint8_t, float>(host, arena.data(), arena.size(), kIsNotZero);
  } else if (type == ElementType::I32) {
    convert_elements<std::int32_t, std::int64_t>(host, arena.data(), arena.size() / 2,
                                                 std::identity());
  } else {
    std::memcpy(arena.data(), host, arena.size_bytes());
  }
}

void from_arena_form(ElementType type, std::span<const float> arena, void* host) {
  if (type == ElementType::Bool) {
    convert_elements<float, std::uint8_t>(arena.data(), host, arena.size(), kIsNotZero);
  } else if (type == ElementType::I32) {
    convert_elements<std::int64_t, std::int32_t>(arena.data(), host, arena.size() / 2,
                                                 std::identity());
  } else {
    std::memcpy(host, arena.data(), arena.size_bytes());
  }
}

}  // namespace roe
