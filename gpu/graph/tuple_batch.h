#pragma once

#include <vector>

#include "gpu/driver/device.h"

namespace roe::gpu {

/// Runs of items, gathered on the host and then uploaded. The columns' memory is not owned.
class TupleBatch {
 public:
  /// So that an item's number fits a word, and a pair of counts one 64-bit mark.
  static constexpr std::size_t kMost = std::size_t{1} << 31;

  /// `run` needs no `first_column` or `columns`.
  void add(std::size_t count, ItemRun run, std::span<const ItemColumn> columns);

  std::size_t size() const { return ends_.total(); }
  std::span<const std::uint64_t> ends() const { return ends_.list(); }

  /// Call once, after the last `add`.
  ItemsView upload(Device& device);

  /// The weights of the first of each set of equal items, as running totals and for each run.
  struct Firsts {
    DeviceArray<std::uint64_t> totals;
    std::vector<std::uint64_t> by_run;
  };

  /// Among the `count` items that are marked, or with no marks among all. It sorts them by
  /// signature and compares neighbours in full. Where two signatures collide it sorts by the keys
  /// themselves, so no bucket is ever compared pair by pair. Synchronises once, or then twice.
  Firsts find_firsts(Device& device, Totals marked, std::size_t count) const;

 private:
  ItemsView view() const {
    return {{ends_on_device_.view()}, runs_on_device_.view(), columns_on_device_.view()};
  }

  Ends ends_;
  std::vector<ItemRun> runs_;
  std::vector<ItemColumn> columns_;
  DeviceArray<std::uint64_t> ends_on_device_;
  DeviceArray<ItemRun> runs_on_device_;
  DeviceArray<ItemColumn> columns_on_device_;
};

}  // namespace roe::gpu
