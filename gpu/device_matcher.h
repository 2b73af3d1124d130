#pragma once

#include "gpu/bulk_join.h"

namespace roe::ROE_BACKEND {

/// Matches over a snapshot image on this back end's device.
class DeviceMatcher final : public Matcher {
 public:
  explicit DeviceMatcher(const DeviceOptions& options)
      : options_(options), device_(options), image_(device_, options.hash_mask) {}

  std::string_view name() const override { return Device::name(); }

  void search(EGraph& graph, const Search& search, MatchSink& sink) override {
    image_.update(graph, activity_);
    std::vector<AgedRows> atoms;
    for (const Query::Atom& atom : search.plan.query().atoms) {
      atoms.push_back({image_.snapshot().rows_of(atom.table),
                       image_.snapshot().first_after(atom.table, search.since)});
    }
    search.plan.refresh(graph);
    std::vector<RowRange> ranges;
    for_each_variant(atoms, search.since, ranges, [&](std::uint32_t newest) {
      return BulkJoin(device_, image_, options_, graph, search, ranges, sink, activity_)
          .run(newest);
    });
  }

  DeviceActivity take_activity() override {
    activity_.launches = device_.take_launch_count();
    return std::exchange(activity_, {});
  }

 private:
  DeviceOptions options_;
  Device device_;
  DeviceImage image_;
  DeviceActivity activity_;
};

}  // namespace roe::ROE_BACKEND
