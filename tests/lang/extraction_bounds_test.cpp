#include <fmt/core.h>

#include "support/dialogue.h"
#include "support/programs.h"

namespace roe::test {
namespace {

TEST(Extracting, IgnoresLongMultisetsThatItDoesNotReach) {
  for (const ExtractionMethod method : {ExtractionMethod::Tree, ExtractionMethod::Greedy}) {
    Dialogue roe({.extraction = {.method = method}});
    roe(numbers_below(300) + R"((sort B (MultiSet i64)) (sort Bs (Vec B))
      (datatype E (A) (Far :cost 1000) (Bag B) (Bags Bs))
      (Bag (multiset-single 1 100000000)) (Bags (vec-of (multiset-single 2 100)))
      (rule ((n x)) ((Bag (multiset-single x 16000000)))) (run 1))");
    EXPECT_EQ(roe("(extract (A))"), "(A)\n");
    EXPECT_THAT(roe("(extract (Bags (vec-of (multiset-single 2 100))))"),
                testing::StartsWith("(Bags (vec-of (multiset-of 2 2 2 "));
    EXPECT_THAT(error_from([&] { roe("(extract (Bag (multiset-single 1 100000000)))"); }),
                testing::HasSubstr("a multiset that is too long to print"));
    EXPECT_EQ(roe("(union (Far) (Bag (multiset-single 1 100000000))) (extract (Far))"), "(Far)\n");
  }
}

TEST(Extracting, RefusesVariantsThatAreTooLongTogether) {
  std::string program = numbers_below(9) + "(datatype E (A) (P E E) (V i64 E)) (let $t0 (A))";
  for (int i = 0; i < 26; ++i) {
    program += fmt::format("(let $t{1} (P $t{0} $t{0}))", i, i + 1);
  }
  program += "(rule ((n x)) ((union (V -1 $t26) (V x $t26)))) (run 1)";
  for (const char* command :
       {"(extract (V 0 $t26) 9)", "(multi-extract 1 $t26 $t26 $t26 $t26 $t26)"}) {
    EXPECT_THAT(error_of(program + command),
                testing::HasSubstr("together these variants are longer"));
    EXPECT_EQ(error_of(program + command, {.print_lets = true}), "no error");
  }
}

TEST(Extracting, WarnsOnceOfANegativeCost) {
  Dialogue roe;
  roe("(with-dynamic-cost (datatype E (Num i64) (Neg E))) (set-cost (Num 1) 0) (extract (Num 1))");
  EXPECT_EQ(roe.warnings, "");
  EXPECT_EQ(roe("(set-cost (Neg (Num 1)) -5) (extract (Num 1)) (extract (Num 2))"),
            "(Num 1)\n(Num 2)\n");
  EXPECT_EQ(
      roe.warnings,
      "warning: `set-cost` gave (Neg (Num 1)) the cost -5, which is ignored: it is negative\n");
}

TEST(UnknownFunctions, AreToldToDeclareASortOnlyIfOneWouldHelp) {
  for (const auto& [name, hint] : std::vector<std::pair<std::string, std::string>>{
           {"unstable-app", "(UnstableFn ...)"},
           {"vec-range", "(Vec i64)"},
           {"map-get", "(Map ...)"},
           {"unstable-multiset-reduce", "(UnstableFn (ELEMENT ELEMENT) ELEMENT)"}}) {
    EXPECT_THAT(error_of("(sort Ts (Vec String)) (extract (" + name + " 1))"),
                testing::HasSubstr(hint));
  }
  for (const std::string name : {"unstable-frobnicate", "vec-reverse", "set-up"}) {
    EXPECT_THAT(error_of("(extract (" + name + " 1))"),
                testing::Not(testing::HasSubstr("needs a sort")));
  }
}

}  // namespace
}  // namespace roe::test
