#pragma once

#include <vector>

#include "egraph/table/union_find.h"
#include "egraph/values/values.h"
#include "support/buffer.h"
#include "support/work_meter.h"

namespace roe {

/// An e-class id that a union has made non-canonical, or a container that holds such an id.
using Displaced = Value;

/// Keeps containers in step with unions. Containers are immutable, so one that holds a displaced
/// value is forwarded to a canonical copy, and then counts as displaced itself. To a rule, a row
/// whose container changed is therefore a new row like any other.
class ContainerForwarding {
 public:
  bool is_displaced(Word container) const {
    const std::size_t index = container & ~kPooled;
    return index < forward_.size() && forward_[index] != kNoValue;
  }

  /// The container that this one is forwarded to, or `kNoValue`.
  Word successor(Word container) const {
    return is_displaced(container) ? forward_[container & ~kPooled] : kNoValue;
  }

  Word leader(Word container) const {
    while (is_displaced(container)) {
      container = forward_[container & ~kPooled];
    }
    return container;
  }

  /// For each entry of `log` that no earlier call has seen, forwards every container that holds it
  /// at any depth. Appends those containers to `log`.
  void update(Values& values, const UnionFind& classes, Buffer<Displaced>& log, WorkMeter& meter);

  /// Call after values have been freed. The next `update` records the remaining values' uses again.
  void forget_freed(const Pool& pool) noexcept;

  /// Call when `log` is emptied.
  void restart_log() { seen_ = 0; }

  void restore(Word container) {
    if (is_displaced(container)) {
      forward_[container & ~kPooled] = kNoValue;
    }
  }

  /// Call before the pool is truncated to its `count` oldest values.
  void truncate(const Pool& pool, std::size_t count) noexcept;

 private:
  struct Use {
    Word container;
    Word element;
    std::uint32_t next;
  };
  static constexpr std::uint32_t kNoUse = ~0U;

  std::uint32_t& first_use(Word element);
  void record_uses(const Values& values, Word container);
  void refresh(Values& values, const UnionFind& classes, Word container, Buffer<Displaced>& log);

  Buffer<Word> forward_;      // By index in the pool.
  std::size_t recorded_ = 0;  // How many of `Pool::listed` have had their uses recorded.
  Buffer<std::uint32_t> class_uses_;
  Buffer<std::uint32_t> container_uses_;
  Buffer<Use> uses_;
  std::size_t seen_ = 0;
  std::vector<Word> items_;
};

}  // namespace roe
