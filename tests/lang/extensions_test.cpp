// What egglog-experimental's forms mean.

#include <fmt/core.h>

#include "support/dialogue.h"
#include "support/invariants.h"
#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

std::string extended(const std::string& program, const InterpreterOptions& options = {}) {
  return run(R"((datatype M (N i64) (F M) (G M M)) (relation r (i64))
                (function f (i64) i64 :merge (max old new)))" +
                 program,
             options);
}

TEST(DefinedPrimitives, ComputeReadAndAddTerms) {
  EXPECT_EQ(extended(R"((primitive half i64 i64 (/ _0 2)) (primitive term (i64) M (N (half _0)))
                        (r 8) (r 9) (rule ((r x) (= 4 (half x))) ((F (term x)))) (run 1)
                        (print-size F) (extract (term 8)))"),
            "1\n(N 4)\n");
  EXPECT_EQ(extended(R"((let $base 10) (primitive look (i64) i64 (+ $base (f _0)))
                        (r 1) (rule ((r x) (= y (look x))) ((N y)) :naive) (run 1) (print-size N)
                        (set (f 1) 5) (run 1) (check (N 15)))"),
            "0\n");
}

TEST(DefinedPrimitives, EndWithTheirScope) {
  EXPECT_EQ(extended("(push) (primitive p () i64 1) (pop) (primitive p () i64 2) (extract (p))"),
            "2\n");
}

TEST(DefinedPrimitives, KeepToTheLimits) {
  std::string program = "(primitive p0 (i64) i64 _0)";
  for (int i = 1; i < 80; ++i) {
    program += fmt::format("(primitive p{0} (i64) i64 (p{1} (p{1} _0)))", i, i - 1);
  }
  Dialogue roe({.runner = {.limits = {.seconds = 0.05}}});
  roe(program + "(relation r (i64)) (r 1) (rule ((r x)) ((r (p79 x)))) (run 1)");
  EXPECT_EQ(roe.interpreter.cut_short(), StopReason::TimeLimit);
}

TEST(FreshClasses, AreOneForEachMatchAndCall) {
  EXPECT_EQ(extended(R"((rule ((r x)) ((G (unstable-fresh! M) (unstable-fresh! M))) :naive)
                        (r 1) (r 2) (run 3) (print-size G) (fail (check (G a a)))
                        (extract (get-size!)) (extract (get-node-size!)))"),
            "2\n4\n2\n");
  EXPECT_EQ(extended(R"((G (N 1) (N 2)) (G (N 1) (N 3))
                        (rule ((G x _)) ((F (unstable-fresh! M :unextractable)))) (run 1)
                        (print-size F) (union (N 2) (N 3)) (print-size F))"),
            "2\n1\n");
}

TEST(KeepBest, LeavesTheNamedRowsAndTheirBestTerms) {
  Dialogue roe;
  roe(R"((datatype M (N i64) (F M) (G M M)) (relation root (M)) (let $a (G (N 1) (N 2)))
         (union $a (F (F (F (F (F (N 3))))))) (root $a) (N 9) (rewrite (G x y) (G y x)) (run 2))");
  EXPECT_EQ(roe(R"((keep-best "root") (print-size) (extract (get-size!)))"),
            "((F 0)\n (G 1)\n (N 2)\n (root 1))\n4\n");
  expect_rebuilt(roe.graph());
  EXPECT_EQ(roe("(run 1) (print-size G) (fail (check (root $a)))"), "2\n");
}

TEST(KeepBest, KeepsNamedGlobalsAndCanCountSharing) {
  const std::string start = R"((constructor Big () M :cost 5) (constructor One () M :cost 8)
                               (let $a (G (Big) (Big))) (union $a (One)))";
  EXPECT_EQ(extended(start + R"((keep-best "$a") (extract $a) (print-size Big))"), "(One)\n0\n");
  EXPECT_EQ(extended(start + R"((keep-best "$a" :extractor greedy-dag) (extract $a))"),
            "(G (Big) (Big))\n");
}

TEST(GreedyDag, OrdersVariantsByDagCostWithoutCycles) {
  EXPECT_EQ(extended(R"((constructor Big () M :cost 5) (constructor One () M :cost 8)
                        (let $a (G (Big) (Big))) (union $a (One)) (union $a (F $a))
                        (extract $a :extractor greedy-dag) (extract $a 5 :extractor greedy-dag))"),
            "(G (Big) (Big))\n(\n   (G (Big) (Big))\n   (One)\n)\n");
}

TEST(MultiExtract, NamesWhatItsVariantsShare) {
  const std::string expected = R"((let (
   (?t0 (N 1))
   (?t1 (F ?t0))
 )
 (
   (
      (G ?t1 ?t1)
   )
   (
      ?t0
   )
   (
      5
   )
 ))
)";
  for (const char* extractor : {"", ":extractor greedy-dag"}) {
    EXPECT_EQ(extended(fmt::format("(multi-extract 2 :dag (G (F (N 1)) (F (N 1))) (N 1) 5 {})",
                                   extractor)),
              expected);
  }
}

TEST(ScheduledCommands, RunInEveryPassAndKeepNoLoopGoing) {
  EXPECT_EQ(extended(R"((run-schedule (repeat 3 (print-size N) (eval (N (get-size! "N"))))))"),
            "0\n1\n2\n");
  EXPECT_EQ(extended(R"((run-schedule (saturate (print-size N) (eval (N (get-size! "N"))))))"),
            "0\n");
}

TEST(ScheduledCommands, PopRestoresRulesAndSchedulers) {
  EXPECT_EQ(extended(R"((r 1) (r 2) (rule ((r x)) ((N x)))
                        (run-schedule (let-scheduler s (back-off))
                          (repeat 2 (push) (run-with s) (print-size N) (pop) (print-size N))
                          (push) (let-scheduler t (back-off)) (run-with t) (pop) (run-with t)
                          (print-size N)))"),
            "2\n0\n2\n0\n2\n");
}

TEST(ScheduledCommands, StillRunAfterALimit) {
  const InterpreterOptions limited{.runner = {.limits = {.rows = 50}}};
  EXPECT_EQ(extended(R"((rule ((N x)) ((N (+ x 1)))) (N 0)
                        (run-schedule (repeat 9 (push) (saturate (run)) (extract 1) (pop)))
                        (print-size N))",
                     limited),
            "1\n1\n");
  EXPECT_EQ(
      extended(R"((run-schedule (repeat 1000000000000 (eval (N (get-size!))))) (print-size N))",
               limited),
      "51\n");
}

TEST(LastingSchedulers, KeepTheirBansAndFollowPop) {
  EXPECT_EQ(extended(R"((r 1) (r 2) (r 3) (rule ((r x)) ((N x)))
                        (let-scheduler s (back-off :match-limit 1 :ban-length 2))
                        (run-schedule (run-with s)) (push) (run-schedule (run-with s)) (print-size N)
                        (run-schedule (run-with s)) (print-size N) (pop)
                        (run-schedule (run-with s)) (print-size N))"),
            "0\n3\n0\n");
}

TEST(LastingSchedulers, LoseNoMatchWhenAStepIsUndone) {
  EXPECT_EQ(extended(R"((r 1) (r 2) (relation armed ()) (rule ((r x)) ((N x)))
                        (rule ((armed)) ((panic "stop")))
                        (let-scheduler s (back-off :match-limit 1 :ban-length 1))
                        (run-schedule (run-with s)) (armed) (fail (run-schedule (run-with s)))
                        (delete (armed)) (run-schedule (saturate (run-with s))) (print-size N))"),
            "2\n");
}

TEST(NodeLimit, IsCheckedBetweenRules) {
  EXPECT_EQ(extended(R"((r 1) (r 2) (rule ((r x)) ((N x))) (rule ((r x)) ((F (N x))))
                        (run-schedule (let-scheduler s (back-off :node-limit 2))
                                      (saturate (run-with s)))
                        (print-size N) (print-size F))"),
            "2\n0\n");
}

TEST(Repeat, GoesOnForARuleThatComesOffItsBan) {
  EXPECT_EQ(extended(R"((r 1) (r 2) (N 1) (N 2) (rule ((r x)) ((N x)))
                        (let-scheduler s (back-off :match-limit 1 :ban-length 1))
                        (run-schedule (run-with s)) (r 3) (run-schedule (repeat 9 (run-with s)))
                        (print-size N))"),
            "3\n");
}

TEST(Sizes, CountGlobalsAndHiddenTables) {
  EXPECT_EQ(extended(R"((let $a (N 1)) (r 1) (constructor h () M :internal-hidden) (h)
                        (extract (get-size!)) (extract (get-node-size!))
                        (extract (get-size! "$a" "N" "N" "none")))"),
            "4\n1\n3\n");
}

TEST(CostTables, AreFoundByNameInEitherOrder) {
  EXPECT_EQ(extended(R"((function cost_table_N (i64) i64 :no-merge) (set (cost_table_N 1) 9)
                        (function cost_table_Z (i64) i64 :no-merge) (constructor Z (i64) M :cost 20)
                        (union (N 1) (F (N 2))) (extract (N 1))
                        (union (N 2) (Z 2)) (set-cost (Z 2) 0) (extract (N 2)))"),
            "(F (N 2))\n(Z 2)\n");
  EXPECT_EQ(extended(R"((function cost_table_N (i64) f64 :no-merge) (set (cost_table_N 1) 9.0)
                        (union (N 1) (F (N 2))) (extract (N 1)))"),
            "(N 1)\n");
}

TEST(OptionalValues, FollowUnions) {
  EXPECT_EQ(extended(R"((sort O (Maybe M)) (relation o (O)) (o (maybe-some (N 1)))
                        (o (maybe-some (N 2))) (o (maybe-none)) (union (N 1) (N 2)) (print-size o))"),
            "2\n");
}

TEST(SubsumedRows, AreMatchedOnRequestAndAreThenNew) {
  EXPECT_EQ(extended(R"((function seen () i64 :merge (+ old new)) (N 1)
                        (rule ((N x)) ((set (seen) 1)) :internal-include-subsumed) (run 1)
                        (subsume (N 1)) (run 2) (extract (seen)))"),
            "2\n");
}

TEST(TableStatistics, DescribeEachPairOfColumns) {
  const std::string text = extended(
      "(G (N 1) (N 1)) (G (N 1) (N 2)) (G (N 1) (N 3)) (G (N 2) (N 3)) (print-table-stats G)");
  EXPECT_THAT(text, testing::StartsWith(R"(((G
   (size 4)
   (columns
     (0 M 2)
     (1 M 3)
     (2 M 4))
   (out-degrees
     (0 1 (min 1) (p25 1.5000) (median 2.0000) (mean 2.0000) (p75 2.5000) (max 3))
)"));
  EXPECT_THAT(text, testing::EndsWith("(2 (0 1) (min 1) (p25 1.0000) (median 1.0000) (mean 1.0000) "
                                      "(p75 1.0000) (max 1)))))\n"));
}

TEST(Statistics, HaveALineForEachRule) {
  const std::string text = extended(R"((r 1) (r 2) (rule ((r x)) ((N x)) :name "kept")
                                       (push) (rewrite (N x) (F (N x))) (run 2) (pop)
                                       (rule ((G x y)) () :name "idle") (run 1) (print-stats))");
  EXPECT_THAT(text, testing::ContainsRegex("Rule kept: search and apply [0-9.]+s, num matches 4"));
  EXPECT_THAT(text, testing::ContainsRegex("Rule .rewrite .N x[^\n]* num matches 2"));
  EXPECT_THAT(text, testing::ContainsRegex("Rule idle: [^\n]* num matches 0"));
}

TEST(OlderForms, SetUnitesAndUnstableCostSetsACost) {
  const std::string start = "(datatype M (A) (B) (C)) (set (A) (B))";
  Dialogue roe;
  EXPECT_EQ(roe(start + "(set (C) (B)) (extract (C)) (rule () ((unstable-cost (A) 7))) (run 1)"
                        "(extract (C))"),
            "(A)\n(B)\n");
  EXPECT_THAT(roe.warnings, HasSubstr("as `union`"));
  EXPECT_EQ(roe.warnings.find("as `union`"), roe.warnings.rfind("as `union`"));
  EXPECT_THAT(roe.warnings, HasSubstr("as `set-cost`"));
  EXPECT_THAT(error_of(start, {.strict = true}), HasSubstr("use `union`"));
}

}  // namespace
}  // namespace roe::test
