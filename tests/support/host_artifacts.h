#pragma once

// CUDA artifacts, run on the host through tests/cuda_on_host.

#include <string>
#include <vector>

#include "support/shared_library.h"
#include "support/tensors.h"

namespace roe::test {

/// The texts of several program.cu as one source, without their mains. The names of the Nth start
/// with `pN_`.
std::string bundle_of(const std::vector<std::string>& programs);

/// Puts each statement that holds `marker` under `if (taken_out != N)`, where N counts on from the
/// size of `statements`. Each is added to that, with the line that follows it.
std::string with_removable(const std::string& source, std::string_view marker,
                           std::vector<std::string>& statements);

class ArtifactsOnHost {
 public:
  struct Conditions {
    unsigned seed = 1;
    int multiprocessors = 132;
    int shared_bytes = 227 << 10;
    int taken_out = -1;  ///< See `with_removable`.
    bool tensors_on_device = false;
    const char* launch_error = nullptr;  ///< What the launch of each wave returns at once.
    const char* kernel_error = nullptr;  ///< What the kernel of each wave ends with.
  };

  explicit ArtifactsOnHost(const std::vector<std::string>& programs);

  /// Runs a wave on other inputs, so that stale values are wrong ones, and then one on `sources`.
  /// Throws `Error` with an entry point's message, or if one returns before its work is done.
  NamedTensors run(std::size_t index, const TensorProgram& program, const NamedTensors& sources,
                   Conditions conditions) const;

 private:
  SharedLibrary library_;
};

}  // namespace roe::test
