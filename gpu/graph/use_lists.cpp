#include "gpu/graph/use_lists.h"

#include <algorithm>

namespace roe::gpu {

void UseLists::clear() {
  sweeps_ = 0;
  heads_ = {};
  uses_ = {};
  use_count_ = 0;
  linked_.clear();
}

std::optional<std::vector<Word>> UseLists::find(std::span<const DeviceTable> tables,
                                                RowSequence rows,
                                                std::span<const std::uint64_t> ends,
                                                ClassesView classes, Words losers) {
  if (sweeps_ < device_.options().sweeps_before_use_lists) {
    ++sweeps_;
    return std::nullopt;
  }
  if (!link_new_rows(tables, ends, classes.parents.size())) {
    return std::nullopt;
  }
  const auto positions = device_.allocate<Word>(kMostRows);
  const auto counts = device_.zeroed<Word>(2);
  device_.launch(losers.size(),
                 ListStaleUsers{rows, classes, view(), losers, positions.view(), counts.view()});
  const std::vector<Word> found = device_.download(counts.view());
  if (found[0] > kMostRows || found[1] != 0) {
    return std::nullopt;
  }
  std::vector<Word> stale = device_.download(positions.view(0, found[0]));
  std::ranges::sort(stale);
  return stale;
}

// Returns false if the uses are too many to number.
bool UseLists::link_new_rows(std::span<const DeviceTable> tables,
                             std::span<const std::uint64_t> ends, std::size_t classes) {
  linked_.resize(tables.size());
  const auto unlinked = [&](std::size_t op) -> std::size_t {
    return ends[op] == (op == 0 ? 0 : ends[op - 1]) ? 0 : tables[op].size() - linked_[op];
  };
  std::size_t uses = use_count_;
  for (std::size_t op = 0; op < tables.size(); ++op) {
    uses += unlinked(op) * tables[op].width();
  }
  if (uses >= kNoValue) {
    return false;
  }
  device_.reserve(uses_, use_count_, uses);
  if (const std::size_t known = heads_.size(); device_.reserve(heads_, known, classes)) {
    device_.fill(heads_.view(known, heads_.size() - known), 0);
  }
  for (std::size_t op = 0; op < tables.size(); ++op) {
    const std::size_t rows = unlinked(op);
    device_.launch(rows, LinkUses{tables[op].view(), linked_[op], view(), to_u32(use_count_)});
    use_count_ += rows * tables[op].width();
    linked_[op] += to_u32(rows);
  }
  return true;
}

}  // namespace roe::gpu
