#include "gpu/driver/device.h"

#include <algorithm>
#include <numeric>

#include "rewrite/run/device_failure.h"
#include "rewrite/run/iteration_report.h"

namespace roe::gpu {

Device::Device(std::unique_ptr<Driver> driver, const DeviceOptions& options,
               DeviceActivity& activity)
    : driver_(std::move(driver)), options_(options), activity_(activity) {}

void Device::launch(std::size_t threads, const Kernel& kernel) {
  if (threads != 0) {
    ++activity_.launches;
    driver_->launch(threads, kernel);
  }
}

void Device::sort(Longs keys, Words values, unsigned bits, Longs sorted_keys, Words sorted_values) {
  if (keys.size() != 0) {
    ++activity_.launches;
    driver_->sort(keys, values, bits, sorted_keys, sorted_values);
  }
}

std::vector<std::uint64_t> Device::tally(Longs counts, std::span<const std::uint64_t> ends) {
  std::vector<std::uint64_t> totals(ends.size());
  if (counts.size() == 0) {
    return totals;
  }
  if (counts.size() >= kOneHigh) {
    throw DeviceFailure("the graph is too large for the device to scan");
  }
  ++activity_.launches;
  driver_->scan(counts);
  const auto positions = upload(ends);
  const auto gathered = allocate<std::uint64_t>(ends.size());
  launch(ends.size(), GatherTotals{{counts}, positions.view(), gathered.view()});
  download(gathered.view(), totals.data());
  std::adjacent_difference(totals.begin(), totals.end(), totals.begin());
  return totals;
}

void Device::synchronise() {
  if (options_.on_call) {
    options_.on_call(DeviceCall::Synchronise);
  }
  ++activity_.synchronisations;
  driver_->wait();
  staged_ = 0;
}

void* Device::allocate_bytes(std::size_t bytes) {
  if (options_.on_call) {
    options_.on_call(DeviceCall::Allocate);
  }
  return driver_->allocate(bytes);
}

void Device::clear_bytes(void* address, std::size_t bytes) {
  if (bytes != 0) {
    ++activity_.launches;
    driver_->clear(address, bytes);
  }
}

void Device::copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) {
    driver_->copy(to, from, bytes);
  }
}

// Up to `bytes` of the staging memory that no copy is using.
std::span<std::byte> Device::stage(std::size_t bytes) {
  const std::span<std::byte> staging = driver_->staging();
  bytes = std::min(bytes, staging.size());
  if (staged_ + bytes > staging.size()) {
    synchronise();
  }
  constexpr std::size_t kAlignment = 128;
  return staging.subspan(
      std::exchange(staged_, staged_ + (bytes + kAlignment - 1) / kAlignment * kAlignment), bytes);
}

void Device::copy_in(void* to, std::span<const std::byte> from) {
  activity_.bytes_uploaded += from.size();
  for (std::size_t done = 0; done < from.size();) {
    const std::span<std::byte> piece = stage(from.size() - done);
    std::ranges::copy(from.subspan(done, piece.size()), piece.begin());
    driver_->copy(static_cast<std::byte*>(to) + done, piece.data(), piece.size());
    done += piece.size();
  }
}

void Device::copy_out(std::span<std::byte> to, const void* from) {
  activity_.bytes_downloaded += to.size();
  for (std::size_t done = 0; done < to.size();) {
    const std::span<std::byte> piece = stage(to.size() - done);
    driver_->copy(piece.data(), static_cast<const std::byte*>(from) + done, piece.size());
    synchronise();
    std::ranges::copy(piece, to.subspan(done).begin());
    done += piece.size();
  }
}

}  // namespace roe::gpu
