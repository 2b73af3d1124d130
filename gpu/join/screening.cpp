#include "gpu/join/screening.h"

#include <algorithm>
#include <array>

#include "gpu/join/bulk_join.h"

namespace roe::gpu {
namespace {

// The search for witnesses then costs at most a quarter of the join that it may spare.
constexpr std::size_t kLeastRepeats = 4;

bool can_fail(Plan& plan, PlanNode& node) {
  Edge& edge = node.edges.front();
  return !edge.step->checks.empty() || !plan.follow(edge).edges.empty();
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): a join under a projection starts no other.
std::optional<Marks> mark_completable(DeviceGraph& graph, JoinVariant variant, PlanNode& node,
                                      const Batch& partials, const Poll& poll) {
  Device& device = graph.device();
  std::vector<Var> read;
  variant.projection = &read;
  read = carried_vars(variant, node);
  const auto is_read = [&](Columns::ComputedNumber number) {
    return std::ranges::count(read, partials.columns.vars[number.column]) != 0;
  };
  // A computed number may have no word to compare.
  if (!can_fail(*variant.request->plan, node) ||
      std::ranges::any_of(partials.columns.computed, is_read)) {
    return std::nullopt;
  }
  const std::vector<ItemColumn> key = partials.columns_of(read);
  const Marks distinct = mark_distinct(device, partials, key);
  if (distinct.total * kLeastRepeats > partials.count) {
    return std::nullopt;
  }

  BulkJoin join(graph, variant, node, select_marked(device, partials, distinct), poll);
  const auto is_witnessed = device.zeroed<Word>(partials.count);
  const ItemRun run{.key_size = to_u32(key.size())};
  Marks completable;
  for (std::vector<FoundMatches> found = join.next(); !found.empty();
       found.clear(), found = join.next()) {
    TupleBatch items;
    std::vector<Batch> uploaded;
    for (const FoundMatches& matches : found) {
      const Batch& witnesses =
          matches.on_host.count == 0
              ? *matches.on_device
              : uploaded.emplace_back(upload_matches(device, {read}, matches.on_host));
      items.add(witnesses.count, run, witnesses.columns_of(read));
    }
    const std::size_t witnesses = items.size();
    items.add(partials.count, run, key);
    items.upload(device);
    const ClaimsView claims = items.make_claims(device);
    device.launch(items.size(), ClaimItems{claims});
    completable = device.mark(std::array<std::uint64_t, 1>{partials.count},
                              MarkWitnessed{claims, witnesses, is_witnessed.view()});
  }
  return completable;
}

}  // namespace roe::gpu
