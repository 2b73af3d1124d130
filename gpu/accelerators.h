#pragma once

#include <memory>

#include "gpu/driver/device_options.h"
#include "rewrite/run/accelerator.h"

namespace roe {

/// The device code, run on the host. For tests and debugging, never for speed.
std::unique_ptr<Accelerator> make_emulated_accelerator(const DeviceOptions& options = {},
                                                       DevicePolicy policy = {});

/// Throws `Error` with the reason where there is no usable GPU. If the policy falls back, CUDA is
/// not touched before the first large iteration, and a build without it gives null.
std::unique_ptr<Accelerator> make_cuda_accelerator(const DeviceOptions& options = {},
                                                   DevicePolicy policy = {});

}  // namespace roe
