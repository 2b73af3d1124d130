#include "egraph/container_forwarding.h"

namespace roe {

void ContainerForwarding::update(Values& values, const UnionFind& classes, Buffer<Displaced>& log) {
  while (seen_ < log.size() || forward_.size() < values.pool().size()) {
    if (forward_.size() < values.pool().size()) {
      const Word word = kPooled | to_u32(forward_.size());
      const bool can_change = values.holds_classes(values.pool()[word].sort);
      if (can_change) {
        record_uses(values, word);
      }
      forward_.push_back(kNoValue);
      if (can_change) {
        refresh(values, classes, word, log);
      }
    } else if (uses_.empty()) {
      seen_ = log.size();
    } else {
      for (std::uint32_t use = first_use(log[seen_++].word); use != kNoUse; use = uses_[use].next) {
        refresh(values, classes, uses_[use].container, log);
      }
    }
  }
}

std::uint32_t& ContainerForwarding::first_use(Word element) {
  Buffer<std::uint32_t>& heads = element < kPooled ? class_uses_ : container_uses_;
  const std::size_t index = element & ~kPooled;
  if (index >= heads.size()) {
    heads.resize(index + 1, kNoUse);
  }
  return heads[index];
}

void ContainerForwarding::record_uses(const Values& values, Word container) {
  const SortId sort = values.pool()[container].sort;
  const Key words = values.words(container);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (values.holds_classes(values.element_sort(sort, words, i))) {
      std::uint32_t& first = first_use(words[i]);
      uses_.push_back({container, first});
      first = to_u32(uses_.size() - 1);
    }
  }
}

void ContainerForwarding::refresh(Values& values, const UnionFind& classes, Word container,
                                  Buffer<Displaced>& log) {
  if (is_displaced(container)) {
    return;
  }
  const SortId sort = values.pool()[container].sort;
  const Key words = values.words(container);
  items_.assign(words.begin(), words.end());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (values.holds_classes(values.element_sort(sort, words, i))) {
      items_[i] = words[i] < kPooled ? classes.leader(words[i]) : leader(words[i]);
    }
  }
  if (!std::ranges::equal(items_, words)) {
    const Word twin = values.make_container(sort, items_);
    log.push_back({sort, container});
    forward_[container & ~kPooled] = twin;
  }
}

}  // namespace roe
