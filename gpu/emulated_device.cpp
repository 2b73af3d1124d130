#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>

#include <cstring>
#include <numeric>
#include <random>

#include "gpu/device_matcher.h"

namespace roe {
namespace emulated_backend {

struct Device::State {
  bool shuffles;
  std::mt19937 shuffler;
};

Device::Device(const DeviceOptions& options)
    : state_(std::make_unique<State>(State{options.shuffle_seed.has_value(),
                                           std::mt19937(options.shuffle_seed.value_or(0))})) {}

Device::~Device() = default;

const char* Device::name() { return "emulated"; }

template <class Kernel>
void Device::for_each(std::size_t count, const Kernel& kernel) {
  ++launches_;
  if (!state_->shuffles) {
    thrust::for_each_n(thrust::host, thrust::counting_iterator<std::size_t>(0), count, kernel);
    return;
  }
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, state_->shuffler);
  thrust::for_each_n(thrust::host, order.data(), count, kernel);
}

void Device::exclusive_scan(DeviceSpan<std::uint64_t> counts) {
  ++launches_;
  thrust::exclusive_scan(thrust::host, counts.address_, counts.address_ + counts.size(),
                         counts.address_);
}

void Device::sort_pairs(Words keys, Words values, Words sorted_keys, Words sorted_values) {
  ++launches_;
  // Not Thrust's sort: in version 1.17 its temporary storage has undefined behaviour on the host.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order(keys.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) {
    order[i] = {keys[i], i};
  }
  std::ranges::sort(order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    sorted_keys[i] = order[i].first;
    sorted_values[i] = values[order[i].second];
  }
}

std::size_t Device::select(DeviceSpan<std::uint8_t> flags, Words positions) {
  ++launches_;
  const thrust::counting_iterator<std::uint32_t> first(0);
  const thrust::counting_iterator<std::uint32_t> last(to_u32(flags.size()));
  const std::uint32_t* end =
      thrust::copy_if(thrust::host, first, last, flags.address_, positions.address_,
                      [](std::uint8_t flag) { return flag != 0; });
  return static_cast<std::size_t>(end - positions.address_);
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): CUDA's forms use the stream.

void Device::synchronise() {}

void* Device::allocate_bytes(std::size_t bytes) {
  return std::memset(::operator new(bytes), 0xA5, bytes);
}

void Device::release_bytes(void* address) noexcept { ::operator delete(address); }

void Device::copy_in(void* to, const void* from, std::size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
}

void Device::copy_out(void* to, const void* from, std::size_t bytes) { copy_in(to, from, bytes); }

// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace emulated_backend

std::unique_ptr<Matcher> make_emulated_matcher(const DeviceOptions& options) {
  return std::make_unique<emulated_backend::DeviceMatcher>(options);
}

}  // namespace roe
