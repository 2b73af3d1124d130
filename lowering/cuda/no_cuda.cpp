#include "lowering/device/tensor_device.h"

namespace roe {

std::unique_ptr<TensorDevice> make_cuda_tensor_device(
    const std::filesystem::path& /*kernel_cache*/) {
  throw NoGpu("this roe was built without the CUDA toolkit, so it cannot use a GPU");
}

}  // namespace roe
