#include <cuda_runtime.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <string>

#include "gpu/driver/device.h"
#include "rewrite/run/device_failure.h"

namespace roe::gpu {
namespace {

constexpr unsigned kBlockThreads = 256;
// Allows 64 registers a thread. Left to itself, ptxas takes fewer for the joins and spills.
constexpr unsigned kLeastBlocks = 4;
constexpr std::size_t kStagingBytes = std::size_t{32} << 20;

void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // So that it is not reported again by the next launch.
    throw DeviceFailure(std::string("CUDA failed to ") + doing + ": " + cudaGetErrorString(status));
  }
}

// Kernels hold references into their own arguments, which would otherwise be copied for each
// thread.
template <class Functor>
__global__ void __launch_bounds__(kBlockThreads, kLeastBlocks)
    run_kernel(std::size_t threads, const __grid_constant__ Functor functor) {
  const std::size_t thread = std::size_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (thread < threads) {
    functor(thread);
  }
}

class CudaDriver final : public Driver {
 public:
  CudaDriver() = default;
  CudaDriver(const CudaDriver&) = delete;
  CudaDriver& operator=(const CudaDriver&) = delete;

  ~CudaDriver() override {
    if (stream_ != nullptr) {
      cudaStreamSynchronize(stream_);
      cudaStreamDestroy(stream_);
    }
    if (pool_ != nullptr) {
      cudaMemPoolDestroy(pool_);
    }
    if (staging_ != nullptr) {
      cudaFreeHost(staging_);
    }
  }

  // Not the constructor's work, so that the destructor also sees a start that failed half way.
  void start() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      throw DeviceFailure(
          std::string("the cuda back end needs an NVIDIA GPU and its driver, and found none (") +
          cudaGetErrorString(status) + "); use --backend cpu");
    }
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    check(cudaGetDevice(&properties.location.id), "find its device");
    check(cudaMemPoolCreate(&pool_, &properties), "create a memory pool");
    std::uint64_t keep_all = ~std::uint64_t{0};  // By default a pool shrinks at each wait.
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "set up its memory pool");
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
    check(cudaMallocHost(&staging_, kStagingBytes), "allocate pinned memory");
  }

  void* allocate(std::size_t bytes) override {
    void* address = nullptr;
    check(cudaMallocFromPoolAsync(&address, bytes, pool_, stream_), "allocate device memory");
    return address;
  }

  void release(void* address, std::size_t /*bytes*/) noexcept override {
    cudaFreeAsync(address, stream_);
  }

  std::uint64_t pool_bytes() override {
    std::uint64_t bytes = 0;
    cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemHigh, &bytes);
    return bytes;
  }

  std::span<std::byte> staging() override {
    return {static_cast<std::byte*>(staging_), kStagingBytes};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  }

  void clear(void* address, std::size_t bytes) override {
    check(cudaMemsetAsync(address, 0, bytes, stream_), "clear memory");
  }

  void wait() override { check(cudaStreamSynchronize(stream_), "finish its work"); }

  void launch(std::size_t threads, const Kernel& kernel) override {
    const auto blocks = static_cast<unsigned>((threads + kBlockThreads - 1) / kBlockThreads);
    std::visit([&](const auto& functor) { start_kernel(blocks, threads, functor); }, kernel);
    check(cudaGetLastError(), "launch a kernel");
  }

  void scan(Longs counts) override {
    run_library("scan", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(scratch, bytes, counts.address(), counts.address(),
                                           to_u32(counts.size()), stream_);
    });
  }

  void sort(Longs keys, Words values, unsigned bits, Longs sorted_keys,
            Words sorted_values) override {
    run_library("sort", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(
          scratch, bytes, keys.address(), sorted_keys.address(), values.address(),
          sorted_values.address(), to_u32(keys.size()), 0, static_cast<int>(bits), stream_);
    });
  }

 private:
  template <class Functor>
  void start_kernel(unsigned blocks, std::size_t threads, const Functor& functor) {
    run_kernel<<<blocks, kBlockThreads, 0, stream_>>>(threads, functor);
  }

  // CUB's algorithms are called once to learn what scratch memory they need, and again to run.
  template <class Algorithm>
  void run_library(const char* doing, const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), doing);
    const DeviceArray<std::byte> scratch(*this,
                                         {static_cast<std::byte*>(allocate(bytes + 1)), bytes + 1});
    check(algorithm(scratch.view().address(), bytes), doing);
  }

  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  void* staging_ = nullptr;
};

}  // namespace

std::unique_ptr<Driver> make_cuda_driver() {
  auto driver = std::make_unique<CudaDriver>();
  driver->start();
  return driver;
}

bool is_built_with_cuda() { return true; }

}  // namespace roe::gpu
