#pragma once

// The pass folder joins the others into what a compiler embeds: `Optimizer`, and the tensor
// compiler. This header chooses between the host and a device for them.

#include <functional>
#include <memory>
#include <string>

#include "rewrite/run/accelerator.h"
#include "roe/pass/backend.h"

namespace roe {

using WarningHandler = std::function<void(const std::string&)>;

/// See `DevicePolicy`. They suit an H100, where starting CUDA takes as long as one thread needs for
/// about `start_work`. The `saturations` part of scripts/gpu-check measures both.
struct AutoThresholds {
  std::uint64_t start_work = 8'000'000;
  std::uint64_t least_work = 100'000;
};

/// Each call of the result gives what a runner needs: null for the host alone. It throws `Error` if
/// the back end cannot run. Its argument hears of a GPU that `Auto` had to give up. All the
/// accelerators that it makes share one device and its memory pool.
std::function<std::unique_ptr<Accelerator>(WarningHandler)> accelerator_maker(
    Backend backend, const AutoThresholds& thresholds = {});

inline std::unique_ptr<Accelerator> make_accelerator(Backend backend,
                                                     WarningHandler on_warning = {}) {
  return accelerator_maker(backend)(std::move(on_warning));
}

}  // namespace roe
