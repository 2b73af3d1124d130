#pragma once

#include <map>
#include <vector>

#include "egraph/snapshot.h"
#include "egraph/stopwatch.h"
#include "gpu/join_kernels.h"

namespace roe::ROE_BACKEND {

/// A graph's snapshot on the device, with the sorted indexes that searches have asked for.
class DeviceImage {
 public:
  DeviceImage(Device& device, std::uint32_t hash_mask) : device_(device), hash_mask_(hash_mask) {}

  /// Packs and uploads the graph, unless that version is there already. Synchronises if it does.
  void update(const EGraph& graph, DeviceActivity& activity) {
    if (version_ == graph.version()) {
      return;
    }
    version_ = 0;
    indexes_.clear();
    words_ = {};
    {
      const Stopwatch stopwatch(activity.pack_seconds);
      snapshot_.pack(graph);
    }
    const Stopwatch stopwatch(activity.upload_seconds);
    words_ = device_.upload(snapshot_.words());
    device_.synchronise();
    const CudaEGraphDeviceByteLayout& layout = snapshot_.layout();
    view_ = {column(layout.row_eclass_ids()),    column(layout.row_children_offsets()),
             column(layout.row_children_lens()), column(layout.row_signatures()),
             column(layout.children()),          column(layout.group_eclass_ids()),
             column(layout.group_offsets()),     column(layout.group_rows()),
             column(layout.row_flags())};
    version_ = graph.version();
  }

  const Snapshot& snapshot() const { return snapshot_; }
  const ImageView& view() const { return view_; }

  /// The way to a step's rows.
  Access access(const EGraph& graph, const Step& step) {
    const Schema& schema = graph.schema(step.table);
    if (step.key_columns.empty()) {
      return {Access::Kind::Scan, {}, {}};
    }
    if (step.key_columns.front() == schema.arity() &&
        graph.values().sort(schema.result()).is_class()) {
      return {Access::Kind::ByClass, view_.group_ids, view_.group_rows};
    }
    const Index& found =
        index(step.table,
              step.kind == Step::Kind::Lookup ? std::vector<std::uint32_t>() : step.key_columns);
    return {Access::Kind::ByHash, found.hashes.view(), found.rows.view()};
  }

 private:
  struct Index {
    DeviceArray<std::uint32_t> hashes;
    DeviceArray<std::uint32_t> rows;
  };

  Words column(CudaEGraphDeviceByteSpan span) const {
    return words_.view().subspan(span.byte_offset / sizeof(Word), span.byte_length / sizeof(Word));
  }

  const Index& index(TableId table, const std::vector<std::uint32_t>& columns) {
    if (const auto found = indexes_.find({table, columns}); found != indexes_.end()) {
      return found->second;
    }
    const RowRange rows = snapshot_.rows_of(table);
    const auto fresh = [&] {
      return Index{device_.allocate<std::uint32_t>(rows.size()),
                   device_.allocate<std::uint32_t>(rows.size())};
    };
    const Index unsorted = fresh();
    Index sorted = fresh();
    const DeviceArray<std::uint32_t> hashed = device_.upload<std::uint32_t>(columns);
    device_.for_each(rows.size(),
                     HashRows{view_, index_of(table), rows.begin, hashed.view(), hash_mask_,
                              unsorted.hashes.view(), unsorted.rows.view()});
    device_.sort_pairs(unsorted.hashes.view(), unsorted.rows.view(), sorted.hashes.view(),
                       sorted.rows.view());
    return indexes_[{table, columns}] = std::move(sorted);
  }

  Device& device_;
  std::uint32_t hash_mask_;
  std::uint64_t version_ = 0;
  Snapshot snapshot_;
  DeviceArray<std::uint32_t> words_;
  ImageView view_;
  std::map<std::pair<TableId, std::vector<std::uint32_t>>, Index> indexes_;
};

}  // namespace roe::ROE_BACKEND
