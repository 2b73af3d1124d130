#pragma once

#include <cstdint>
#include <string_view>

#include "support/hash.h"

namespace roe {

/// The same on every run. It tells contents apart, but is no defence against a forger.
inline std::uint64_t content_hash(std::string_view bytes, std::uint64_t seed = 0) {
  WordHasher hasher;
  for (const std::uint64_t word : {seed, seed >> 32, std::uint64_t{bytes.size()}}) {
    hasher.add(static_cast<std::uint32_t>(word));
  }
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof(std::uint32_t), at);
    hasher.add(word);
  }
  return hasher.finish();
}

}  // namespace roe
