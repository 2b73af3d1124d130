#include "gpu/driver/driver.h"
#include "rewrite/run/device_failure.h"

namespace roe::gpu {

std::unique_ptr<Card> start_cuda_card() {
  throw NoDevice(
      "this roe was built without the CUDA toolkit, so it cannot use a GPU; use --backend cpu");
}

bool is_built_with_cuda() { return false; }

}  // namespace roe::gpu
