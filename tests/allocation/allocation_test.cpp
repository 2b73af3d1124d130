// Fails each allocation of a small run in turn. It is a program of its own, because it replaces
// `operator new`, and is linked so that roe's calls of `realloc` come here.

#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "lang/api/session.h"
#include "support/invariants.h"

namespace {

long allocations_before_failure = -1;
bool has_failed = false;

bool fails_now() {
  const bool fails = allocations_before_failure-- == 0;
  has_failed = has_failed || fails;
  return fails;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real_realloc(void* block, std::size_t bytes);
extern "C" void* __wrap_realloc(void* block, std::size_t bytes) {
  return fails_now() ? nullptr : __real_realloc(block, bytes);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void* operator new(std::size_t bytes) {
  void* block = fails_now() ? nullptr : std::malloc(bytes);
  return block != nullptr ? block : throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace roe::test {
namespace {

constexpr std::string_view kRules = R"(
  (datatype E (Num i64) (Var String) (Add E E) (Neg E)) (sort Es (Vec E)) (sort S (Set String))
  (constructor List (Es) E) (function names (E) S :merge (set-union old new))
  (relation todo (i64)) (relation done (f64)) (sort Is (Vec i64))
  (rewrite (Add a b) (Add b a))
  (rewrite (Add (Add a b) c) (Add a (Add b c)))
  (rewrite (Add (Num a) (Num b)) (Num (+ a b)))
  (rewrite (Neg (Neg a)) a :subsume)
  (rule ((= e (Var name))) ((set (names e) (set-of name (+ name "'")))))
  (rule ((= e (Add a b)) (= s (names a))) ((set (names e) s) (List (vec-of a e))))
  (rule ((todo x) (< 0 (vec-length (vec-range (* x 100000))))) ((delete (todo x)) (done (to-f64 x))))
  (todo 3))";

struct Depth {
  int value;
  bool operator==(const Depth&) const = default;
};

Rules make_rules(bool explains, bool analyses) {
  Rules rules = Rules::from_text(kRules, {.explanations = explains});
  if (analyses) {
    rules.add_analysis<Depth>(
        rules.sort("E"),
        {.make = [](const Graph&,
                    const Term& node) { return Depth{node.op().name() == "Num" ? 0 : 1}; },
         .join = [](const Depth& a, const Depth& b) { return Depth{std::min(a.value, b.value)}; }});
  }
  return rules;
}

// Returns what the graph ends with, or "" after a memory stop.
std::string use(Graph& graph, const Term& term, const Options& options) {
  const Term root = graph.add(term);
  if (graph.run(options).stop_reason != StopReason::Saturated) {
    return "";
  }
  const Term best = graph.extract(root).term;
  return best.to_string() +
         graph.execute("(check (done 3.0)) (extract (Add (Num 1) (Num 2))) (print-size)");
}

void fail_each_allocation(const Rules& rules, const Options& options) {
  const Term term = rules.parse(R"((Add (Add (Num 1) (Neg (Neg (Var "x")))) (Num 2)))");
  Graph undisturbed(rules);
  const std::string expected = use(undisturbed, term, options);
  ASSERT_NE(expected, "");
  long place = 0;
  for (has_failed = true; std::exchange(has_failed, false); ++place) {
    SCOPED_TRACE(place);
    Graph graph(rules);
    std::string outcome;
    allocations_before_failure = place;
    try {
      outcome = use(graph, term, options);
    } catch (const std::bad_alloc&) {
      outcome.clear();
    }
    allocations_before_failure = -1;
    ASSERT_TRUE(outcome == expected || (outcome.empty() && has_failed)) << outcome;
    ASSERT_NO_FATAL_FAILURE(expect_rebuilt(detail::Access::session(graph.rules()).store()));
    ASSERT_EQ(use(graph, term, options), expected);
  }
  EXPECT_GT(place, 300);
}

TEST(FailedAllocation, LeavesAPlainGraphUsable) {
  fail_each_allocation(make_rules(false, false), {});
}

TEST(FailedAllocation, LeavesAGraphWithAHistoryUsable) {
  fail_each_allocation(make_rules(true, false), {});
}

TEST(FailedAllocation, LeavesAGraphWithAnAnalysisAndASchedulerUsable) {
  fail_each_allocation(make_rules(false, true), {.scheduler = Scheduler::back_off(4, 1)});
}

}  // namespace
}  // namespace roe::test
