#include "egraph/container_forwarding.h"

namespace roe {

void ContainerForwarding::update(Values& values, const UnionFind& classes, Buffer<Displaced>& log,
                                 WorkMeter& meter) {
  const Pool& pool = values.pool();
  while (seen_ < log.size() || recorded_ < pool.size()) {
    if (recorded_ < pool.size()) {
      const Word word = pool.listed()[recorded_];
      if (values.holds_classes(pool[word].sort)) {
        meter.charge(pool.weight(word));
        forward_.resize(std::max<std::size_t>(forward_.size(), pool.index_bound()), kNoValue);
        record_uses(values, word);
        refresh(values, classes, word, log);
      }
      ++recorded_;
    } else if (uses_.empty()) {
      seen_ = log.size();
    } else {
      for (std::uint32_t use = first_use(log[seen_++].word); use != kNoUse; use = uses_[use].next) {
        const Word container = uses_[use].container;
        meter.charge(is_displaced(container) ? 1 : pool.weight(container));
        refresh(values, classes, container, log);
      }
    }
  }
}

void ContainerForwarding::forget_freed(const Pool& pool) noexcept {
  forward_.resize(std::min<std::size_t>(forward_.size(), pool.index_bound()));
  for (Word index = 0; index < forward_.size(); ++index) {
    forward_[index] = pool[index].words != nullptr ? forward_[index] : kNoValue;
  }
  class_uses_ = {};
  container_uses_ = {};
  uses_ = {};
  recorded_ = 0;
}

// Uses were recorded in the order of their containers.
void ContainerForwarding::truncate(const Pool& pool, std::size_t count) noexcept {
  for (; recorded_ > count; --recorded_) {
    const Word container = pool.listed()[recorded_ - 1];
    for (; !uses_.empty() && uses_.end()[-1].container == container;
         uses_.resize(uses_.size() - 1)) {
      first_use(uses_.end()[-1].element) = uses_.end()[-1].next;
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
      uses_.push_back({container, words[i], first});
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
