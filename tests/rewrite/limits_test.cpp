#include <fmt/format.h>

#include <map>
#include <numeric>
#include <tuple>

#include "support/dialogue.h"
#include "support/invariants.h"
#include "support/programs.h"

namespace roe::test {
namespace {

TEST(RowLimit, CountsRowsHoweverTheyAreMade) {
  const std::string declarations = numbers_below(300) + R"(
    (datatype E (Num i64) (Cons E E)) (sort Is (Vec i64)) (sort Es (Vec E))
    (sort Make (UnstableFn (i64) E)) (relation kept (Es)) (relation pair-of (i64 i64))
    (function distance (i64 i64) i64 :merge (min old new))
    (function list () E :merge (Cons old new)))";
  for (const char* rule :
       {"(rule ((n x) (n y)) ((set (distance x y) 1)))",
        "(rule ((n x) (n y)) ((delete (n -1)) (union (Num 0) (Num (+ (* 1000 x) y)))))",
        R"((rewrite (Num 0) (Num (+ (* 1000 x) y)) :when ((n x) (n y)))
           (rule ((n 0)) ((delete (n -1)))))",
        R"((rule ((n 0)) ((kept (unstable-vec-map (unstable-fn "Num") (vec-range 90000))))))",
        "(rule ((n x) (n y)) ((set (list) (Num x))))"}) {
    for (const bool explains : {false, true}) {
      Dialogue roe({.runner = {.limits = {.rows = 2000}}, .explains = explains});
      roe(declarations + "(Num 0)" + rule + "(run 1)");
      EXPECT_EQ(roe.interpreter.cut_short(), StopReason::RowLimit) << rule;
      EXPECT_LE(roe.graph().size().rows, 2020) << rule;
      expect_rebuilt(roe.graph());
    }
  }
}

TEST(RowLimit, CountsManyWritesToOneKeyAsOneRow) {
  Dialogue roe({.runner = {.limits = {.rows = 400}}});
  EXPECT_EQ(roe(numbers_below(300) + R"((function count () i64 :merge (+ old new))
    (rule ((n x) (n y)) ((set (count) 1))) (run 1) (extract (count)))"),
            "90000\n");
  EXPECT_FALSE(roe.interpreter.cut_short());
}

// Counts the words that primitives are given and give back, apart from the engine's own meter.
class CountedPrimitives {
 public:
  explicit CountedPrimitives(const PrimitiveCatalog& catalog) {
    for (const std::string_view name : catalog.names()) {
      for (const Overload& overload : catalog.overloads(name)) {
        auto& primitive = const_cast<Primitive&>(overload.primitive);
        if (!primitive.parameters.empty() && primitive.parameters[0] != kAnySort) {
          originals[key_of(primitive)] = std::exchange(primitive.function, &count_and_call);
        }
      }
    }
  }

  static inline std::size_t words = 0;

 private:
  using Signature = std::tuple<std::string_view, SortId, SortId>;

  static Signature key_of(const Primitive& primitive) {
    return {primitive.name, primitive.parameters[0], primitive.result};
  }

  static Word count_and_call(const Call& call) {
    const auto size_of = [&](Word word) {
      return word >= kPooled && word != kNoValue ? call.values().words(word).size() : 1;
    };
    const Word result = originals.at(key_of(call.primitive))(call);
    words += size_of(result);
    for (const Word argument : call.args) {
      words += size_of(argument);
    }
    return result;
  }

  static inline std::map<Signature, PrimitiveFunction> originals;
};

// A program whose rules are slow, and whose result does not depend on the order of their matches.
class HeavyProgram {
 public:
  static constexpr std::size_t kLargest = 3000;  // Elements of a container.

  explicit HeavyProgram(Choices& choices) {
    std::vector<int> items(choices.pick<std::size_t>({kLargest, 700, 40}));
    std::iota(items.begin(), items.end(), 0);
    declarations = numbers_below(120) + R"(
      (datatype E (Num i64) (F E)) (sort Is (Vec i64)) (sort Es (Vec E)) (sort S (Set i64))
      (sort M (Map i64 i64)) (sort B (MultiSet i64)) (sort P (Pair Is i64))
      (sort Step (UnstableFn (i64) i64)) (sort Fold (UnstableFn (i64 i64) i64))
      (sort Make (UnstableFn (i64) E)) (constructor L (Es) E) (relation seen (i64 i64)))";
    rules = fmt::format(R"((let $v (vec-of {0})) (let $s (set-of {0})) (let $m (map-of {0}))
      (let $b (multiset-of {0})) (let $text "{0}"))",
                        fmt::join(items, " "));
    for (std::uint32_t rule = 1 + choices.below(3); rule != 0; --rule) {
      const std::string call = choices.pick<std::string>(
          {"(vec-length (vec-append $v (vec-of {})))", "(vec-get (vec-set $v 0 {}) 0)",
           "(set-length (set-union $s (set-of (- -1 {}))))", "(map-get (map-insert $m 0 {}) 0)",
           "(multiset-count (multiset-insert $b {}) 0)", "(pair-second (pair $v {}))",
           R"((count-matches $text (to-string {})))", "(to-i64 (* 1.5 (to-f64 {})))",
           "(to-i64 (bigrat (bits (<< (bigint (+ {} 1)) 60000)) (bigint 1)))",
           R"((vec-get (unstable-vec-map (unstable-fn "+" {}) $v) 1))",
           R"((unstable-multiset-reduce (unstable-fn "max") {} $b))"});
      const auto of = [&](const char* variable) {
        return fmt::format(fmt::runtime(call), variable);
      };
      rules += choices.pick<std::string>(
          {fmt::format("(rule ((n x) (= y {})) ((seen x y) (F (Num y))))", of("x")),
           fmt::format("(rule ((n x)) ((F (Num x)) (seen x {})))", of("x")),
           fmt::format("(function f{0} (i64) i64 :merge (max (max old new) (* 0 {1})))"
                       "(rule ((n x)) ((set (f{0} (% x 3)) x)))",
                       rule, of("new"))});
    }
    rules +=
        choices.pick<std::string>({"", R"((rule ((= t (Num x)) (n x)) ((union t (Num (/ x 2)))))
      (rule ((n x) (< x 9)) ((L (unstable-vec-map (unstable-fn "Num") (vec-push $v x))))))"});
  }

  std::string declarations;
  std::string rules;
};

TEST(Limits, ArePolledByWorkDoneAndLeaveTheGraphRebuilt) {
  // A search and an action each have a meter, and one call can be under way in each.
  constexpr std::size_t kMostWords = 2 * WorkMeter::kWorkPerPoll + 12 * HeavyProgram::kLargest;
  const std::string finish = "(run 20) (print-size) (print-function seen)";
  int stopped = 0;
  check_property(24, [&](Choices& choices) {
    const HeavyProgram program(choices);
    const std::string expected = run(program.declarations + program.rules + finish);
    const auto reason = choices.pick<StopReason>({StopReason::TimeLimit, StopReason::MemoryLimit});
    std::uint32_t polls_left = 1 + choices.below(12);
    std::size_t bytes = 0;
    const Pool* pool = nullptr;
    const auto check_since_last_poll = [&] {
      EXPECT_LE(std::exchange(CountedPrimitives::words, 0), kMostWords);
      EXPECT_LE(pool->bytes(), bytes + 8 * kMostWords);
      bytes = pool->bytes();
    };
    InterpreterOptions options{.explains = choices.one_in(2)};
    options.runner.on_progress = [&](const IterationReport&) {
      check_since_last_poll();
      if (--polls_left == 0) {
        throw Stop{reason};
      }
    };
    Dialogue roe(options);
    pool = &roe.pool();
    roe(program.declarations);
    const CountedPrimitives counted(roe.interpreter.context().scope.catalog);
    SCOPED_TRACE(program.rules.substr(program.rules.find("(rule")));
    roe(program.rules);
    CountedPrimitives::words = 0;
    bytes = pool->bytes();
    roe("(run 20)");
    check_since_last_poll();
    stopped += roe.interpreter.cut_short() ? 1 : 0;
    expect_rebuilt(roe.graph());
    polls_left = 0;
    EXPECT_EQ(roe(finish), expected);
  });
  EXPECT_GE(stopped, 8);
}

TEST(Limits, StopASearchInsideOneLongPrimitiveOnAnyThread) {
  for (const unsigned threads : {1U, 3U}) {
    int polls = 0;
    InterpreterOptions options{.runner = {.threads = threads}};
    options.runner.on_progress = [&](const IterationReport&) {
      if (++polls >= 40) {
        throw Stop{StopReason::TimeLimit};
      }
    };
    Dialogue roe(options);
    // The first 60,000 matches are quick, so that other threads have joined when one is slow.
    roe(numbers_below(400) + R"((sort B (MultiSet i64)) (sort Fold (UnstableFn (i64 i64) i64))
      (rule ((n x) (n y) (< 150 (min x (+ y 1000)))
             (= -1 (unstable-multiset-reduce (unstable-fn "max") y (multiset-single y (* x 40000)))))
            ((n -1)))
      (run 1))");
    EXPECT_EQ(roe.interpreter.cut_short(), StopReason::TimeLimit);
  }
}

TEST(Limits, UndoHalfAnActionThatHasDeletedItsMatch) {
  bool stops = true;
  InterpreterOptions options;
  options.runner.on_progress = [&](const IterationReport&) {
    if (std::exchange(stops, false)) {
      throw Stop{StopReason::TimeLimit};
    }
  };
  Dialogue roe(options);
  EXPECT_EQ(roe(numbers_below(50) + R"((sort Is (Vec i64)) (relation moved (i64))
    (rule ((n x)) ((delete (n x)) (moved (vec-length (vec-range (+ x 9000))))))
    (run 1) (run 1) (print-size moved))"),
            "50\n");
  EXPECT_EQ(roe.interpreter.cut_short(), StopReason::TimeLimit);
}

}  // namespace
}  // namespace roe::test
