#include "lowering/cpu/openblas.h"

#include <mutex>

#include "support/shared_library.h"

namespace roe {
namespace {

OpenBlas load_openblas() {
  const SharedLibrary library({"libopenblas.so.0"}, "install OpenBLAS (Debian: libopenblas0)");
  return {ROE_FUNCTION_FROM(library, openblas_get_num_threads),
          ROE_FUNCTION_FROM(library, openblas_set_num_threads),
          library.function<std::remove_pointer_t<decltype(OpenBlas::dgesv)>>("dgesv_"),
          library.function<std::remove_pointer_t<decltype(OpenBlas::dpotrf)>>("dpotrf_")};
}

// OpenBLAS has one thread count for the whole process, so the callers that set it to 1 are counted
// in a global too.
struct BorrowedThreadCount {
  std::mutex mutex;
  int borrowers = 0;
  int threads = 1;
};

BorrowedThreadCount& borrowed_thread_count() {
  static BorrowedThreadCount count;
  return count;
}

}  // namespace

const OpenBlas& OpenBlas::get() {
  static const OpenBlas blas = load_openblas();
  return blas;
}

OpenBlas::OnCallingThread::OnCallingThread() {
  const OpenBlas& blas = get();
  BorrowedThreadCount& count = borrowed_thread_count();
  const std::lock_guard lock(count.mutex);
  if (count.borrowers == 0) {
    count.threads = blas.get_threads();
    blas.set_threads(1);
  }
  ++count.borrowers;
}

OpenBlas::OnCallingThread::~OnCallingThread() {
  BorrowedThreadCount& count = borrowed_thread_count();
  const std::lock_guard lock(count.mutex);
  --count.borrowers;
  if (count.borrowers == 0) {
    get().set_threads(count.threads);
  }
}

}  // namespace roe
