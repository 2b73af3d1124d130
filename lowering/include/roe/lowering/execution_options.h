#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace roe {

enum class ExecutionDevice : std::uint8_t {
  /// CUDA if a GPU passes a check against the CPU and takes the program, unless the program would
  /// clearly be slower there. Otherwise the CPU.
  Auto,
  Cpu,
  Cuda,
};

struct ExecutionOptions {
  ExecutionDevice device = ExecutionDevice::Auto;

  /// The threads for work on the CPU; 0 means one for each core. Results do not depend on it.
  unsigned threads = 1;

  /// A folder in which to cache compiled CUDA kernels. An empty path means no cache.
  std::filesystem::path kernel_cache = {};

  /// Called once if `Auto` gives up on a GPU, with the reason. Not called if there is no GPU.
  std::function<void(const std::string& message)> on_warning = {};
};

}  // namespace roe
