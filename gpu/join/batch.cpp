#include "gpu/join/batch.h"

#include <algorithm>

namespace roe::gpu {

std::vector<ItemColumn> Batch::all_columns() const {
  std::vector<ItemColumn> all(columns.count());
  for (std::size_t index = 0; index < all.size(); ++index) {
    all[index] = column(index);
  }
  return all;
}

std::vector<ItemColumn> Batch::columns_of(std::span<const Var> vars) const {
  std::vector<ItemColumn> found(vars.size());
  std::ranges::transform(vars, found.begin(), [this](Var var) {
    return column(
        static_cast<std::size_t>(std::ranges::find(columns.vars, var) - columns.vars.begin()));
  });
  return found;
}

Batch upload_matches(Device& device, Columns columns, const MatchList& matches) {
  std::vector<Word> words(matches.words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = matches.words[i % matches.count * columns.count() + i / matches.count];
  }
  return {std::move(columns), matches.count, device.upload(words)};
}

Batch select_marked(Device& device, const Batch& batch, const Marks& marks) {
  Batch selected{batch.columns, marks.total,
                 device.allocate<Word>(marks.total * batch.columns.count())};
  TupleBatch items;
  items.add(batch.count, {}, batch.all_columns());
  const auto target = device.upload(std::vector{CopyTarget{selected.words.view(), 1, marks.total}});
  device.launch(marks.total, CopyItems{items.upload(device), marks.view(), target.view()});
  return selected;
}

Marks mark_distinct(Device& device, const Batch& batch, std::span<const ItemColumn> key) {
  TupleBatch items;
  items.add(batch.count, {.key_size = to_u32(key.size())}, key);
  items.upload(device);
  return items.find_firsts(device);
}

}  // namespace roe::gpu
