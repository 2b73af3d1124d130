#pragma once

// The few primitives that device logic is written over. nvcc implements them with CUB and Thrust
// (cuda_device.cu), and the host compiler with Thrust's sequential system (emulated_device.cpp).
// Everything that depends on them is compiled twice, each time in its own namespace.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <utility>

#include "egraph/row_signature.h"
#include "gpu/device_matchers.h"

#if defined(__CUDACC__)
#define ROE_BACKEND cuda_backend
#define ROE_DEVICE __device__
#else
#define ROE_BACKEND emulated_backend
#define ROE_DEVICE
#endif

namespace roe::ROE_BACKEND {

/// A view of device memory for kernels. nvcc refuses to index one in host code, and emulation
/// checks every index.
template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;
  DeviceSpan(T* address, std::size_t size) : address_(address), size_(size) {}

  ROE_DEVICE T& operator[](std::size_t index) const {
#if !defined(__CUDACC__)
    if (index >= size_) {
      std::abort();  // A fault in roe's device code; no input can cause it.
    }
#endif
    return address_[index];
  }

  ROE_HOST_DEVICE std::size_t size() const { return size_; }
  DeviceSpan subspan(std::size_t offset, std::size_t size) const {
    return {address_ + offset, size};
  }

 private:
  friend class Device;

  T* address_ = nullptr;
  std::size_t size_ = 0;
};

template <class T>
class DeviceArray;

/// One stream of work. Calls are ordered on it, and return at once unless they say otherwise.
class Device {
 public:
  explicit Device(const DeviceOptions& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  static const char* name();

  /// The contents are undefined, and under emulation poisoned.
  template <class T>
  DeviceArray<T> allocate(std::size_t size) {
    return {*this, {static_cast<T*>(allocate_bytes(size * sizeof(T))), size}};
  }

  /// `from` may be reused as soon as this returns.
  template <class T>
  DeviceArray<T> upload(std::span<const T> from) {
    DeviceArray<T> array = allocate<T>(from.size());
    copy_in(array.view().address_, from.data(), from.size_bytes());
    return array;
  }

  /// Synchronises.
  template <class T>
  void download(DeviceSpan<T> from, T* to) {
    copy_out(to, from.address_, from.size() * sizeof(T));
  }

  /// Calls `kernel(i)` for each `i` below `count`, in any order or all at once.
  template <class Kernel>
  void for_each(std::size_t count, const Kernel& kernel);

  /// Replaces each count by the sum of those before it.
  void exclusive_scan(DeviceSpan<std::uint64_t> counts);

  /// A stable sort of pairs by key, into other arrays.
  void sort_pairs(DeviceSpan<std::uint32_t> keys, DeviceSpan<std::uint32_t> values,
                  DeviceSpan<std::uint32_t> sorted_keys, DeviceSpan<std::uint32_t> sorted_values);

  /// Writes the positions of the flags that are set, and returns how many. Synchronises.
  std::size_t select(DeviceSpan<std::uint8_t> flags, DeviceSpan<std::uint32_t> positions);

  void synchronise();

  template <class T>
  void release(DeviceSpan<T> memory) noexcept {
    release_bytes(memory.address_);
  }

  std::uint64_t take_launch_count() { return std::exchange(launches_, 0); }

 private:
  struct State;

  void* allocate_bytes(std::size_t bytes);
  void release_bytes(void* address) noexcept;
  void copy_in(void* to, const void* from, std::size_t bytes);
  void copy_out(void* to, const void* from, std::size_t bytes);

  std::unique_ptr<State> state_;
  std::uint64_t launches_ = 0;
};

/// Owns device memory, and must not outlive its device.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(Device& device, DeviceSpan<T> memory) : device_(&device), memory_(memory) {}
  DeviceArray(DeviceArray&& other) noexcept { *this = std::move(other); }
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~DeviceArray() {
    if (device_ != nullptr) {
      device_->release(memory_);
    }
  }

  DeviceSpan<T> view() const { return memory_; }

 private:
  Device* device_ = nullptr;
  DeviceSpan<T> memory_;
};

}  // namespace roe::ROE_BACKEND
