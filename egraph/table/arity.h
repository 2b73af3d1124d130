#pragma once

#include <cstdint>
#include <type_traits>

namespace roe {

inline constexpr std::uint32_t kMostUsualArity = 4;

/// Calls `body(arity)`, with a constant for the usual arities, so that loops over keys unroll.
template <class Body>
void with_arity(std::uint32_t arity, const Body& body) {
  switch (arity) {
    case 1:
      return body(std::integral_constant<std::uint32_t, 1>());
    case 2:
      return body(std::integral_constant<std::uint32_t, 2>());
    case 3:
      return body(std::integral_constant<std::uint32_t, 3>());
    case 4:
      return body(std::integral_constant<std::uint32_t, 4>());
    default:
      return body(arity);
  }
}

}  // namespace roe
