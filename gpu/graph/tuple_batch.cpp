#include "gpu/graph/tuple_batch.h"

#include <algorithm>
#include <bit>

namespace roe::gpu {
namespace {

// Enough for a collision to be rare, in whole passes of a radix sort.
unsigned signature_bits(std::size_t count) {
  return std::min(64U, (2 * static_cast<unsigned>(std::bit_width(count)) + 15) / 8 * 8);
}

}  // namespace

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

TupleBatch::Firsts TupleBatch::find_firsts(Device& device, Totals marked, std::size_t count) const {
  auto numbers = device.allocate<Word>(count);
  auto spare_numbers = device.allocate<Word>(count);
  const auto keys = device.allocate<std::uint64_t>(count);
  const auto sorted_keys = device.allocate<std::uint64_t>(count);
  const auto sort_by = [&](std::uint32_t by, unsigned bits) {
    const std::uint64_t mask = device.options().hash_mask & (~std::uint64_t{0} >> (64 - bits));
    device.launch(count, SortKeys{view(), numbers.view(), by, mask, keys.view()});
    device.sort(keys.view(), numbers.view(), bits, sorted_keys.view(), spare_numbers.view());
    std::swap(numbers, spare_numbers);
  };
  std::vector<std::uint64_t> stretches(ends().begin(), ends().end());
  stretches.push_back(size() + 1);
  const auto mark = [&](Longs signatures) {
    Firsts firsts{device.zeroed<std::uint64_t>(size() + 1), {}};
    device.launch(count, MarkFirsts{view(), numbers.view(), signatures, firsts.totals.view()});
    firsts.by_run = device.tally(firsts.totals.view(), stretches);
    return firsts;
  };

  device.launch(size(), ListItems{marked, numbers.view()});
  sort_by(SortKeys::kBySignature, signature_bits(count));
  Firsts firsts = mark(sorted_keys.view());
  if (firsts.by_run.back() != 0) {
    for (std::uint32_t column = std::ranges::max(runs_, {}, &ItemRun::key_size).key_size;
         column != 0; --column) {
      sort_by(column - 1, 32);
    }
    sort_by(SortKeys::kByGroup, 32);
    firsts = mark({});
  }
  firsts.by_run.pop_back();
  return firsts;
}

}  // namespace roe::gpu
