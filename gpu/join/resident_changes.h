#pragma once

#include <vector>

#include "gpu/graph/tuple_batch.h"
#include "gpu/join/bulk_join.h"
#include "rewrite/run/limit_checker.h"

namespace roe::gpu {

/// The changes of one resident iteration: right sides, and then congruence.
///
/// Both are one operation, the insertion of many keys into many tables. The keys that are absent
/// are sorted by signature, the first of each equal run is appended, and every item then reads its
/// row's class or unites that with its own.
class ResidentChanges {
 public:
  /// Every request must have a right side.
  ResidentChanges(DeviceGraph& graph, std::span<const JoinRequest> requests);

  /// Runs all their right sides together, a level of the terms at a time. It goes in slices that
  /// fit the budget, and asks `limits` after each, so it passes a row limit by a 64th at most.
  void apply(std::span<const FoundMatches> found, LimitChecker& limits);

  /// Restores congruence and commits. Returns true if anything changed.
  bool commit();

  /// Of a request; its unions are known after `commit`. Where several make the same one, any may be
  /// credited with it.
  EGraph::Effects effects(std::size_t request) const { return effects_[request]; }

 private:
  struct Slice {
    std::size_t request;
    const Batch* batch;
    std::size_t first;
    std::size_t count;
  };

  struct Pending {
    std::uint32_t table;
    Insertion insertion;
    std::size_t count;
    std::vector<ItemColumn> columns;
  };

  const RightSide& right_side(std::size_t request) const;
  std::size_t most_items() const;
  void apply(std::span<const Slice> slices);
  void add_right_side(const Slice& slice, std::vector<std::vector<Pending>>& levels,
                      std::vector<DeviceArray<Word>>& results);
  void insert(std::span<const Pending> pending);
  void append_absent(const TupleBatch& items, ItemsView view, std::span<const Pending> pending,
                     Totals absent, std::size_t count);
  bool rewrite_stale_rows();
  void reinsert(std::span<const Word> ops, std::span<const DeviceArray<Word>> rows);
  std::size_t count_unions();

  DeviceGraph& graph_;
  Device& device_;
  std::span<const JoinRequest> requests_;
  std::vector<EGraph::Effects> effects_;  // By account: each request, and then congruence.
  DeviceArray<Word> unions_;
};

}  // namespace roe::gpu
