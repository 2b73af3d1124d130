#pragma once

// The calls of CUDA's runtime that an artifact makes, for g++.
// Launches, fills and copies to the device take effect at the next wait. It refuses what the
// runtime refuses: too much shared memory without opting in, and more cooperative blocks than the
// device holds.

#include <time.h>

#include <map>

#include "cuda_on_host.h"
#include "default_stream.h"

constexpr size_t kDynamicSharedFloats = (227 << 10) / sizeof(float);
thread_local __align__(16) float dynamic_shared[kDynamicSharedFloats];

using cudaError_t = const char*;
using cudaEvent_t = timespec*;
constexpr cudaError_t cudaSuccess = nullptr;
enum { cudaMemcpyDefault, cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrMaxSharedMemoryPerBlockOptin };

namespace cuda_on_host {

/// What a test may set.
struct Machine {
  unsigned seed = 1;  ///< Of the next launch.
  int multiprocessors = 132;
  int shared_bytes = sizeof dynamic_shared;  ///< The most that a block may have.
  cudaError_t launch_error = cudaSuccess;    ///< What each launch returns at once.
  cudaError_t kernel_error = cudaSuccess;    ///< What each kernel ends with.
};

inline Machine machine;
inline const void* opted_in_kernel = nullptr;

constexpr size_t kPageBytes = 4096;

/// The size of each stretch of device memory, by its start. A test may add its own.
inline std::map<const char*, size_t> device_memory;

inline bool is_on_device(const void* address) {
  const auto* const byte = static_cast<const char*>(address);
  auto after = device_memory.upper_bound(byte);
  return after != device_memory.begin() && (--after, byte < after->first + after->second);
}

template <class Argument>
cudaError_t launch_kernel(void (*kernel)(Argument), dim3 blocks, dim3 threads, void** arguments,
                          size_t shared_bytes) {
  const bool has_opted_in = opted_in_kernel == reinterpret_cast<const void*>(kernel);
  if (shared_bytes > (has_opted_in ? sizeof dynamic_shared : 48 << 10) || threads.x > 1024) {
    return "invalid argument";
  }
  if (machine.launch_error != cudaSuccess) {
    return machine.launch_error;
  }
  default_stream.add([=, argument = *static_cast<Argument*>(arguments[0])] {
    auto body = [&] { kernel(argument); };
    Grid grid{[](void* call) { (*static_cast<decltype(body)*>(call))(); }, &body,
              [] { memset(dynamic_shared, 0xff, sizeof dynamic_shared); }, Random(machine.seed++)};
    gridDim = blocks;
    blockDim = threads;
    return run_together(grid) ? machine.kernel_error : "the kernel would never end";
  });
  return cudaSuccess;
}

}  // namespace cuda_on_host

inline const char* cudaGetErrorString(cudaError_t error) { return error; }

// The last byte lies just before a page that cannot be touched. The page before the first holds the
// mapping's length.
template <class Element>
cudaError_t cudaMalloc(Element** data, size_t bytes) {
  using cuda_on_host::kPageBytes;
  const size_t length = ((bytes + kPageBytes - 1) / kPageBytes + 2) * kPageBytes;
  char* const start = static_cast<char*>(
      mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (start == MAP_FAILED || mprotect(start + length - kPageBytes, kPageBytes, PROT_NONE) != 0) {
    return "out of memory";
  }
  memcpy(start, &length, sizeof length);
  *data = reinterpret_cast<Element*>(start + length - kPageBytes - bytes);
  memset(*data, 0xcd, bytes);
  cuda_on_host::device_memory[reinterpret_cast<const char*>(*data)] = bytes;
  return cudaSuccess;
}

inline cudaError_t cudaStreamSynchronize(decltype(nullptr)) {
  return cuda_on_host::default_stream.wait();
}

inline cudaError_t cudaFree(void* data) {
  using cuda_on_host::kPageBytes;
  cuda_on_host::default_stream.wait();
  cuda_on_host::device_memory.erase(static_cast<const char*>(data));
  auto* const start =
      reinterpret_cast<size_t*>((reinterpret_cast<size_t>(data) / kPageBytes - 1) * kPageBytes);
  return munmap(start, *start) == 0 ? cudaSuccess : "invalid argument";
}

inline cudaError_t cudaMemset(void* data, int byte, size_t bytes) {
  cuda_on_host::default_stream.add([=] {
    memset(data, byte, bytes);
    return cudaSuccess;
  });
  return cudaSuccess;
}

// Only a copy to the host waits. One from the host reads its source at once.
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, int) {
  using namespace cuda_on_host;
  std::vector<char> staged;
  if (!is_on_device(from)) {
    staged.assign(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
  }
  default_stream.add([=, staged = std::move(staged)] {
    memcpy(to, staged.empty() ? from : staged.data(), bytes);
    return cudaSuccess;
  });
  return is_on_device(to) ? cudaSuccess : default_stream.wait();
}

inline cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  using cuda_on_host::machine;
  *value =
      attribute == cudaDevAttrMultiProcessorCount ? machine.multiprocessors : machine.shared_bytes;
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, int, int) {
  cuda_on_host::opted_in_kernel = reinterpret_cast<const void*>(kernel);
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel*, int, size_t) {
  *blocks = 1;
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel* kernel, dim3 blocks, dim3 threads, void** arguments,
                             size_t shared_bytes) {
  return blocks.x == 1
             ? cuda_on_host::launch_kernel(kernel, blocks, threads, arguments, shared_bytes)
             : "an artifact's blocks must be launched cooperatively";
}

template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel* kernel, dim3 blocks, dim3 threads, void** arguments,
                                        size_t shared_bytes) {
  return blocks.x <= static_cast<unsigned>(cuda_on_host::machine.multiprocessors)
             ? cuda_on_host::launch_kernel(kernel, blocks, threads, arguments, shared_bytes)
             : "too many blocks in cooperative launch";
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new timespec();
  return cudaSuccess;
}

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  cuda_on_host::default_stream.wait();
  delete event;
  return cudaSuccess;
}

inline cudaError_t cudaEventRecord(cudaEvent_t event) {
  cuda_on_host::default_stream.add(
      [=] { return clock_gettime(CLOCK_MONOTONIC, event) == 0 ? cudaSuccess : "no clock"; });
  return cudaSuccess;
}

inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cuda_on_host::default_stream.wait(); }

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  *milliseconds = static_cast<float>(1e3 * static_cast<double>(stop->tv_sec - start->tv_sec) +
                                     1e-6 * static_cast<double>(stop->tv_nsec - start->tv_nsec));
  return cudaSuccess;
}
