#include <fmt/core.h>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSubstituted = R"(
    (datatype* (T (V i64) (N i64) (P T T) (Q T T :unextractable) (All Ts) (Bag B)) (sort Ts (Set T))
               (sort B (MultiSet T)))
    (sort Sigma (Map T T))
    (let $a (V 0)) (let $b (V 1)))";

std::string substituted(const std::string& commands, const InterpreterOptions& options = {}) {
  return error_of(kSubstituted + commands, options);
}

// A term's text, and the same with its variables replaced.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
std::pair<std::string, std::string> random_pair(Choices& choices, unsigned depth,
                                                const std::vector<std::string>& images) {
  if (depth == 0 || choices.one_in(4)) {
    const std::size_t leaf = choices.below(images.size() + 2);
    const std::string text = fmt::format("(V {})", leaf);
    return {text, leaf < images.size() ? images[leaf] : text};
  }
  const auto shape = choices.pick<std::string>(
      {"(P {} {})", "(Q {} {})", "(All (set-of {} {}))", "(Bag (multiset-of {} {}))"});
  const auto left = random_pair(choices, depth - 1, images);
  const auto right = random_pair(choices, depth - 1, images);
  return {fmt::format(fmt::runtime(shape), left.first, right.first),
          fmt::format(fmt::runtime(shape), left.second, right.second)};
}

TEST(Substitution, AgreesWithReplacingTextAndUnitesOnlyTheCopiesOfEqualTerms) {
  check_property(150, [](Choices& choices) {
    const std::vector images = {random_pair(choices, 2, {}).first,
                                random_pair(choices, 2, {}).first};
    const auto [first, first_image] = random_pair(choices, 4, images);
    const auto [second, second_image] = random_pair(choices, 4, images);
    EXPECT_EQ(substituted(fmt::format(
                  R"((constructor X (T T) T) (constructor Y (T T) T)
                     (let $e (X $a {0})) (union $e (Y {2} $b))
                     (let $r (unstable-subst $e (map-of $a {4} $b {5})))
                     (check (= $r (X {4} {1})) (= $r (Y {3} {5})) (!= $a $b)))",
                  first, first_image, second, second_image, images[0], images[1])),
              "no error");
  });
}

TEST(Substitution, CopiesACycleWithAWayOutAndRefusesOneWithoutBeforeAnyWrite) {
  EXPECT_EQ(substituted(R"((let $e (P $a $b)) (union $e (Q $e $b))
                           (let $r (unstable-subst $e (map-of $a (N 3))))
                           (check (= $r (Q $r $b)) (!= $r $e)))"),
            "no error");
  const std::string closed = R"((let $e (P $a $b)) (union $e (Q $e (P $a $a))) (delete (P $a $b)))";
  const std::string call = "(unstable-subst $e (map-of $a $b))";
  EXPECT_THAT(substituted(closed + call), HasSubstr("no class has a finite term"));
  EXPECT_EQ(substituted(closed + "(fail " + call + ") (fail (check (P $b $b)))"), "no error");
}

TEST(Substitution, KeepsSubsumedMarksAndFollowsFunctionValuesButNotFunctions) {
  EXPECT_EQ(run(kSubstituted + std::string(R"(
      (sort F (UnstableFn (T) T)) (constructor Call (F) T) (function seen (T) T :no-merge)
      (let $e (Call (unstable-fn "P" $a))) (union $e (P $a $a)) (subsume (P $a $a))
      (set (seen $a) $e)
      (extract (unstable-subst $e (map-of $a $b)) 5) (print-size seen) (print-size P))")),
            "(\n   (Call (unstable-fn \"P\" (V 1)))\n)\n1\n2\n");
}

TEST(Substitution, WorksModuloLaws) {
  EXPECT_EQ(substituted(R"((constructor S (T T) T :commutative :associative)
                           (let $e (S $a (S $b (N 1))))
                           (let $r (unstable-subst $e (map-of $a (S (N 2) (N 3)))))
                           (check (= $r (S (S (N 3) (N 1)) (S $b (N 2))))))"),
            "no error");
}

TEST(Substitution, StandsOnlyWhereItCanReadAndWrite) {
  const std::string call = "(unstable-subst x (map-of $a $b))";
  const std::string rule = "(rule ((= e (Q x x))) ((union e " + call + "))";
  EXPECT_EQ(substituted(rule + ":naive) (let $p (P $a $a)) (let $e (Q $p $p)) (run 1)" +
                        "(check (= $e (P $b $b)))"),
            "no error");
  EXPECT_THAT(substituted(rule + ")"), HasSubstr("only a rule marked :naive"));
  EXPECT_THAT(substituted(rule + ":naive)", {.explains = true}), HasSubstr("nothing can explain"));
  EXPECT_THAT(substituted("(check (Q x x) (= y " + call + "))"),
              HasSubstr("a query cannot use it"));
  EXPECT_THAT(
      substituted(R"((primitive s (T) T (unstable-subst _0 (map-insert (map-empty) (V 0) (V 1))))
                             (rewrite (Q x x) (s x)))"),
      HasSubstr("only a rule marked :naive"));
  EXPECT_THAT(substituted(R"((function f () T :merge (unstable-subst old (map-of $a new)))
                             (set (f) $a) (set (f) $b))"),
              HasSubstr("a :merge cannot use"));
  EXPECT_THAT(error_of("(extract (unstable-subst 1 2))"), HasSubstr("(Map DATATYPE DATATYPE)"));
}

using DeepSubstitution = Language;

TEST_F(DeepSubstitution, NeedsNoStackAndStopsAtTheRowLimit) {
  constexpr int kDepth = 100'000;
  rules.load_text(R"((sort Sigma (Map Expr Expr)) (relation root (Expr))
                     (rule ((root e)) ((unstable-subst e (map-of (Num 0) (Name "x")))) :naive))");
  Graph graph(rules);
  graph.add(rules.op("root")(long_sum(kDepth)));
  const std::size_t before = graph.rows();
  EXPECT_EQ(graph.run({.row_limit = before + 1000}).stop_reason, StopReason::RowLimit);
  EXPECT_LT(graph.rows(), before + 2000);
  graph.run({.iteration_limit = 1, .row_limit = kUnlimited});
  EXPECT_EQ(graph.rows(), before + kDepth);
}

}  // namespace
}  // namespace roe::test
