#include "gpu/graph/device_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "rewrite/run/device_failure.h"

namespace roe::gpu {

DeviceTable::DeviceTable(Device& device, const EGraph& graph, TableId id)
    : device_(&device), op_(index_of(id)) {
  for (const SortId sort : graph.schema(id).columns) {
    is_class_.push_back(graph.values().sort(sort).is_class() ? 1 : 0);
  }
}

TableView DeviceTable::view() const {
  return {words_.view(), slots_.view(), is_class_on_device_.view(),
          op_,           width() - 1,   low_half(device_->options().hash_mask)};
}

AgedRows DeviceTable::rows_since(Epoch since) const {
  const auto newer = std::ranges::upper_bound(ages_, since, {}, &Table::Age::epoch);
  return {{0, sealed_}, newer == ages_.end() ? sealed_ : newer->first};
}

RowId DeviceTable::extend(std::size_t count) {
  if (size_ + count > Table::kMaxRows) {
    throw DeviceFailure(fmt::format("a table can hold at most {} rows", Table::kMaxRows));
  }
  if (device_->reserve(words_, std::size_t{size_} * width(), (size_ + count) * width())) {
    if (is_class_on_device_.size() == 0) {
      is_class_on_device_ = device_->upload(is_class_);
    }
    make_slots();
    device_->launch(size_, LinkRows{view(), 0});
  }
  return std::exchange(size_, size_ + to_u32(count));
}

// At most half full, and never more than a 32-bit hash can reach.
void DeviceTable::make_slots() {
  slots_ = {};
  slots_ = device_->zeroed<Word>(2 * std::min(words_.size() / width(), Table::kMaxRows));
}

void DeviceTable::seal(Epoch epoch, RowId end) {
  if (end > sealed_) {
    ages_.push_back({epoch, std::exchange(sealed_, end)});
    indexes_.clear();
  }
}

IndexView DeviceTable::index(const std::vector<std::uint32_t>& columns) {
  auto found = indexes_.find(columns);
  if (found == indexes_.end()) {
    found = indexes_.emplace(columns, sort_by(columns)).first;
  }
  return {found->second.entries.view(), found->second.buckets.view()};
}

DeviceTable::Index DeviceTable::sort_by(const std::vector<std::uint32_t>& columns) {
  // The unsorted hashes' memory becomes the entries.
  Index index{device_->allocate<std::uint64_t>(sealed_), device_->allocate<Word>(sealed_ / 2 + 2)};
  const auto rows = device_->allocate<Word>(sealed_);
  const auto sorted_hashes = device_->allocate<std::uint64_t>(sealed_);
  const auto sorted_rows = device_->allocate<Word>(sealed_);
  const auto hashed = device_->upload(columns);
  device_->launch(sealed_, HashColumns{view(), hashed.view(), index.entries.view(), rows.view()});
  device_->sort(index.entries.view(), rows.view(), dead_ == 0 ? 32 : 33, sorted_hashes.view(),
                sorted_rows.view());
  device_->launch(
      std::max(index.entries.size(), index.buckets.size()),
      FillIndex{
          sorted_hashes.view(), sorted_rows.view(), {index.entries.view(), index.buckets.view()}});
  return index;
}

void DeviceTable::compact() {
  if (dead_ == 0) {
    return;
  }
  indexes_.clear();

  // Count the live rows of each age.
  const auto marks = device_->allocate<std::uint64_t>(size_);
  device_->launch(size_, MarkLiveRows{view(), marks.view()});
  std::vector<std::uint64_t> ends(ages_.size(), size_);
  std::transform(ages_.begin() + 1, ages_.end(), ends.begin(),
                 [](Table::Age age) { return age.first; });
  const std::vector<std::uint64_t> counts = device_->tally(marks.view(), ends);
  const std::vector<Table::Age> ages = std::exchange(ages_, {});
  sealed_ = 0;
  for (std::size_t age = 0; age < ages.size(); ++age) {
    seal(ages[age].epoch, sealed_ + low_half(counts[age]));
  }

  // Move them, leaving as much room as the table had rows.
  const TableView from = view();
  const DeviceArray<Word> old_words =
      std::exchange(words_, device_->allocate<Word>(std::size_t{size_} * width()));
  make_slots();
  device_->launch(size_, MoveLiveRows{from, {marks.view()}, view()});
  size_ = sealed_;
  dead_ = 0;
}

Table DeviceTable::download(Workers& workers) {
  compact();
  Buffer<Word> rows;
  rows.resize(std::size_t{size_} * width());
  device_->download(words_.view(0, rows.size()), rows.data());
  return {width() - 1, std::move(rows), ages_, workers};
}

}  // namespace roe::gpu
