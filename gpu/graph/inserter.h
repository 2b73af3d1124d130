#pragma once

#include <span>
#include <vector>

#include "gpu/graph/device_graph.h"

namespace roe::gpu {

/// Changes a resident graph for one iteration. Right sides and congruence closure both come down to
/// its one operation, the insertion of many keys into many tables.
///
/// Equal keys that are absent meet in a hash table, the first of them is appended, and every item
/// reads its row's class or unites that with its own.
class Inserter {
 public:
  /// Items of one shape, for one table.
  struct Run {
    std::uint32_t table;
    Insertion insertion;
    std::size_t count;
    std::vector<ItemColumn> columns;
  };

  /// Rows and unions are counted for each of `accounts`, and for one more that is congruence's.
  Inserter(DeviceGraph& graph, std::size_t accounts);

  /// What the memory budget allows in one `insert`.
  std::size_t most_items() const;

  /// Runs of `AddTo` must come before those of `Add`. Synchronises once.
  void insert(std::span<const Run> runs);

  /// Restores congruence and commits. Returns true if anything changed.
  bool commit();

  /// Unions are known after `commit`. Where several accounts make the same one, any may be
  /// credited.
  EGraph::Effects effects(std::size_t account) const { return effects_[account]; }

 private:
  UnionLog union_log() const {
    return {graph_.classes(), unions_.view(), losers_.view(), repaired_};
  }
  void append(const InsertionView& view, std::span<const Run> runs, const Marks& firsts);
  Word count_unions();
  std::vector<DeviceArray<Word>> retire_stale_rows(std::size_t merged);
  void reinsert(std::span<const DeviceArray<Word>> rows);

  DeviceGraph& graph_;
  Device& device_;
  std::vector<EGraph::Effects> effects_;  // By account.
  DeviceArray<Word> unions_;
  DeviceArray<Word> losers_;
  Word repaired_ = 0;
};

}  // namespace roe::gpu
