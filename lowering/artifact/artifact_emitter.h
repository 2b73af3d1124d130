#pragma once

// The artifact folder emits a program as one CUDA file that needs no library, with a single kernel
// that runs all of it. There are two forms: one thread block, or many blocks (sites) that wait for
// each other. This header chooses the forms that a program gets.

#include <functional>
#include <string>
#include <variant>

#include "lowering/program/program.h"
#include "roe/lowering/cuda_artifact.h"

namespace roe {

inline constexpr unsigned kMaxSites = 4096;

struct NoArtifact {
  std::string reason;
};

/// For a program that was lowered with `ArenaUse::Separate`. If nvcc is there and fails, `warn` is
/// told, and the registers are estimated.
std::variant<CudaArtifact, NoArtifact> emit_cuda_artifact(
    const ExecutionProgram& program, const CudaArtifactOptions& options,
    const std::function<void(const std::string& message)>& warn = {});

}  // namespace roe
