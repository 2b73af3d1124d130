#include "gpu/device_matchers.h"
#include "roe/egraph/error.h"

namespace roe {

std::unique_ptr<Matcher> make_cuda_matcher(const DeviceOptions& /*options*/) {
  throw Error(
      "this roe was built without the CUDA toolkit, so it cannot use a GPU; use --backend cpu");
}

}  // namespace roe
