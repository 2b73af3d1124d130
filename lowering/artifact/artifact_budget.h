#pragma once

// What a persistent kernel asks of an sm_90 GPU.

#include <optional>
#include <string>

#include "lowering/artifact/persistent_kernel.h"

namespace roe {

/// Compiles a source that has one kernel. Nothing if there is no nvcc; throws `Error` with its log
/// if it fails.
std::optional<unsigned> registers_by_ptxas(const std::string& source);

/// Without `registers`, it estimates them.
PersistentBudget budget_of(const StagePlan& plan, const PersistentKernel& kernel,
                           std::optional<unsigned> registers);

}  // namespace roe
