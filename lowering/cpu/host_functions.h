#pragma once

#include "roe/lowering/host_nodes.h"
#include "roe/lowering/host_ops.h"

namespace roe {

/// The op as a call on the given memory, which like `op` must outlive it. All scratch space is made
/// here. The call throws `Error` for a singular or indefinite matrix.
std::function<void()> bind_host_op(const HostOpDesc& op, const HostOps& host_ops,
                                   std::span<const float* const> inputs, float* output);

}  // namespace roe
