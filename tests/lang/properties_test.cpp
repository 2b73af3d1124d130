#include <fmt/core.h>

#include <bit>

#include "egraph/values/value_text.h"
#include "support/number_text.h"
#include "support/programs.h"
#include "support/source.h"

namespace roe::test {
namespace {

std::string random_literal(Choices& choices) {
  std::uint64_t bits = 0;
  std::string text;
  for (int i = 0; i < 4; ++i) {
    bits = bits << 16 | choices.below(65536);
    text += choices.pick<std::string>({"", "a", "\"", "\\", "\n", "\t", ";", ")", "é", "\\n", "“"});
  }
  const std::string integer = std::to_string(static_cast<std::int64_t>(bits) >> choices.below(64));
  return choices.pick<std::string>(
      {integer, f64_text(std::bit_cast<double>(bits)), quote(text),
       fmt::format("(rational {} 6)", integer),
       fmt::format("(bigrat (<< (bigint {}) 70) (bigint -9))", integer),
       fmt::format("(set-of {} 1 -1)", integer), fmt::format("(multiset-single {} 2)", quote(text)),
       fmt::format("(map-insert (map-empty) {} (A))", integer),
       "(pair true (unstable-fn \"G\" (N 1)))"});
}

TEST(Properties, WhatIsPrintedReadsBackAsTheSameValue) {
  check_property(200, [](Choices& choices) {
    RandomPrograms programs(choices);
    const std::string setup = fmt::format(
        "{} (sort S (Set i64)) (sort M (MultiSet String)) (sort D (Map i64 T)) (sort Fn "
        "(UnstableFn (T) T))"
        "(sort P (Pair bool Fn)) (let $x {})",
        RandomPrograms::declarations(),
        choices.one_in(4) ? programs.term(4) : random_literal(choices));
    const std::string printed = run(setup + "(extract $x)");
    ASSERT_EQ(run(fmt::format("{0} (check (= $x {1})) (extract {1})", setup, printed)), printed);
  });
}

TEST(Properties, NaiveAndSemiNaiveEvaluationAgree) {
  InterpreterOptions naive;
  naive.runner.naive = true;
  check_property(200, [&](Choices& choices) {
    RandomPrograms programs(choices);
    std::string program = RandomPrograms::declarations() + programs.commands();
    program += fmt::format("(union (A) {}) (run 1) {}", programs.term(1), RandomPrograms::dump());
    ASSERT_EQ(run(program), run(program, naive)) << program;
  });
}

TEST(Properties, PushAnythingPopChangesNothing) {
  check_property(150, [](Choices& choices) {
    RandomPrograms programs(choices);
    const std::string before = RandomPrograms::declarations() + programs.commands();
    const std::string anything =
        programs.commands() +
        "(delete (A)) (subsume (B)) (datatype New (Made T)) (let $x (Made (A)))";
    const std::string after =
        "(datatype New (Made)) (let $x (Made)) (run 1)" + RandomPrograms::dump();
    ASSERT_EQ(run(before + "(push)" + anything + "(pop)" + after), run(before + after))
        << before << anything;
  });
}

}  // namespace
}  // namespace roe::test
