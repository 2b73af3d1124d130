#include "lowering/codegen/cuda_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "lowering/codegen/cuda_statements.h"
#include "lowering/program/node_text.h"

namespace roe {
namespace {

constexpr std::string_view kBlockReduce = R"(
template <bool IsSum>
__device__ inline float block_reduce(float value) {
  __shared__ float warp_totals[32];
  value = warp_reduce<IsSum>(value);
  if (threadIdx.x % 32 == 0) {
    warp_totals[threadIdx.x / 32] = value;
  }
  __syncthreads();
  value = warp_totals[0];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) {
    value = IsSum ? value + warp_totals[warp] : maximum(value, warp_totals[warp]);
  }
  __syncthreads();
  return value;
}
)";

unsigned blocks_for(const Kernel& kernel, unsigned lanes) {
  constexpr std::size_t kMostBlocks = 65535;
  const std::size_t threads = useful_threads(kernel, lanes);
  return static_cast<unsigned>(
      std::min(kMostBlocks, (threads + kKernelBlockThreads - 1) / kKernelBlockThreads));
}

}  // namespace

void CudaKernels::add(const ExecutionProgram& program) {
  for (std::size_t index = 0; index < program.total_nodes(); ++index) {
    if (const auto* kernel = std::get_if<Kernel>(&program.node(index))) {
      add(*kernel);
    } else if (const auto* scan = std::get_if<DeviceScan>(&program.node(index))) {
      for (const BodyNode& part : scan->body) {
        if (const auto* inner = std::get_if<Kernel>(&part)) {
          add(*inner);
        }
      }
    }
  }
}

void CudaKernels::add(const Kernel& kernel) {
  KernelLaunch& launch = launches_[&kernel];
  std::vector<std::string> parameters;
  const auto as_parameter = [&](const View& view) {
    launch.views.push_back(&view);
    parameters.push_back(fmt::format("float* p{}", parameters.size()));
    return fmt::format("p{}", parameters.size() - 1);
  };
  const KernelPlacement placement{"blockIdx.x * blockDim.x + threadIdx.x", "gridDim.x * blockDim.x",
                                  lanes_for(kernel, kKernelBlockThreads), as_parameter};
  const std::string body = cuda_statements(kernel, placement, 2);
  const auto [entry, is_new] =
      names_.try_emplace(fmt::format("({}) {{\n{}}}\n", fmt::join(parameters, ", "), body),
                         fmt::format("kernel{}", names_.size()));
  if (is_new) {
    functions_ += fmt::format("\n// {}\nextern \"C\" __global__ void __launch_bounds__({}) {}{}",
                              fmt::join(describe(kernel), "\n// "), kKernelBlockThreads,
                              entry->second, entry->first);
  }
  launch.function = entry->second;
  launch.blocks = blocks_for(kernel, placement.lanes);
}

std::string CudaKernels::source() const {
  return fmt::format("// Fused kernels, written by roe. tN is $tN of optimized.egg.\n\n{}{}{}",
                     cuda_prelude(), kBlockReduce, functions_);
}

std::string cuda_source(const ExecutionProgram& program) {
  CudaKernels kernels;
  kernels.add(program);
  return kernels.source();
}

}  // namespace roe
