// The stand-in's cuBLAS.

#include <cublas_v2.h>

#include "cuda_stand_in/state.h"

namespace roe::test::stand_in {
namespace {

struct BlasHandle : Resource {
  cudaStream_t stream = nullptr;
  const void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

cublasStatus_t blas_call(const char* name, Role role, const std::function<void()>& body) {
  return library_call(name, role, body) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                       : CUBLAS_STATUS_INTERNAL_ERROR;
}

// A batch of column-major matrices. The rows and columns are counted after any transposition.
struct MatrixBatch {
  const float* first;
  bool is_transposed;
  long long rows;
  long long columns;
  long long leading;
  long long stride;

  long long index(long long matrix, long long row, long long column) const {
    return matrix * stride + (is_transposed ? row * leading + column : column * leading + row);
  }

  void check(int count) const {
    require(leading >= (is_transposed ? columns : rows), "a leading dimension is too small");
    const auto floats = static_cast<std::size_t>(index(count - 1, rows - 1, columns - 1) + 1);
    require_on_device(first, floats * sizeof(float));
  }
};

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return blas_call(__func__, Role::Plain, [&] { create<BlasHandle>(handle, "cuBLAS handle"); });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return blas_call(__func__, Role::Releases, [&] { release<BlasHandle>(handle); });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return blas_call(__func__, Role::Plain, [&] {
    live<Stream>(stream);
    live<BlasHandle>(handle).stream = stream;
    live<BlasHandle>(handle).workspace = nullptr;  // As cuBLAS does.
  });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return blas_call(__func__, Role::Plain, [&] {
    require_on_device(workspace, bytes);
    live<BlasHandle>(handle).workspace = workspace;
    live<BlasHandle>(handle).workspace_bytes = bytes;
  });
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_operation,
                                         cublasOperation_t b_operation, int m, int n, int k,
                                         const float* alpha, const float* a, int a_leading,
                                         long long a_stride, const float* b, int b_leading,
                                         long long b_stride, const float* beta, float* c,
                                         int c_leading, long long c_stride, int count) {
  return blas_call(__func__, Role::Capturable, [&] {
    const auto& blas = live<BlasHandle>(handle);
    require(*alpha == 1 && *beta == 0, "the stand-in makes only plain products");
    require(blas.workspace != nullptr, "without a workspace, cuBLAS may allocate in a graph");
    const MatrixBatch left{a, a_operation != CUBLAS_OP_N, m, k, a_leading, a_stride};
    const MatrixBatch right{b, b_operation != CUBLAS_OP_N, k, n, b_leading, b_stride};
    const MatrixBatch result{c, false, m, n, c_leading, c_stride};
    const auto multiply = [=] {
      for (int point = 0; point < count * m * n; ++point) {
        const int matrix = point / (m * n);
        const int row = point / n % m;
        float sum = 0;
        for (int i = 0; i < k; ++i) {
          sum += a[left.index(matrix, row, i)] * b[right.index(matrix, i, point % n)];
        }
        c[result.index(matrix, row, point % n)] = sum;
      }
    };
    const auto check = [=, &blas] {
      require_on_device(blas.workspace, blas.workspace_bytes);
      for (const MatrixBatch& batch : {left, right, result}) {
        batch.check(count);
      }
    };
    live<Stream>(blas.stream).submit({multiply, check});
  });
}

}  // extern "C"
}  // namespace roe::test::stand_in
