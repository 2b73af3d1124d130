#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "egraph/image/snapshot.h"
#include "extract/best_terms.h"
#include "lang/commands/interpreter.h"
#include "pass/backend.h"
#include "workloads.h"

namespace roe::bench {
namespace {

using benchmark::State;

std::size_t argument(const State& state, std::size_t index) {
  return static_cast<std::size_t>(state.range(index));
}
unsigned threads(const State& state, std::size_t index) {
  return static_cast<unsigned>(state.range(index));
}

void count_rate(State& state, const char* name, std::size_t each_iteration) {
  state.counters[name] = {static_cast<double>(each_iteration),
                          benchmark::Counter::kIsIterationInvariantRate};
}

struct CountMatches final : MatchSink {
  bool take(Key /*words*/, std::size_t more) override {
    count += more;
    return true;
  }
  std::size_t count = 0;
};

// Times `change` on a fresh copy of the graph each time.
template <class Change>
void time_on_copies(State& state, const EGraph& original, const Change& change) {
  EGraph graph;
  while (state.KeepRunning()) {
    state.PauseTiming();
    graph = original;
    state.ResumeTiming();
    change(graph);
  }
}

void add(State& state) {
  Workers workers(threads(state, 1));
  const std::size_t rows = argument(state, 0);
  const RandomGraph random(4096, 0, workers);
  const std::vector<Word> words = random_words(2 * rows, random.class_count, 4);
  std::vector<Word> results(rows);
  time_on_copies(state, random.graph, [&](EGraph& graph) {
    graph.transact(workers, [&] {
      graph.add_many(random.node, {std::array{Column{&words[0], 2}, Column{&words[1], 2}}, rows},
                     results.data(), workers);
    });
  });
  count_rate(state, "rows", rows);
}

void rebuild(State& state) {
  Workers workers(threads(state, 2));
  const RandomGraph random(argument(state, 0), 0, workers);
  const std::vector<Word> ids = random_words(2 * argument(state, 1), random.class_count, 5);
  time_on_copies(state, random.graph, [&](EGraph& graph) {
    graph.transact(workers, [&] {
      for (std::size_t i = 0; i < ids.size(); i += 2) {
        graph.unite(random.sort, ids[i], ids[i + 1]);
      }
    });
  });
  count_rate(state, "unions", argument(state, 1));
}

void pack(State& state) {
  Workers workers;
  const RandomGraph random(argument(state, 0), static_cast<int>(state.range(1)), workers);
  Snapshot snapshot;
  while (state.KeepRunning()) {
    snapshot.pack(random.graph);
  }
  count_rate(state, "rows", snapshot.layout().row_count());
  state.counters["bytes_a_row"] = static_cast<double>(snapshot.layout().byte_size()) /
                                  static_cast<double>(snapshot.layout().row_count());
}

void time_searches(State& state, Matcher& matcher, EGraph& graph, const Query& query) {
  Plan plan(query);
  const auto search = [&] {
    CountMatches sink;
    matcher.search(graph, {plan, {}, 0, {}}, sink);
    return sink.count;
  };
  count_rate(state, "matches", search());  // The first search also packs, uploads and indexes.
  while (state.KeepRunning()) {
    search();
  }
}

void match(State& state, Backend backend) {
  Workers workers(threads(state, 3));
  std::unique_ptr<Matcher> matcher;
  try {
    matcher = make_accelerator(backend);
  } catch (const Error& error) {
    state.SkipWithError(error.cause().c_str());
    return;
  }
  HostMatcher host(workers);
  RandomGraph random(argument(state, 0), static_cast<int>(state.range(2)), workers);
  time_searches(state, matcher ? *matcher : host, random.graph,
                random.spine_pattern(argument(state, 1)));
}

// Associativity, applied to matches that were found beforehand.
void apply(State& state) {
  Workers workers(threads(state, 1));
  RandomGraph random(argument(state, 0), 0, workers);
  const Query query = random.spine_pattern(2);
  Plan plan(query);
  MatchList found;
  HostMatcher(workers).search(random.graph, {plan, {}, 0, {}}, found);
  Action action;
  const std::array inputs = {action.input(0), action.input(1), action.input(2), action.input(3)};
  const Register inner =
      action.on_table(Action::Op::Add, random.node, std::array{inputs[2], inputs[1]}, {});
  action.on_table(Action::Op::AddTo, random.node, std::array{inner, inputs[0], inputs[3]}, {});
  Engine engine{EGraph()};
  const RuleId rule =
      engine.rules.add_rule(random.graph, std::nullopt, {"", {}, query, {}, action});
  time_on_copies(state, random.graph, [&](EGraph& graph) {
    engine.graph = std::move(graph);
    LimitChecker watch({});
    const Poll never_stops = [] {};
    Applier applier(engine, workers, watch, never_stops);
    applier.begin(rule, true);
    applier.take(found.words, found.count);
    applier.finish();
    graph = std::move(engine.graph);
  });
  count_rate(state, "matches", found.count);
}

void extract(State& state) {
  Workers workers;
  const RandomGraph random(argument(state, 0), static_cast<int>(state.range(1)), workers);
  const Value root{random.sort, random.class_count - 1};
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(BestTerms(LiveGraph(random.graph, {&root, 1})).best(root));
  }
  count_rate(state, "rows", random.graph.size().rows);
}

void whole_run(State& state, std::string (*program)(int)) {
  std::size_t matches = 0;
  InterpreterOptions options;
  options.runner.threads = threads(state, 1);
  options.runner.on_iteration = [&](const IterationReport& report) { matches += report.matches; };
  while (state.KeepRunning()) {
    matches = 0;
    const std::size_t before = resident_bytes();
    Interpreter interpreter(options);
    interpreter.run({"workload.egg", program(static_cast<int>(state.range(0)))});
    const auto rows = static_cast<double>(interpreter.engine().graph.size().rows);
    state.counters["rows"] = rows;
    state.counters["bytes_a_row"] =
        (static_cast<double>(resident_bytes()) - static_cast<double>(before)) / rows;
  }
  count_rate(state, "matches", matches);
}

// A triangle or rectangle on a graph with hubs, its atoms written in the given permutation.
void cycle(State& state) {
  constexpr std::size_t kEdges = 20'000;
  const std::size_t sides = argument(state, 0);
  Workers workers;
  EGraph graph;
  const SortId row = graph.values().add_sort({"Row"});
  std::vector<std::size_t> order(sides);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Word> rows(kEdges);
  for (const std::size_t side : order) {
    const TableId table = graph.add_table({.name = "R", .columns = {kI64Sort, kI64Sort, row}});
    const std::vector<Word> ends = random_words(2 * kEdges, kEdges, to_u32(side), 3);
    graph.transact(workers, [&] {
      graph.add_many(table, {std::array{Column{&ends[0], 2}, Column{&ends[1], 2}}, kEdges},
                     rows.data(), workers);
    });
  }
  for (std::size_t step = 0; step < argument(state, 1); ++step) {
    std::ranges::next_permutation(order);
  }
  QueryBuilder builder;
  std::vector<Var> corners(sides);
  std::ranges::generate(corners, [&] { return builder.fresh(); });
  for (const std::size_t side : order) {
    builder.atom(TableId{to_u32(side)}, {corners[side], corners[(side + 1) % sides]});
  }
  HostMatcher matcher(workers);
  time_searches(state, matcher, graph, std::move(builder).finish(corners));
}

// An iteration of many rules when nothing has changed, or only a table that none of them reads.
void idle_iteration(State& state) {
  std::string program = "(relation other (i64)) (relation r (i64 i64)) (r 0 0)";
  for (std::size_t i = 0; i < argument(state, 0); ++i) {
    program += fmt::format("(rule ((r x {})) ((r x x)))", i);
  }
  Interpreter interpreter({});
  interpreter.run({"idle.egg", program + "(run 2)"});
  EGraph& graph = interpreter.engine().graph;
  for (Word next = 0; state.KeepRunning(); ++next) {
    if (state.range(1) != 0) {
      graph.transact(interpreter.runner().workers(), [&] { graph.add(TableId{0}, {&next, 1}); });
    }
    interpreter.runner().run(Schedule::run(kDefaultRuleset));
  }
}

void register_all() {
  using Axes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;
  const auto over = [](benchmark::internal::Benchmark* benchmark, const Axes& axes) {
    std::vector<std::string> names;
    std::vector<std::vector<std::int64_t>> values;
    for (const auto& [name, axis] : axes) {
      names.push_back(name);
      values.push_back(axis);
    }
    benchmark->ArgNames(names)->ArgsProduct(values)->UseRealTime()->Unit(benchmark::kMicrosecond);
  };
  const Axes::value_type rows = {"rows", {1 << 12, 1 << 16, 1 << 20}};
  const Axes::value_type skew = {"skew", {0, 3}};
  const Axes::value_type depth = {"depth", {1, 2, 3}};
  Axes::value_type cores = {"threads", {1}};
  while (cores.second.back() * 2 <= Workers(0).threads()) {
    cores.second.push_back(cores.second.back() * 2);
  }
  using benchmark::RegisterBenchmark;
  over(RegisterBenchmark("add", add), {rows, cores});
  over(RegisterBenchmark("rebuild", rebuild),
       {{"rows", {1 << 16, 1 << 20}}, {"unions", {4, 4096}}, cores});
  over(RegisterBenchmark("pack", pack), {rows, skew});
  over(RegisterBenchmark("match/cpu", match, Backend::Cpu), {rows, depth, skew, cores});
  over(RegisterBenchmark("match/cuda", match, Backend::Cuda),
       {rows, depth, skew, {"threads", {1}}});
  over(RegisterBenchmark("match/emulated", match, Backend::Emulated),
       {{"rows", {1 << 16}}, depth, skew, {"threads", {1}}});
  over(RegisterBenchmark("cycle", cycle),
       {{"sides", {3}}, {"order", benchmark::CreateDenseRange(0, 5, 1)}});
  over(RegisterBenchmark("cycle", cycle),
       {{"sides", {4}}, {"order", benchmark::CreateDenseRange(0, 23, 1)}});
  over(RegisterBenchmark("apply", apply), {rows, cores});
  over(RegisterBenchmark("extract", extract), {rows, skew});
  over(RegisterBenchmark("run/sum", whole_run, sum_program), {{"variables", {7, 9, 11}}, cores});
  over(RegisterBenchmark("run/growth", whole_run, growth_program),
       {{"iterations", {4, 6, 7}}, cores});
  over(RegisterBenchmark("idle_iteration", idle_iteration),
       {{"rules", {1000}}, {"other_change", {0, 1}}});
}

}  // namespace
}  // namespace roe::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  roe::bench::register_all();
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
}
