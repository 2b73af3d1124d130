// Proving two shuffled sums equal, modulo commutativity and associativity and without.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "roe/lang/graph.h"

namespace roe::bench {
namespace {

Term shuffled_sum(const Rules& rules, std::int64_t count, unsigned seed) {
  std::vector<std::int64_t> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(seed));
  const auto leaf = [&](std::int64_t number) { return rules.op("Var")(std::to_string(number)); };
  Term sum = leaf(numbers.front());
  for (const std::int64_t number : std::span(numbers).subspan(1)) {
    sum = rules.op("Add")(sum, leaf(number));
  }
  return sum;
}

void equal_sums(benchmark::State& state, bool modulo_ac) {
  const Rules rules = Rules::from_text(R"(
    (datatype Sum (Var String) (Add Sum Sum))
    (rewrite (Add a b) (Add b a))
    (rewrite (Add (Add a b) c) (Add a (Add b c))))",
                                       {.modulo_ac = modulo_ac});
  std::vector<Options> problems;
  // Plain saturation's time depends greatly on the two orders. Modulo the laws it does not.
  for (unsigned pair = 0; pair < (modulo_ac ? 1U : 8U); ++pair) {
    const auto sum = [&](unsigned seed) { return shuffled_sum(rules, state.range(0), seed); };
    problems.push_back({.row_limit = kUnlimited, .goal = {eq(sum(2 * pair), sum(2 * pair + 1))}});
  }
  while (state.KeepRunningBatch(std::ssize(problems))) {
    std::size_t rows = 0;
    for (const Options& options : problems) {
      const RunResult result = Graph(rules).run(options);
      rows += result.rows;
      if (!result.reached_goal) {
        state.SkipWithError("the sums were not proved equal");
      }
    }
    state.counters["rows"] = static_cast<double>(rows) / static_cast<double>(problems.size());
  }
}

BENCHMARK_CAPTURE(equal_sums, plain, false)
    ->ArgName("terms")
    ->Arg(12)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(equal_sums, modulo_ac, true)
    ->ArgName("terms")
    ->RangeMultiplier(10)
    ->Range(100, 10'000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace roe::bench
