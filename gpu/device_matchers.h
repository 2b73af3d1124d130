#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "rewrite/matcher.h"

namespace roe {

struct DeviceOptions {
  /// What the partial matches of one search may take. Work is cut into chunks to fit.
  std::size_t match_bytes = std::size_t{1} << 30;

  /// Emulation only: runs each kernel's threads in an order drawn from this seed.
  std::optional<std::uint32_t> shuffle_seed = {};

  /// Applied to every hash before it is sorted or sought. Tests narrow it to force collisions.
  std::uint32_t hash_mask = ~0U;
};

/// The device code, compiled for the host. For tests and debugging, never for speed.
std::unique_ptr<Matcher> make_emulated_matcher(const DeviceOptions& options = {});

/// Throws `Error` with the reason where there is no usable GPU.
std::unique_ptr<Matcher> make_cuda_matcher(const DeviceOptions& options = {});

}  // namespace roe
