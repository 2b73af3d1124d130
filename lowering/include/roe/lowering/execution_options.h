#pragma once

#include <cstdint>
#include <filesystem>

namespace roe {

enum class ExecutionDevice : std::uint8_t {
  Auto,  ///< CUDA if a GPU, NVRTC and cuBLAS are there, else the CPU.
  Cpu,
  Cuda,
};

struct ExecutionOptions {
  ExecutionDevice device = ExecutionDevice::Auto;

  /// For work on the CPU; 0 asks for one a core. Results do not depend on it.
  unsigned threads = 1;

  /// A folder that keeps compiled CUDA kernels by their content. None if it is empty.
  std::filesystem::path kernel_cache = {};
};

}  // namespace roe
