#include "pass/match_benchmark.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "rewrite/match/host_matcher.h"
#include "rewrite/run/accelerator.h"
#include "support/stopwatch.h"

namespace roe {
namespace {

constexpr std::size_t kRuns = 3;

// A count and a sum of hashes, which stand for the matches in any order.
struct Digest final : MatchSink {
  explicit Digest(bool with_sum) : sums(with_sum) {}

  bool take(Key words, std::size_t more) override {
    count += more;
    for (std::size_t i = 0, width = words.size() / more; sums && i < more; ++i) {
      sum += hash_words(words.subspan(i * width, width));
    }
    return true;
  }

  bool sums;
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};

DeviceActivity take_activity(Accelerator* accelerator) {
  return accelerator != nullptr ? accelerator->take_activity() : DeviceActivity{};
}

// Returns the sum of the first search, which also makes the plan and the indexes.
std::uint64_t time_rule(EGraph& graph, const Query& query, Matcher& matcher,
                        Accelerator* accelerator, MatchTiming& timing) {
  std::vector<Word> givens;
  values_of(graph, query.givens, givens);
  Plan plan(query);
  const Poll no_poll;
  const Search search{plan, givens, 0, no_poll};
  Digest checked(true);
  matcher.search(graph, search, checked);
  const DeviceActivity first = take_activity(accelerator);
  timing.matches = checked.count;
  timing.pack_seconds += first.pack_seconds;
  timing.upload_seconds += first.upload_seconds;

  std::array<std::pair<double, double>, kRuns> runs{};
  for (auto& [seconds, download_seconds] : runs) {
    Digest counted(false);
    const Stopwatch stopwatch(seconds);
    matcher.search(graph, search, counted);
    download_seconds = take_activity(accelerator).download_seconds;
  }
  std::ranges::sort(runs);
  timing.download_seconds = runs[kRuns / 2].second;
  timing.match_seconds = runs[kRuns / 2].first - timing.download_seconds;
  return checked.sum;
}

}  // namespace

std::vector<MatchTiming> time_matching(Engine& engine, std::span<const Backend> backends,
                                       Workers& workers) {
  engine.graph.compact(workers);
  std::vector<MatchTiming> timings;
  std::vector<std::uint64_t> sums;
  for (const Backend backend : backends) {
    const std::unique_ptr<Accelerator> accelerator = make_accelerator(backend);
    Accelerator* const started = accelerator && accelerator->start() ? accelerator.get() : nullptr;
    HostMatcher host(workers);
    Matcher& matcher = started != nullptr ? static_cast<Matcher&>(*started) : host;
    MatchTiming timing{{}, std::string(matcher.name())};
    for (std::uint32_t index = 0; index < engine.rules.rule_count(); ++index) {
      timing.rule = RuleId{index};
      const Rule& rule = engine.rules[timing.rule].rule;
      sums.push_back(time_rule(engine.graph, rule.query, matcher, started, timing));
      timings.push_back(timing);
      if (timing.matches != timings[index].matches || sums.back() != sums[index]) {
        throw error_at(
            rule.span,
            fmt::format(
                "the back ends disagree on this rule: {} finds {} matches, and {} finds {} others",
                timings[index].backend, timings[index].matches, timing.backend, timing.matches));
      }
    }
  }
  return timings;
}

}  // namespace roe
