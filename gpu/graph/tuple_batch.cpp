#include "gpu/graph/tuple_batch.h"

#include "rewrite/run/device_failure.h"

namespace roe::gpu {

void TupleBatch::add(std::size_t count, ItemRun run, std::span<const ItemColumn> columns) {
  run.first_column = to_u32(columns_.size());
  run.columns = to_u32(columns.size());
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  runs_.push_back(run);
  ends_.add(count);
}

ItemsView TupleBatch::upload(Device& device) {
  ends_on_device_ = device.upload(ends());
  runs_on_device_ = device.upload(runs_);
  columns_on_device_ = device.upload(columns_);
  return view();
}

ClaimsView TupleBatch::make_claims(Device& device) {
  if (size() > kMost) {
    throw DeviceFailure("there are too many matches for the device to compare at once");
  }
  slots_ = device.zeroed<std::uint64_t>(size() + size() / 2 + 1);
  places_ = device.allocate<Word>(size());
  return {view(), slots_.view(), places_.view(), device.options().hash_mask};
}

Marks TupleBatch::find_firsts(Device& device) {
  const ClaimsView claims = make_claims(device);
  device.launch(size(), ClaimItems{claims});
  return device.mark(ends(), MarkFirsts{claims});
}

}  // namespace roe::gpu
