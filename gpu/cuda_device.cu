#include <cuda_runtime.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_for.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "gpu/device_matcher.h"
#include "roe/egraph/error.h"

namespace roe {
namespace cuda_backend {
namespace {

void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // So that it is not reported again by the next launch.
    throw Error(std::string("CUDA failed to ") + doing + ": " + cudaGetErrorString(status));
  }
}

}  // namespace

struct Device::State {
  cudaStream_t stream = nullptr;
  cudaMemPool_t pool = nullptr;

  // CUB's algorithms are called once to learn what scratch memory they need, and again to run.
  template <class Algorithm>
  static void run(Device& device, const char* doing, const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), doing);
    const DeviceArray<std::uint8_t> scratch = device.allocate<std::uint8_t>(bytes);
    check(algorithm(scratch.view().address_, bytes), doing);
  }

  ~State() {
    if (stream != nullptr) {
      cudaStreamSynchronize(stream);
      cudaStreamDestroy(stream);
    }
    if (pool != nullptr) {
      cudaMemPoolDestroy(pool);
    }
  }
};

Device::Device(const DeviceOptions& /*options*/) : state_(std::make_unique<State>()) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw Error(
        std::string("the cuda back end needs an NVIDIA GPU and its driver, and found none (") +
        cudaGetErrorString(status) + "); use --backend cpu");
  }
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check(cudaGetDevice(&properties.location.id), "find its device");
  check(cudaMemPoolCreate(&state_->pool, &properties), "create a memory pool");
  std::uint64_t keep_all = ~std::uint64_t{0};  // By default a pool shrinks at each synchronisation.
  check(cudaMemPoolSetAttribute(state_->pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "set up its memory pool");
  check(cudaStreamCreateWithFlags(&state_->stream, cudaStreamNonBlocking), "create a stream");
}

Device::~Device() = default;

const char* Device::name() { return "cuda"; }

template <class Kernel>
void Device::for_each(std::size_t count, const Kernel& kernel) {
  ++launches_;
  check(cub::DeviceFor::Bulk(count, kernel, state_->stream), "launch a kernel");
}

void Device::exclusive_scan(DeviceSpan<std::uint64_t> counts) {
  ++launches_;
  State::run(*this, "scan", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts.address_, counts.address_,
                                         counts.size(), state_->stream);
  });
}

void Device::sort_pairs(Words keys, Words values, Words sorted_keys, Words sorted_values) {
  ++launches_;
  State::run(*this, "sort", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.address_, sorted_keys.address_,
                                           values.address_, sorted_values.address_,
                                           to_u32(keys.size()), 0, 32, state_->stream);
  });
}

std::size_t Device::select(DeviceSpan<std::uint8_t> flags, Words positions) {
  ++launches_;
  const DeviceArray<std::int64_t> selected = allocate<std::int64_t>(1);
  State::run(*this, "select", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<std::uint32_t>(0),
                                      flags.address_, positions.address_, selected.view().address_,
                                      static_cast<std::int64_t>(flags.size()), state_->stream);
  });
  std::int64_t count = 0;
  download(selected.view(), &count);
  return static_cast<std::size_t>(count);
}

void Device::synchronise() { check(cudaStreamSynchronize(state_->stream), "finish its work"); }

void* Device::allocate_bytes(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMallocFromPoolAsync(&address, std::max<std::size_t>(bytes, 1), state_->pool,
                                state_->stream),
        "allocate device memory");
  return address;
}

void Device::release_bytes(void* address) noexcept { cudaFreeAsync(address, state_->stream); }

// A copy from pageable memory returns once the source has been staged.
void Device::copy_in(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, state_->stream), "upload");
  }
}

void Device::copy_out(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, state_->stream), "download");
    synchronise();
  }
}

}  // namespace cuda_backend

std::unique_ptr<Matcher> make_cuda_matcher(const DeviceOptions& options) {
  return std::make_unique<cuda_backend::DeviceMatcher>(options);
}

}  // namespace roe
