#include "lowering/executor.h"
#include "roe/egraph/error.h"

namespace roe {

std::unique_ptr<Executor> make_cuda_executor(const ExecutionProgram& /*program*/) {
  throw Error(cuda_obstacle());
}

std::string cuda_obstacle() {
  return "this roe was built without the CUDA toolkit, so it cannot use a GPU";
}

}  // namespace roe
