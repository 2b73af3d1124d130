#include <fmt/core.h>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) {
    text += piece;
  }
  return text;
}

std::string nested(std::string_view open, std::string_view core, std::size_t depth) {
  return repeated(open, depth).append(core).append(depth, ')');
}

TEST(LargeInput, ATermAMillionDeepIsReadAddedExtractedAndPrinted) {
  const std::string term = nested("(S ", "(Z)", 1'000'000);
  EXPECT_TRUE(run("(datatype N (Z) (S N)) (extract " + term + ")") == term + '\n');
}

TEST(LargeInput, OtherDeepThingsNeedNoStack) {
  constexpr std::size_t kDepth = 50'000;
  EXPECT_EQ(run("(extract " + nested("(+ 1 ", "0", kDepth) + ")"), "50000\n");
  EXPECT_EQ(run("(datatype N (Z) (S N)) (Z) (rewrite (Z) " + nested("(S ", "(Z)", kDepth) +
                ") (run 1) (print-size S)"),
            "50000\n");
  EXPECT_EQ(run("(sort A (Vec i64)) (sort B (Vec f64)) (relation r (A)) (r " +
                nested("(vec-pop ", "(vec-empty)", kDepth) + ") (print-size r)"),
            "1\n");
  EXPECT_EQ(run("(datatype N (Z) (Y)) (sort F (UnstableFn () N)) (sort S (Set F)) (constructor "
                "Call (F) N) (constructor Id (N) N)"
                "(let $a " +
                nested("(unstable-fn \"Call\" ", "(unstable-fn \"Id\" (Z))", kDepth) +
                ")"
                "(let $b " +
                nested("(unstable-fn \"Call\" ", "(unstable-fn \"Id\" (Y))", kDepth) +
                ")"
                "(let $s (set-of $a $b)) (extract (set-length $s)) (union (Z) (Y)) (extract "
                "(set-length $s))"),
            "2\n1\n");
  EXPECT_THAT(error_of(nested("(", "", kDepth)), HasSubstr("expected a command"));
}

TEST(LargeInput, EachLimitHasItsRefusal) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(run-schedule " + nested("(seq ", "", 10'000) + ")", "nest at most 200 deep"},
      {nested("(fail ", "(pop)", 10'000), "nest at most 64 deep"},
      {"(datatype N (Z) (S N)) (check " + nested("(S ", "(Z)", 5000) + ")", "at most 5000 calls"},
      {"(extract (<< (bigint 1) 9223372036854775807))", "at most 1048576 bits"},
      {"(extract (pow (bigrat (bigint 3) (bigint 1)) (bigrat (bigint 99999999999) (bigint 1))))",
       "at most 1048576 bits"},
      {"(relation r (BigInt)) (r (bigint 2)) (rule ((r x)) ((r (* x x)))) (run 99)",
       "at most 1048576 bits"},
      {"(sort V (Vec i64)) (extract (vec-range 9999999999))", "at most 64 MiB"},
      {"(sort M (MultiSet i64)) (let $m (multiset-single 1 9223372036854775807)) (multiset-insert "
       "$m 2)",
       "fit an i64"},
      {"(sort F (UnstableFn () i64)) (extract (unstable-app " +
           nested("(unstable-fn \"unstable-app\" ", "(unstable-fn \"+\" 1 2)", 1000) + "))",
       "at most 200 deep"}};
  for (const auto& [program, cause] : cases) {
    EXPECT_THAT(error_of(program),
                testing::AllOf(testing::StartsWith("test.egg:1:"), HasSubstr(cause)));
  }
}

TEST(LargeInput, ATermThatIsExponentialAsTextIsRefusedOrPrintedWithLets) {
  std::string program = "(datatype T (L) (P T T)) (let $x0 (L))";
  for (int level = 1; level <= 70; ++level) {
    program += fmt::format("(let $x{0} (P $x{1} $x{1}))", level, level - 1);
  }
  EXPECT_THAT(error_of(program + "(extract $x70)"), HasSubstr("--print-lets"));
  EXPECT_EQ(run(program + "(extract $x9)").size(), 512 * 3 + 511 * 5 + 1);
  InterpreterOptions options;
  options.print_lets = true;
  EXPECT_EQ(run(program + "(extract $x3)", options),
            "(let $t0 (P (L) (L)))\n(let $t1 (P $t0 $t0))\n(P $t1 $t1)\n");
  EXPECT_EQ(std::ranges::count(run(program + "(extract $x70)", options), '\n'), 70);
}

}  // namespace
}  // namespace roe::test
