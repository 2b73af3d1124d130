#include "pass/backend.h"

#include "gpu/device_matchers.h"

namespace roe {

std::unique_ptr<Matcher> make_matcher(Backend backend) {
  if (backend == Backend::Cuda) {
    return make_cuda_matcher();
  }
  if (backend == Backend::Emulated) {
    // Small chunks keep the host's memory limit and its checks for a stop in force.
    return make_emulated_matcher({.match_bytes = std::size_t{8} << 20});
  }
  // Auto stays on the host, since no size of work has been measured at which a GPU repays its use.
  return nullptr;
}

}  // namespace roe
