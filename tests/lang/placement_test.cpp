#include "lang/embedding.h"
#include "roe/lang/adapter.h"
#include "roe/lang/commands.h"

namespace roe::test {
namespace {

// One block, in which a node is its own position. A built node stands just before its root.
class Placing : public Language {
 protected:
  Term leaf(double node) {
    return ir.lift(node, [&](double at) { return ir.opaque(at, typed, {32}); });
  }

  Term lift(double node, const Term& term) {
    return ir.lift(node, [&](double) { return term; });
  }

  std::vector<double> place(const std::vector<double>& roots, const std::vector<Term>& terms) {
    const auto build = [&](const Term& term, std::span<const double> operands,
                           double root) -> std::optional<double> {
      if (term.is(name)) {
        return std::nullopt;
      }
      built.emplace_back(operands.begin(), operands.end());
      return root - 1 + (static_cast<double>(built.size()) / 8);
    };
    return ir.place(roots, terms, std::less(), build);
  }

  const Op typed = rules.add_constructor("Typed", {Sort::i64(), Sort::i64()}, expr);
  Adapter<double> ir;
  std::vector<std::vector<double>> built;
};

using Nodes = std::vector<double>;

TEST_F(Placing, KeepsARootWhoseTermNeedsALaterLeaf) {
  const Term early = leaf(1);
  const Term late = leaf(3);
  lift(2, add(early, early));
  lift(4, add(late, early));
  EXPECT_EQ(early[1].as_i64(), 32);
  EXPECT_EQ(place({2, 4}, {mul(early, late), mul(early, late)}), (Nodes{2, 3.125}));
  EXPECT_EQ(built, (std::vector<Nodes>{{1, 3}}));
}

TEST_F(Placing, BuildsAgainWhatOnlyALaterNodeComputesAndThenSharesIt) {
  const Term input = leaf(1);
  lift(2, add(input, input));
  const Term square = lift(3, mul(input, input));
  lift(4, add(square, input));
  EXPECT_EQ(place({2, 3, 4}, {square, square, add(square, square)}), (Nodes{1.125, 1.125, 3.25}));
  EXPECT_EQ(built, (std::vector<Nodes>{{1, 1}, {3, 3}}));
}

TEST_F(Placing, KeepsWhatIsUnchangedOrRefusedAndFollowsReplacements) {
  const Term input = leaf(1);
  const Term sum = lift(2, add(input, input));
  lift(3, mul(input, sum));
  lift(4, mul(sum, sum));
  EXPECT_EQ(place({2, 3, 4}, {sum, add(x, input), sum}), (Nodes{2, 3, 2}));
  EXPECT_EQ(place({2, 4}, {input, sum}), (Nodes{1, 1}));
  EXPECT_TRUE(built.empty());
  EXPECT_ERROR(place({2}, {}), "cannot place 0 terms at 1 roots");
  EXPECT_ERROR(place({2}, {typed(99, 32)}), "did not come from this adapter");
}

TEST_F(Placing, AnOpWithSeveralResultsIsBuiltOnce) {
  const Op result = rules.add_constructor("Result", {Sort::i64(), expr}, expr);
  const Term input = leaf(1);
  const Term whole = add(input, input);
  lift(2, ir.result(result, 0, whole));
  lift(3, mul(input, input));
  lift(4, mul(input, whole));
  EXPECT_EQ(ir.original(whole), 2);
  EXPECT_EQ(place({3}, {result(1, whole)}), Nodes{2.125});
  const Term other = add(input, whole);
  built.clear();
  place({3, 4}, {result(0, other), result(1, other)});
  EXPECT_EQ(built, (std::vector<Nodes>{{1, 2}, {2.125}, {2.125}}));
}

TEST(AttributeMap, GivesBackWhatItWasGivenAndBuildsTheRest) {
  AttributeMap<std::string> names;
  const auto length = [](const std::string& text) { return Term(text.size()); };
  const auto stars = [](const Term& term) {
    return std::string(static_cast<std::size_t>(term.as_i64()), '*');
  };
  EXPECT_EQ(names.term_of("ab", length), Term(2));
  EXPECT_EQ(names.value_of(2, stars), "ab");
  EXPECT_EQ(names.value_of(3, stars), "***");
  EXPECT_EQ(names.term_of("***", length), Term(3));
  EXPECT_ERROR(names.term_of("cd", length), "two different attributes have the term 2");
  const std::function<std::string(const Term&)> endless = [&](const Term& term) {
    return names.value_of(term.as_i64() + 1, endless);
  };
  EXPECT_ERROR(names.value_of(9, endless), "may nest at most 500 deep");
  EXPECT_EQ(names.value_of(9, stars), "*********");
}

TEST(CommandWords, AreTheNamesInOrderWithoutLiteralsOrComments) {
  const Commands commands("(run 1) ; no\n(rewrite (@\"a b\" x \"text\") x :name \"n\")");
  EXPECT_THAT(commands.words(), testing::ElementsAre("run", "rewrite", "a b", "x", "x", ":name"));
  EXPECT_THAT(commands[0].words(), testing::ElementsAre("run"));
}

}  // namespace
}  // namespace roe::test
