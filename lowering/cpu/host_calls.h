#pragma once

#include <functional>

#include "lowering/device/tensor_device.h"

namespace roe {

/// A host op or host scan as a call that fetches from the device just the bytes that it reads, and
/// sends back just those that it writes. The node and the device must outlive it.
std::function<void()> bind_host_node(const ProgramNode& node, const HostOps& host_ops,
                                     TensorDevice& device, unsigned threads);

}  // namespace roe
