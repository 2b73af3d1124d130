#include <fmt/core.h>

#include "egraph/image/image_contents.h"
#include "gpu/accelerators.h"
#include "support/dialogue.h"
#include "support/invariants.h"
#include "support/programs.h"

namespace roe::test {
namespace {

constexpr std::size_t kFewValueBytes = std::size_t{3} << 20;

TEST(ValueCollection, RunsAMillionReplacementsInConstantMemory) {
  std::size_t most_bytes = 0;
  std::size_t most_indexes = 0;
  const Pool* pool = nullptr;
  InterpreterOptions options;
  options.runner.on_iteration = [&](const IterationReport&) {
    most_bytes = std::max(most_bytes, pool->bytes());
    most_indexes = std::max<std::size_t>(most_indexes, pool->index_bound());
  };
  Dialogue roe(options);
  pool = &roe.pool();
  EXPECT_EQ(roe(R"((sort Fs (Vec f64)) (function state () Fs :merge new)
    (set (state) (vec-of 0.0 0.0))
    (rule ((= v (state))) ((set (state) (vec-of (vec-get v 1) (+ 1.0 (vec-get v 1))))))
    (run 1000000) (extract (state)))"),
            "(vec-of 999999.0 1000000.0)\n");
  EXPECT_LT(most_bytes, kFewValueBytes);
  EXPECT_LT(most_indexes, 60'000);
  EXPECT_LT(roe.graph().table(TableId{0}).size(), 100);
}

TEST(ValueCollection, FreesWhatMergesLeaveWithinOneCommit) {
  std::size_t most_bytes = 0;
  const Pool* pool = nullptr;
  InterpreterOptions options;
  options.runner.on_progress = [&](const IterationReport&) {
    most_bytes = std::max(most_bytes, pool->bytes());
  };
  Dialogue roe(options);
  pool = &roe.pool();
  // The first merge runs as writes arrive, and the second as unions make keys collide.
  EXPECT_EQ(roe(numbers_below(3000) + R"((sort S (Set i64)) (datatype E (Num i64))
    (function all () S :merge (set-union old new)) (function of (E) S :merge (set-union old new))
    (rule ((n x)) ((set (all) (set-of x)) (set (of (Num x)) (set-of (- -1 x)))))
    (rule ((= t (Num x))) ((union t (Num 0))))
    (run 2) (extract (set-length (all))) (extract (set-length (of (Num 0)))))"),
            "3000\n3000\n");
  EXPECT_LT(most_bytes, kFewValueBytes);
  EXPECT_GT(most_bytes, kFewValueBytes / 8);
  expect_rebuilt(roe.graph());
}

TEST(ValueCollection, FreesWhatTopLevelCommandsLeave) {
  Dialogue roe;
  roe("(sort Is (Vec i64)) (function v () Is :merge new) (set (v) (vec-range 10000))");
  for (int i = 0; i < 300; ++i) {
    roe("(set (v) (vec-push (v) 1))");
  }
  EXPECT_LT(roe.pool().bytes(), kFewValueBytes);
  EXPECT_EQ(roe("(extract (vec-length (v)))"), "10300\n");
}

TEST(ValueCollection, FreesAllThatAnUndoneIterationMade) {
  for (const bool explains : {false, true}) {
    int polls = 0;
    InterpreterOptions options{.explains = explains};
    options.runner.on_progress = [&](const IterationReport&) {
      if (++polls == 5) {
        throw Stop{StopReason::MemoryLimit};
      }
    };
    Dialogue roe(options);
    roe(numbers_below(100) + R"((sort Is (Vec i64)) (datatype E (A) (K Is))
      (rule ((n x)) ((union (A) (K (vec-range (+ x 5000)))))))");
    const std::size_t before = roe.pool().bytes();
    roe("(run 1)");
    EXPECT_EQ(roe.interpreter.cut_short(), StopReason::MemoryLimit);
    EXPECT_EQ(roe.pool().bytes(), before);
    EXPECT_EQ(roe("(run 1) (print-size K)"), "100\n");
  }
}

// Each time it is called, this makes enough dead values for a collection.
constexpr std::string_view kLitter = R"(
  (sort Litter (Vec i64)) (ruleset litter) (function tick () i64 :merge (+ old new)) (set (tick) 0)
  (function waste () i64 :merge (+ (* 0 (vec-length (vec-range (+ {0} old)))) (+ old 1)))
  (rule ((= t (tick)) (< 0 (vec-length (vec-range (+ {0} t)))))
        ((set (tick) 1) (set (waste) 0) (set (waste) 0) (set (waste) 0)) :ruleset litter))";

TEST(ValueCollection, ChangesNoResult) {
  check_property(25, [](Choices& choices) {
    RandomPrograms programs(choices);
    const std::string first = programs.commands();
    const std::string second = programs.commands();
    const bool is_on_device = choices.one_in(3);
    InterpreterOptions options{.explains = choices.one_in(3)};
    const auto outcome = [&](int litter) {
      const auto device = is_on_device ? make_accelerator(emulated_card()) : nullptr;
      options.runner.accelerator = device.get();
      Dialogue roe(options);
      roe(RandomPrograms::declarations() + fmt::format(kLitter, litter) + "(push)" + first +
          "(run litter 3) (pop)" + second + "(run-schedule (repeat 2 (run litter) (run)))");
      expect_rebuilt(roe.graph());
      EXPECT_LT(roe.pool().bytes(), 2 * kFewValueBytes);
      const SnapshotImage image = capture_image(roe.graph());
      validate(ImageContents::of(image));
      return roe(RandomPrograms::dump());
    };
    EXPECT_EQ(outcome(300'000), outcome(1));
  });
}

TEST(ValueCollection, KeepsWhatLiteralsGlobalsAndSchedulersHold) {
  const auto device = make_accelerator(emulated_card());
  Dialogue roe({.runner = {.accelerator = device.get()}});
  EXPECT_EQ(roe(numbers_below(20) + fmt::format(kLitter, 300'000) + R"(
    (sort Texts (Vec String)) (relation text (String)) (relation real (f64)) (ruleset later)
    (let $global (vec-of (+ "glo" "bal")))
    (rule ((real y) (< y 9.25)) ((text "literal") (text (vec-get $global 0))) :ruleset later)
    (rule ((n x) (= s (to-string x)) (= y (* 0.5 (to-f64 x)))) ((text s) (real y)))
    (run-schedule (let-scheduler slow (back-off :match-limit 2 :ban-length 2))
                  (repeat 40 (run-with slow) (run litter)))
    (run later 1) (print-size text) (check (text "19") (text "literal") (text "global") (real 9.5)))"),
            "22\n");
  EXPECT_LT(roe.pool().bytes(), 2 * kFewValueBytes);
}

}  // namespace
}  // namespace roe::test
