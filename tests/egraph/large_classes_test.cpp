// A large class may keep its id in a union, and no program can tell.

#include <fmt/core.h>

#include <random>

#include "support/dialogue.h"
#include "support/invariants.h"
#include "support/programs.h"

namespace roe::test {
namespace {

std::string uses_of_numbers(int count) {
  std::string program = "(datatype T (N i64) (V i64) (Add T T) (F T))";
  for (int i = 0; i < count; ++i) {
    program += fmt::format("(let $n{0} (N {0})) (Add $n{0} (V {0})) (F $n{0})", i);
  }
  return program;
}

std::string unions_from_the_youngest(int from, int to) {
  std::string program;
  for (int i = from; i > to; --i) {
    program += fmt::format("(union $n{} $n{})", i, i - 1);
  }
  return program;
}

TEST(LargeClasses, AChainOfUnionsRewritesFewRows) {
  Dialogue roe;
  roe(uses_of_numbers(1000) + unions_from_the_youngest(999, 500));
  const Table& sums = roe.graph().table(*roe.interpreter.names().find<TableId>("Add"));
  const Epoch before = roe.graph().epoch();
  roe(unions_from_the_youngest(500, 499));
  EXPECT_EQ(sums.size() - sums.first_after(before), 1);
  expect_rebuilt(roe.graph());
}

TEST(LargeClasses, TheOldestIdLeadsAgainWhenOrderIsAskedFor) {
  const std::string start = uses_of_numbers(600) + unions_from_the_youngest(599, 0);
  EXPECT_EQ(run(start + "(extract (ordering-min (V 0) $n599))"), "(N 0)\n");
  EXPECT_EQ(run(start + "(sort Ts (Set T)) (extract (set-get (set-of (V 0) $n599) 0))"), "(N 0)\n");
}

TEST(LargeClasses, ProgramsPrintWhatTheyWouldWithOldestLeaders) {
  const std::vector<std::string> observers = {
      R"((function total () i64 :merge (+ old new)) (rule ((Add a b)) ((set (total) 1))) (run 1)
         (union $n599 (V 450)) (run 1) (extract (total)))",
      "(run-schedule (let-scheduler s (back-off :match-limit 300)) (repeat 2 (run-with s)))",
      R"((function first (T) i64 :merge old) (set (first $n599) 1) (set (first $n0) 2)
         (union $n0 $n599) (extract (first $n0)))",
      "(delete (Add (V 599) $n599)) (run 1)", "(check (= (ordering-max $n599 (V 400)) (V 400)))"};
  for (unsigned seed = 0; seed < observers.size(); ++seed) {
    std::mt19937 random(seed);
    std::string program = uses_of_numbers(600) + "(rewrite (Add a b) (Add b a)) (run 1)" +
                          unions_from_the_youngest(599, 300) + "(push)" + observers[seed];
    for (int i = 0; i < 50; ++i) {
      const auto first = random() % 600;
      program += fmt::format("(union $n{} $n{})", first, random() % 600);
    }
    program +=
        "(run 1) (print-size) (pop)" + unions_from_the_youngest(300, 0) + "(run 1) (print-size)";
    Dialogue large;
    Dialogue oldest;
    oldest.graph().need_oldest_leaders();
    EXPECT_EQ(large(program), oldest(program)) << observers[seed];
    EXPECT_EQ(large.graph().leader_count(), oldest.graph().leader_count());
    expect_rebuilt(large.graph());
  }
}

}  // namespace
}  // namespace roe::test
