#include "lowering/device/tensor_device.h"
#include "roe/egraph/error.h"

namespace roe {

std::unique_ptr<TensorDevice> make_cuda_tensor_device(
    const std::filesystem::path& /*kernel_cache*/) {
  throw Error(cuda_obstacle());
}

std::string cuda_obstacle() {
  return "this roe was built without the CUDA toolkit, so it cannot use a GPU";
}

}  // namespace roe
