#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "lowering/cuda_source.h"
#include "lowering/executor.h"
#include "lowering/nvrtc_compiler.h"
#include "roe/egraph/error.h"

namespace roe {
namespace {

using Node = ExecutionProgram::Node;

void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) {
    throw Error(fmt::format("CUDA failed to {}: {}", doing, cudaGetErrorString(status)));
  }
}

void check(cublasStatus_t status, std::string_view doing) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(
        fmt::format("cuBLAS failed to {}, with status {}", doing, static_cast<int>(status)));
  }
}

// Owns a CUDA handle, given the function that frees it.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

int current_architecture() {
  int device = 0;
  int major = 0;
  int minor = 0;
  check(cudaGetDevice(&device), "find its device");
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
        "describe its device");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device),
        "describe its device");
  return 10 * major + minor;
}

class CudaExecutor final : public Executor {
 public:
  explicit CudaExecutor(const ExecutionProgram& program) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream, cudaStreamDestroy);
    void* arena = nullptr;
    check(cudaMalloc(&arena, program.arena_bytes),
          fmt::format("allocate {} bytes", program.arena_bytes));
    arena_.reset(static_cast<float*>(arena), cudaFree);

    if (std::ranges::any_of(program.nodes,
                            [](const Node& node) { return node.op != TensorOp::MatMul; })) {
      cubin_ = compile_with_nvrtc(cuda_source(program), current_architecture());
      cudaLibrary_t kernels = nullptr;
      check(cudaLibraryLoadData(&kernels, cubin_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
            "load kernels");
      kernels_.reset(kernels, cudaLibraryUnload);
    }
    for (std::size_t index = 0; index < program.nodes.size(); ++index) {
      const Node& node = program.nodes[index];
      launches_.push_back(node.op == TensorOp::MatMul ? product(node) : elementwise(node, index));
    }
  }

  std::string_view device_name() const override { return "cuda"; }

  void copy_in(std::size_t byte_offset, std::span<const float> values) override {
    copy(arena_.get() + byte_offset / sizeof(float), values.data(), values.size_bytes(),
         cudaMemcpyHostToDevice);
  }

  void copy_out(std::size_t byte_offset, std::span<float> values) override {
    copy(values.data(), arena_.get() + byte_offset / sizeof(float), values.size_bytes(),
         cudaMemcpyDeviceToHost);
  }

  void run() override {
    for (const Launch& launch : launches_) {
      launch();
    }
    check(cudaStreamSynchronize(stream_.get()), "run the program");
  }

 private:
  using Launch = std::function<void()>;

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    check(cudaMemcpyAsync(to, from, bytes, kind, stream_.get()), "copy a tensor");
    check(cudaStreamSynchronize(stream_.get()), "copy a tensor");
  }

  Launch elementwise(const Node& node, std::size_t index) {
    constexpr unsigned kThreads = 256;
    constexpr std::size_t kMostBlocks = 65535;
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, kernels_.get(), kernel_name(index).c_str()),
          "find a kernel");
    const std::size_t blocks =
        std::min(kMostBlocks, (element_count(node.output.shape) + kThreads - 1) / kThreads);
    return [this, kernel, grid = dim3(static_cast<unsigned>(blocks))] {
      float* arena = arena_.get();
      std::array<void*, 1> arguments = {static_cast<void*>(&arena)};
      check(cudaLaunchKernel(kernel, grid, dim3(kThreads), arguments.data(), 0, stream_.get()),
            "launch a kernel");
    };
  }

  // cuBLAS is column-major, so it is asked for the transpose: C' = B' A'.
  Launch product(const Node& node) {
    const SharedLibrary cublas = load_toolkit_library("cublas");
    if (!blas_) {
      cublasHandle_t handle = nullptr;
      check(ROE_FUNCTION_FROM(cublas, cublasCreate_v2)(&handle), "start");
      blas_.reset(handle, ROE_FUNCTION_FROM(cublas, cublasDestroy_v2));
      check(ROE_FUNCTION_FROM(cublas, cublasSetStream_v2)(handle, stream_.get()),
            "take its stream");
    }
    return [this, sgemm = ROE_FUNCTION_FROM(cublas, cublasSgemmStridedBatched),
            batches = product_batches(node)] {
      const float one = 1;
      const float zero = 0;
      float* arena = arena_.get();
      for (const ProductBatch& batch : batches) {
        const auto inner = static_cast<int>(batch.inner);
        const auto columns = static_cast<int>(batch.columns);
        check(sgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, columns, static_cast<int>(batch.rows),
                    inner, &one, arena + batch.b, columns, static_cast<long long>(batch.b_stride),
                    arena + batch.a, inner, static_cast<long long>(batch.a_stride), &zero,
                    arena + batch.c, columns, static_cast<long long>(batch.c_stride),
                    static_cast<int>(batch.count)),
              "multiply matrices");
      }
    };
  }

  Owned<cudaStream_t> stream_;
  Owned<float*> arena_;
  std::string cubin_;
  Owned<cudaLibrary_t> kernels_;
  Owned<cublasHandle_t> blas_;
  std::vector<Launch> launches_;
};

}  // namespace

std::unique_ptr<Executor> make_cuda_executor(const ExecutionProgram& program) {
  return std::make_unique<CudaExecutor>(program);
}

std::string cuda_obstacle() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return fmt::format("running on CUDA needs an NVIDIA GPU and its driver, and there is none ({})",
                       cudaGetErrorString(status));
  }
  try {
    load_toolkit_library("nvrtc");
    load_toolkit_library("cublas");
  } catch (const Error& error) {
    return error.cause();
  }
  return "";
}

}  // namespace roe
