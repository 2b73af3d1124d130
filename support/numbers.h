#pragma once

#include <cstddef>
#include <cstdint>

namespace roe {

template <class Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// For sizes that a stated limit already keeps below 2^32.
constexpr std::uint32_t to_u32(std::size_t size) { return static_cast<std::uint32_t>(size); }

}  // namespace roe
