#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "gpu/driver/device.h"
#include "support/buffer.h"
#include "support/workers.h"

namespace roe::gpu {
namespace {

// Small, so that tests reach copies in several pieces.
constexpr std::size_t kStagingBytes = std::size_t{256} << 10;

class EmulatedDriver final : public Driver {
 public:
  explicit EmulatedDriver(const DeviceOptions& options)
      : workers_(options.threads),
        shuffles_(options.shuffle_seed.has_value()),
        shuffler_(options.shuffle_seed.value_or(0)) {
    staging_.resize(kStagingBytes);
  }

  // Each block is a heap block of its own, which the sanitizers can watch.
  void* allocate(std::size_t bytes) override {
    void* address = std::memset(::operator new(bytes), 0xA5, bytes);
    bytes_in_use_ += bytes;
    pool_bytes_ = std::max(pool_bytes_, bytes_in_use_);
    return address;
  }

  void release(void* address, std::size_t bytes) noexcept override {
    bytes_in_use_ -= bytes;
    ::operator delete(address);
  }

  std::uint64_t pool_bytes() override { return pool_bytes_; }
  std::span<std::byte> staging() override { return staging_; }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void clear(void* address, std::size_t bytes) override { std::memset(address, 0, bytes); }
  void wait() override {}

  void launch(std::size_t threads, const Kernel& kernel) override {
    if (shuffles_) {
      order_.resize(threads);
      std::iota(order_.begin(), order_.end(), 0);
      std::ranges::shuffle(order_, shuffler_);
    }
    const std::size_t piece = (threads + workers_.threads() - 1) / workers_.threads();
    workers_.for_pieces(threads, piece, [&](std::size_t begin, std::size_t end) {
      in_emulated_kernel = true;
      std::visit([&](const auto& functor) { run(functor, begin, end); }, kernel);
      in_emulated_kernel = false;
    });
  }

  void scan(Longs counts) override {
    thrust::inclusive_scan(thrust::host, counts.address(), counts.address() + counts.size(),
                           counts.address());
  }

  // Not Thrust's sort: in version 1.17 its temporary storage has undefined behaviour on the host.
  void sort(Longs keys, Words values, unsigned bits, Longs sorted_keys,
            Words sorted_values) override {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
    std::vector<std::pair<std::uint64_t, std::uint32_t>> order(keys.size());
    for (std::uint32_t i = 0; i < order.size(); ++i) {
      order[i] = {keys.address()[i] & mask, i};
    }
    std::ranges::sort(order);
    for (std::size_t i = 0; i < order.size(); ++i) {
      sorted_keys.address()[i] = keys.address()[order[i].second];
      sorted_values.address()[i] = values.address()[order[i].second];
    }
  }

 private:
  template <class Functor>
  void run(const Functor& functor, std::size_t begin, std::size_t end) const {
    thrust::for_each_n(thrust::host, thrust::counting_iterator<std::size_t>(begin), end - begin,
                       [&](std::size_t i) { functor(shuffles_ ? order_[i] : i); });
  }

  Workers workers_;
  bool shuffles_;
  std::mt19937 shuffler_;
  std::vector<std::size_t> order_;
  Buffer<std::byte> staging_;
  std::uint64_t bytes_in_use_ = 0;
  std::uint64_t pool_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Driver> make_emulated_driver(const DeviceOptions& options) {
  return std::make_unique<EmulatedDriver>(options);
}

}  // namespace roe::gpu
