#include "lowering/device/tensor_device.h"

#include "roe/egraph/error.h"

namespace roe {

std::unique_ptr<TensorDevice> make_tensor_device(const ExecutionOptions& options) {
  if (options.device != ExecutionDevice::Cpu) {
    const std::string obstacle = cuda_obstacle();
    if (obstacle.empty()) {
      return make_cuda_tensor_device(options.kernel_cache);
    }
    if (options.device == ExecutionDevice::Cuda) {
      throw Error(obstacle + "; use --device cpu");
    }
  }
  return make_cpu_tensor_device(options.threads);
}

}  // namespace roe
