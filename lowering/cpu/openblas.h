#pragma once

// The LAPACK of OpenBLAS, loaded on first use.

#include <cblas.h>

#include <cstddef>

namespace roe {

struct OpenBlas {
  /// Throws `Error` if the library is not installed.
  static const OpenBlas& get();

  /// While one of these lives, OpenBLAS works on its callers' threads alone. Then the bits
  /// do not depend on a thread count and two pools do not fight for cores.
  class OnCallingThread {
   public:
    OnCallingThread();
    OnCallingThread(const OnCallingThread&) = delete;
    OnCallingThread& operator=(const OnCallingThread&) = delete;
    ~OnCallingThread();
  };

  decltype(&openblas_get_num_threads) get_threads;
  decltype(&openblas_set_num_threads) set_threads;
  void (*dgesv)(const int* n, const int* columns, double* a, const int* lda, int* pivots, double* b,
                const int* ldb, int* info);
  void (*dpotrf)(const char* triangle, const int* n, double* a, const int* lda, int* info,
                 std::size_t triangle_length);
};

}  // namespace roe
