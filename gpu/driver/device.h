#pragma once

#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "gpu/driver/device_options.h"
#include "gpu/kernels/congruence_kernels.h"
#include "gpu/kernels/join_kernels.h"

namespace roe {
struct DeviceActivity;
}

namespace roe::gpu {

using Kernel =
    std::variant<UnpackRows, LinkRows, FlagRows, MarkLiveRows, MoveLiveRows, HashColumns, FillIndex,
                 GatherTotals, LinkNumbers, CountCandidates, CheckCandidates, WriteMatches,
                 ListItems, SortKeys, MarkFirsts, CopyItems, MakeClasses, FlattenClasses,
                 MarkAbsent, AppendRows, ResolveItems, MarkStaleRows, RetireStaleRows>;

/// The few primitives that differ between a GPU (cuda_driver.cu) and emulation
/// (emulated_driver.cpp). They are ordered on one stream, and only `wait` waits. Each may throw
/// `DeviceFailure`.
class Driver {
 public:
  virtual ~Driver() = default;

  /// From a stream-ordered pool that keeps what is released.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* address, std::size_t bytes) noexcept = 0;
  virtual std::uint64_t pool_bytes() = 0;

  /// Pinned host memory: the only kind that `copy` takes beside the device's own.
  virtual std::span<std::byte> staging() = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void clear(void* address, std::size_t bytes) = 0;
  virtual void wait() = 0;

  /// Calls the kernel for each number below `threads`, in any order or all at once.
  virtual void launch(std::size_t threads, const Kernel& kernel) = 0;

  /// Replaces each count by the sum up to and including it. There are fewer than 2^32.
  virtual void scan(Longs counts) = 0;

  /// A stable sort of pairs into other arrays. Keys are below 2 to the power `bits`.
  virtual void sort(Longs keys, Words values, unsigned bits, Longs sorted_keys,
                    Words sorted_values) = 0;
};

std::unique_ptr<Driver> make_emulated_driver(const DeviceOptions& options);

/// Throws `DeviceFailure` with the reason where there is no usable GPU.
std::unique_ptr<Driver> make_cuda_driver();
bool is_built_with_cuda();

/// Owns device memory, and must not outlive its driver.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(Driver& driver, DeviceSpan<T> memory) : driver_(&driver), memory_(memory) {}
  DeviceArray(DeviceArray&& other) noexcept { *this = std::move(other); }
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~DeviceArray() {
    if (driver_ != nullptr) {
      driver_->release(memory_.address(), memory_.size() * sizeof(T));
    }
  }

  DeviceSpan<T> view() const { return memory_; }
  DeviceSpan<T> view(std::size_t offset, std::size_t size) const {
    return memory_.subspan(offset, size);
  }
  std::size_t size() const { return memory_.size(); }

 private:
  Driver* driver_ = nullptr;
  DeviceSpan<T> memory_;
};

/// Typed memory and staged copies over a driver, with a count of all that it does. Calls return at
/// once unless they say that they synchronise.
class Device {
 public:
  Device(std::unique_ptr<Driver> driver, const DeviceOptions& options, DeviceActivity& activity);

  const DeviceOptions& options() const { return options_; }
  DeviceActivity& activity() { return activity_; }
  std::uint64_t pool_bytes() { return driver_->pool_bytes(); }

  /// The contents are undefined, and under emulation poisoned.
  template <class T>
  DeviceArray<T> allocate(std::size_t size) {
    if (size == 0) {
      return {};
    }
    return {*driver_, {static_cast<T*>(allocate_bytes(size * sizeof(T))), size}};
  }

  template <class T>
  DeviceArray<T> zeroed(std::size_t size) {
    DeviceArray<T> array = allocate<T>(size);
    clear_bytes(array.view().address(), size * sizeof(T));
    return array;
  }

  /// Makes room for `size` items, keeping the first `used`. Returns true if the array moved.
  template <class T>
  bool reserve(DeviceArray<T>& array, std::size_t used, std::size_t size) {
    if (size <= array.size()) {
      return false;
    }
    DeviceArray<T> larger = allocate<T>(std::max(size, 2 * used));
    copy(array.view(0, used), larger.view());
    array = std::move(larger);
    return true;
  }

  template <class T>
  void copy(DeviceSpan<T> from, DeviceSpan<T> to) {
    copy_bytes(to.address(), from.address(), from.size() * sizeof(T));
  }

  /// `from` may be reused at once. Synchronises only when the staging memory is full.
  template <class T>
  void upload(std::span<const T> from, DeviceSpan<T> to) {
    copy_in(to.address(), std::as_bytes(from));
  }
  template <class Items>
  auto upload(const Items& from) {
    using T = std::remove_cvref_t<decltype(*from.data())>;
    DeviceArray<T> array = allocate<T>(from.size());
    upload<T>({from.data(), from.size()}, array.view());
    return array;
  }

  /// Synchronises.
  template <class T>
  void download(DeviceSpan<T> from, T* to) {
    copy_out(std::as_writable_bytes(std::span(to, from.size())), from.address());
  }

  void launch(std::size_t threads, const Kernel& kernel);
  void sort(Longs keys, Words values, unsigned bits, Longs sorted_keys, Words sorted_values);

  /// Turns counts into running totals, and returns how much each of the stretches that end at
  /// `ends` holds. Synchronises once.
  std::vector<std::uint64_t> tally(Longs counts, std::span<const std::uint64_t> ends);

  void synchronise();

 private:
  void* allocate_bytes(std::size_t bytes);
  void clear_bytes(void* address, std::size_t bytes);
  void copy_bytes(void* to, const void* from, std::size_t bytes);
  void copy_in(void* to, std::span<const std::byte> from);
  void copy_out(std::span<std::byte> to, const void* from);
  std::span<std::byte> stage(std::size_t bytes);

  std::unique_ptr<Driver> driver_;
  const DeviceOptions& options_;
  DeviceActivity& activity_;
  std::size_t staged_ = 0;  // Bytes that copies may still be using.
};

/// The running totals of some sizes, as `Totals` reads them once they are uploaded.
class Ends {
 public:
  void add(std::uint64_t size) { ends_.push_back(total() + size); }
  std::uint64_t total() const { return ends_.empty() ? 0 : ends_.back(); }
  std::span<const std::uint64_t> list() const { return ends_; }

 private:
  std::vector<std::uint64_t> ends_;
};

}  // namespace roe::gpu
