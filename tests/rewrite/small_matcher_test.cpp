#include "rewrite/small/small_matcher.h"

#include <fmt/core.h>

#include "rewrite/match/host_matcher.h"
#include "support/matching.h"
#include "support/programs.h"

namespace roe::test {
namespace {

struct Outcomes {
  int answered = 0;
  int given_up = 0;
};

// Chooses as an iteration does.
class SmallFirst final : public Matcher {
 public:
  SmallFirst(const MatchThresholds& thresholds, Outcomes& outcomes)
      : small_(thresholds), outcomes_(outcomes) {}

  std::string_view name() const override { return "small"; }

  void search(EGraph& graph, const Search& search, MatchSink& sink) override {
    const Query& query = search.plan.query();
    if (SmallQuery::suits(query) && small_.is_worth_trying(graph, query, search.since)) {
      if (small_.search(graph, SmallQuery(query), search.givens, search.poll, sink)) {
        ++outcomes_.answered;
        return;
      }
      ++outcomes_.given_up;
    }
    host_.search(graph, search, sink);
  }

 private:
  Workers workers_;
  HostMatcher host_{workers_};
  SmallMatcher small_;
  Outcomes& outcomes_;
};

TEST(SmallMatcher, AgreesWithTheReference) {
  Outcomes outcomes;
  expect_agreement_with_reference(
      600, [&] { return std::make_unique<SmallFirst>(kMatchThresholds, outcomes); });
  EXPECT_GT(outcomes.answered, 4000);
}

TEST(SmallMatcher, HandsOnNothingIfItGivesUp) {
  constexpr MatchThresholds kImpatient{.unplanned_matches = 1};
  Outcomes outcomes;
  expect_agreement_with_reference(
      100, [&] { return std::make_unique<SmallFirst>(kImpatient, outcomes); });
  EXPECT_GT(outcomes.given_up, 100);
}

// The merge counts each match that the rule is given, over two iterations.
std::string counted_paths(int edges, const std::string& facts) {
  std::string program = "(relation e (i64 i64)) (function count () i64 :merge (+ old new))";
  program += "(rule (" + facts + ") ((set (count) 1)))";
  for (int i = 0; i < edges; ++i) {
    program += fmt::format("(e {} {}) {}", i, i + 1, i == edges / 2 ? "(run 1)" : "");
  }
  return run(program + "(run 1) (extract (count))");
}

TEST(SmallMatcher, FindsEachMatchOnceOnEitherSideOfItsLimits) {
  constexpr int kMostRows = kMatchThresholds.unplanned_rows;
  for (const int edges : {6, 32, 33, kMostRows, kMostRows + 1}) {
    EXPECT_EQ(counted_paths(edges, "(e a b) (e b c)"), fmt::format("{}\n", edges - 1));
    EXPECT_EQ(counted_paths(edges, "(e a b) (e c d) (< a c)"),
              fmt::format("{}\n", edges * (edges - 1) / 2));
    EXPECT_EQ(counted_paths(edges, "(e a b) (e b c) (e c d) (e d f) (e f g) (e g h)"),
              fmt::format("{}\n", edges - 5));
  }
}

TEST(SmallMatcher, DoesNotKeepTheQueryOfARuleThatIsForgotten) {
  EXPECT_EQ(run(R"((relation a (i64)) (relation b (i64 i64)) (relation c (i64)) (a 1) (b 2 3)
                   (for ((a x)) ((c x))) (for ((b x y)) ((c y))) (print-function c))",
                {.forgets_text = true}),
            run("(relation c (i64)) (c 1) (c 3) (print-function c)"));
}

TEST(SmallMatcher, TakesASmallSaturationFromThePlannedJoin) {
  const auto planned_matches = [](int variables) {
    Interpreter interpreter({});
    interpreter.run({"test.egg", sum_program(variables)});
    return interpreter.runner().planned_counts().matches;
  };
  EXPECT_EQ(planned_matches(3), 0);
  EXPECT_GT(planned_matches(7), 0);
}

}  // namespace
}  // namespace roe::test
