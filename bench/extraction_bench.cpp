// The extraction methods on graphs that rules have grown. Tree extraction is the baseline: `cost`
// is the DAG cost over that of its answer, and `bound` is the lower bound over the DAG cost.

#include <benchmark/benchmark.h>

#include "extract/live_extraction.h"
#include "lang/commands/interpreter.h"
#include "workloads.h"

namespace roe::bench {
namespace {

// Classes spread over the whole graph, so that most of it can be reached and much can be shared.
std::vector<Value> spread_roots(const EGraph& graph, std::size_t count) {
  const LiveGraph live(graph, {});
  std::vector<Value> roots;
  for (const Word node : random_words(count, live.terms().node_count(), 1)) {
    if (live.is_row(node)) {
      const auto [table, row] = live.row_of(node);
      roots.push_back({graph.schema(table).result(), graph.table(table).result(row)});
    }
  }
  return roots;
}

void extract_with(benchmark::State& state, ExtractionMethod method) {
  Interpreter interpreter({});
  interpreter.run({"growth.egg", growth_program(static_cast<int>(state.range(0)))});
  const EGraph& graph = interpreter.engine().graph;
  const std::vector<Value> roots = spread_roots(graph, static_cast<std::size_t>(state.range(1)));
  const auto extract_by = [&](ExtractionMethod by) {
    return LiveExtraction(graph, roots, {}, {.method = by, .time_limit = 5}).result();
  };
  const double baseline = extract_by(ExtractionMethod::Tree).dag_cost;
  Extraction result;
  while (state.KeepRunning()) {
    result = extract_by(method);
  }
  state.counters["rows"] = static_cast<double>(graph.size().rows);
  state.counters["cost"] = result.dag_cost / baseline;
  state.counters["bound"] = result.lower_bound / result.dag_cost;
}

void over_graphs(benchmark::internal::Benchmark* family) {
  family->ArgNames({"rounds", "roots"})
      ->ArgsProduct({{2, 4, 6, 7}, {1, 30}})
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(extract_with, tree, ExtractionMethod::Tree)->Apply(over_graphs);
BENCHMARK_CAPTURE(extract_with, greedy, ExtractionMethod::Greedy)->Apply(over_graphs);
BENCHMARK_CAPTURE(extract_with, exact, ExtractionMethod::Exact)->Apply(over_graphs);

}  // namespace
}  // namespace roe::bench
