#include "gpu/graph/cheapest_rows.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "rewrite/run/iteration_report.h"

namespace roe::gpu {
namespace {

// A term takes up to two sweeps for each level of its height.
constexpr unsigned kMostSweeps = 2048;

bool has_plain_cost(const DeviceGraph& graph, const EGraph& host, const Schema& schema) {
  return (!schema.cost_table || graph.live_rows(*schema.cost_table) == 0) &&
         std::ranges::none_of(schema.columns,
                              [&](SortId sort) { return host.values().sort(sort).is_container(); });
}

void renumber_classes(const EGraph& host, Excerpt& excerpt) {
  std::unordered_map<Word, Word> numbers;
  const auto renumber = [&](Word& id) {
    id = numbers.try_emplace(id, to_u32(numbers.size())).first->second;
  };
  std::ranges::for_each(excerpt.roots, renumber);
  for (std::uint32_t op = 0; op < excerpt.rows.size(); ++op) {
    const std::vector<SortId>& columns = host.schema(TableId{op}).columns;
    for (std::size_t i = 0; i < excerpt.rows[op].size(); ++i) {
      if (host.values().sort(columns[i % columns.size()]).is_class()) {
        renumber(excerpt.rows[op][i]);
      }
    }
  }
  excerpt.class_count = numbers.size();
}

}  // namespace

CheapestRows::CheapestRows(DeviceGraph& graph) : graph_(graph), device_(graph.device()) {
  std::vector<std::uint64_t> costs;
  for (std::uint32_t op = 0; op < graph.all_tables().size(); ++op) {
    const Schema& schema = graph.host().schema(TableId{op});
    const bool counts = schema.kind == TableKind::Constructor && schema.extractable &&
                        !schema.hidden && graph.live_rows(TableId{op}) != 0;
    if (counts && !has_plain_cost(graph, graph.host(), schema)) {
      return;
    }
    sizes_.add(counts ? graph.table(TableId{op}).size() : 0);
    costs.push_back(std::min(schema.cost, LevelsView::kTooCostly));
  }
  ends_ = device_.upload(sizes_.list());
  costs_ = device_.upload(costs);
  levels_ = device_.allocate<std::uint64_t>(graph.classes().parents.size());
  device_.fill(levels_.view(), 0xFF);
  sweeps_left_ = kMostSweeps;
  while (take_sweep() && device_.mark(sizes_.list().last(1), RelaxLevels{view()}).total != 0) {
  }
}

std::optional<Excerpt> CheapestRows::below(std::vector<Word> roots) {
  if (sweeps_left_ == 0) {
    return std::nullopt;
  }
  graph_.canonicalise(roots);
  const auto is_needed = device_.zeroed<Word>(levels_.size());
  const auto root_list = device_.upload(roots);
  const Marks with_terms = device_.mark(std::array<std::uint64_t, 1>{roots.size()},
                                        NeedRoots{view(), root_list.view(), is_needed.view()});
  if (with_terms.total != roots.size()) {
    return std::nullopt;
  }
  for (std::size_t marked = 0; take_sweep();) {
    const Marks rows = device_.mark(sizes_.list(), MarkCheapestRows{view(), is_needed.view()});
    if (std::exchange(marked, rows.total) == rows.total) {
      Excerpt excerpt{download(rows), std::move(roots)};
      renumber_classes(graph_.host(), excerpt);
      return excerpt;
    }
  }
  return std::nullopt;
}

std::vector<std::vector<Word>> CheapestRows::download(const Marks& rows) {
  const Stopwatch stopwatch(device_.activity().download_seconds);
  Ends words;
  for (std::size_t op = 0; op < rows.by_stretch.size(); ++op) {
    words.add(rows.by_stretch[op] * graph_.all_tables()[op].width());
  }
  const auto ends = device_.upload(words.list());
  const auto packed = device_.allocate<Word>(words.total());
  device_.launch(rows.total, CopyRows{view().rows, rows.view(), {ends.view()}, packed.view()});
  std::vector<std::vector<Word>> tables;
  std::size_t begin = 0;
  for (const std::size_t end : words.list()) {
    tables.push_back(device_.download(packed.view(begin, end - begin)));
    begin = end;
  }
  return tables;
}

}  // namespace roe::gpu
