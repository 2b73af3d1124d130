#include <fmt/core.h>

#include <map>
#include <sstream>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

// The checker shares nothing with the engine: it reads the printed terms, and rewrites them as
// lists of tokens. A variable is a token that starts with `?`.
using Tokens = std::vector<std::string>;

Tokens tokens_of(const std::string& term) {
  std::string spaced;
  for (const char c : term) {
    spaced += c == '(' || c == ')' ? std::string{' ', c, ' '} : std::string{c};
  }
  std::istringstream stream(spaced);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::size_t end_of_subterm(const Tokens& tokens, std::size_t at) {
  int depth = 0;
  do {
    depth += tokens.at(at) == "(" ? 1 : (tokens.at(at) == ")" ? -1 : 0);
    ++at;
  } while (depth != 0);
  return at;
}

// Takes the subterm at `position` out of the term, and returns it.
Tokens cut_out(Tokens& term, const std::vector<std::uint32_t>& position) {
  std::size_t at = 0;
  for (const std::uint32_t child : position) {
    at += 2;
    for (std::uint32_t skipped = 0; skipped < child; ++skipped) {
      at = end_of_subterm(term, at);
    }
  }
  const auto first = term.begin() + static_cast<std::ptrdiff_t>(at);
  const auto last = term.begin() + static_cast<std::ptrdiff_t>(end_of_subterm(term, at));
  Tokens subterm(first, last);
  term.insert(term.erase(first, last), "HOLE");
  return subterm;
}

bool matches_pattern(const Tokens& pattern, const Tokens& term,
                     std::map<std::string, Tokens>& bindings) {
  std::size_t at = 0;
  for (const std::string& token : pattern) {
    if (at == term.size() || (token[0] == '?' ? term[at] == ")" : token != term[at])) {
      return false;
    }
    const std::size_t end = token[0] == '?' ? end_of_subterm(term, at) : at + 1;
    const Tokens value(term.begin() + static_cast<std::ptrdiff_t>(at),
                       term.begin() + static_cast<std::ptrdiff_t>(end));
    if (token[0] == '?' && bindings.try_emplace(token, value).first->second != value) {
      return false;
    }
    at = end;
  }
  return at == term.size();
}

using Rewrites = std::map<std::string, std::pair<std::string, std::string>>;

bool is_valid_step(const Rewrites& rules, const std::string& before,
                   const Explanation::Step& step) {
  Tokens from = tokens_of(before);
  Tokens to = tokens_of(step.term);
  Tokens left = cut_out(from, step.position);
  Tokens right = cut_out(to, step.position);
  if (step.is_reversed) {
    std::swap(left, right);
  }
  std::map<std::string, Tokens> bindings;
  const auto& [left_side, right_side] = rules.at(step.rule);
  return from == to && matches_pattern(tokens_of(left_side), left, bindings) &&
         matches_pattern(tokens_of(right_side), right, bindings);
}

void expect_valid(const Rewrites& rules, const Explanation& explanation, const std::string& first,
                  const std::string& last) {
  std::string term = explanation.start;
  ASSERT_EQ(term, first);
  for (const Explanation::Step& step : explanation.steps) {
    ASSERT_TRUE(is_valid_step(rules, term, step))
        << term << " to " << step.term << " by " << step.rule;
    term = step.term;
  }
  ASSERT_EQ(term, last);
}

std::string rules_text(const Rewrites& rules) {
  std::string text;
  for (const auto& [name, sides] : rules) {
    text += fmt::format("(rewrite {} {} :name \"{}\")\n", sides.first, sides.second, name);
  }
  return text;
}

// An interpreter that keeps its last output.
struct Explaining {
  const printed::Output& run(const std::string& text) {
    interpreter.run({"test.egg", text});
    return last;
  }
  Explanation explain(const std::string& a, const std::string& b) {
    return std::get<Explanation>(run(fmt::format("(explain {} {})", a, b)));
  }

  printed::Output last = printed::Size{};
  Interpreter interpreter{
      {.explains = true, .on_output = [this](const printed::Output& output) { last = output; }}};
};

std::string explained(const std::string& program) { return run(program, {.explains = true}); }
std::string blamed(const std::string& program) { return error_of(program, {.explains = true}); }

TEST(Explanation, TheCheckerRefusesWrongSteps) {
  const Rewrites rules = {{"swap", {"(G ?x ?y)", "(G ?y ?x)"}}, {"twice", {"(G ?x ?x)", "?x"}}};
  EXPECT_TRUE(is_valid_step(rules, "(F (G (A) (B)))",
                            {.term = "(F (G (B) (A)))", .position = {0}, .rule = "swap"}));
  EXPECT_FALSE(is_valid_step(rules, "(F (G (A) (B)))",
                             {.term = "(F (G (B) (B)))", .position = {0}, .rule = "swap"}));
  EXPECT_FALSE(is_valid_step(rules, "(H (G (A) (B)) (A))",
                             {.term = "(H (G (B) (A)) (B))", .position = {0}, .rule = "swap"}));
  EXPECT_FALSE(
      is_valid_step(rules, "(G (A) (B))", {.term = "(A)", .position = {}, .rule = "twice"}));
  EXPECT_FALSE(
      is_valid_step(rules, "(A)", {.term = "(G (A) (A))", .position = {}, .rule = "twice"}));
}

TEST(Explanation, EveryStepOfARandomSystemReplays) {
  std::size_t steps = 0;
  check_property(150, [&](Choices& choices) {
    RandomPrograms programs(choices);
    Rewrites rules;
    for (std::uint32_t count = 2 + choices.below(5); count != 0; --count) {
      const std::string left =
          programs.term(1 + choices.below(2), {"?x", "?y", "?z"}, {"(F #)", "(G # #)", "(H # #)"});
      std::vector<std::string> bound;
      std::ranges::copy_if(tokens_of(left), std::back_inserter(bound),
                           [](const std::string& token) { return token[0] == '?'; });
      rules[fmt::format("r{}", count)] = {left, programs.term(choices.below(3), bound)};
    }
    const std::vector<std::string> starts = {programs.term(3), programs.term(3), programs.term(2)};
    const std::string program =
        RandomPrograms::declarations() + rules_text(rules) + starts[0] + starts[1] + starts[2] +
        (choices.one_in(3) ? "(run-schedule (let-scheduler s (back-off :match-limit 2 :ban-length "
                             "1)) (repeat 4 (run-with s)))"
                           : "(run 3)");
    Explaining session;
    ASSERT_EQ(printed::to_text(session.run(program + "(print-size)")),
              run(program + "(print-size)"));
    for (const std::string& start : starts) {
      const auto variants =
          std::get<printed::Variants>(session.run(fmt::format("(extract {} 6)", start)));
      for (const printed::TermText& term : variants.terms) {
        std::string variant;
        term.write([&](std::string_view piece) { variant += piece; });
        const Explanation explanation = session.explain(start, variant);
        expect_valid(rules, explanation, start, variant);
        steps += explanation.steps.size();
      }
    }
  });
  EXPECT_GT(steps, 500);
}

TEST(Explanation, NamesTheOneUnsoundRuleAmongThirty) {
  const std::vector<std::pair<std::string, std::string>> laws = {
      {"(Add ?a ?b)", "(Add ?b ?a)"},
      {"(Mul ?a ?b)", "(Mul ?b ?a)"},
      {"(Add ?a (Add ?b ?c))", "(Add (Add ?a ?b) ?c)"},
      {"(Mul ?a (Mul ?b ?c))", "(Mul (Mul ?a ?b) ?c)"},
      {"(Add ?a (N 0))", "?a"},
      {"(Mul ?a (N 1))", "?a"},
      {"(Mul ?a (N 0))", "(N 0)"},
      {"(Sub ?a ?a)", "(N 0)"},
      {"(Sub ?a (N 0))", "?a"},
      {"(Sub ?a ?b)", "(Add ?a (Neg ?b))"},
      {"(Neg (Neg ?a))", "?a"},
      {"(Neg (N 0))", "(N 0)"},
      {"(Add ?a (Neg ?a))", "(N 0)"},
      {"(Mul ?a (Neg ?b))", "(Neg (Mul ?a ?b))"},
      {"(Neg (Add ?a ?b))", "(Add (Neg ?a) (Neg ?b))"},
      {"(Mul ?a (Add ?b ?c))", "(Add (Mul ?a ?b) (Mul ?a ?c))"},
      {"(Add (Mul ?a ?b) (Mul ?a ?c))", "(Mul ?a (Add ?b ?c))"},
      {"(Add ?a ?a)", "(Mul (N 2) ?a)"},
      {"(Sq ?a)", "(Mul ?a ?a)"},
      {"(Sq (Neg ?a))", "(Sq ?a)"},
      {"(Exp (N 0))", "(N 1)"},
      {"(Exp (Add ?a ?b))", "(Mul (Exp ?a) (Exp ?b))"},
      {"(Exp (Neg ?a))", "(Neg (Exp ?a))"},  // The 23rd, and false.
      {"(Abs (Neg ?a))", "(Abs ?a)"},
      {"(Abs (Abs ?a))", "(Abs ?a)"},
      {"(Abs (Sq ?a))", "(Sq ?a)"},
      {"(Abs (Exp ?a))", "(Exp ?a)"},
      {"(Abs (N 0))", "(N 0)"},
      {"(Mul (Half ?a) (N 2))", "?a"},
      {"(Half (Add ?a ?a))", "?a"}};
  Rewrites rules;
  for (const auto& law : laws) {
    rules[fmt::format("law{}", rules.size() + 1)] = law;
  }
  ASSERT_EQ(rules.size(), 30);
  Explaining session;
  session.run(
      "(datatype E (N i64) (X) (Add E E) (Sub E E) (Mul E E) (Neg E) (Sq E) (Exp E) (Abs E) (Half "
      "E))" +
      rules_text(rules) +
      "(Half (Add (Exp (Neg (Sub (X) (X)))) (N 1))) (Half (N 0)) (Half (Add (N 0) (N 0))) (run 9 "
      ":until (= (N 0) (N 1)))");
  const Explanation explanation = session.explain("(N 0)", "(N 1)");
  expect_valid(rules, explanation, "(N 0)", "(N 1)");
  EXPECT_THAT(explanation.to_text(), HasSubstr("; law23 at test.egg:"));
}

TEST(Explanation, StartsFromWhatAGlobalWasWrittenAsAndGivesFacts) {
  EXPECT_EQ(explained(R"((datatype E (N i64) (Div E E) (Id E)) (function sign (E) i64 :no-merge)
(rule ((= d (Div a a)) (= s (sign a)) (!= s 0)) ((union d (N 1))) :name "cancel")
(rewrite (Id a) a)
(let $one (N 1)) (let $start (Id (Div (N 7) (N 8)))) (set (sign (N 7)) 1)
(union (N 8) (N 7))
(run 2) (explain $start $one) (explain $one (N 1)))"),
            R"(  (Id (Div (N 7) (N 8)))
= (Div (N 7) (N 8))  ; the rule at test.egg:3:1
= (Div (N 7) (N 7))  ; a union at test.egg:5:1
= (N 1)  ; cancel at test.egg:2:1
    ; given (Div (N 7) (N 7))
    ; given (= (sign (N 7)) 1)
    ; given (!= 1 0)
  (N 1)
)");
}

TEST(Explanation, GoesThroughASetWhoseEntriesMerge) {
  EXPECT_THAT(
      explained(
          R"((datatype* (E (A) (B) (C) (Of Es)) (sort Es (Set E))) (let $x (Of (set-of (A) (B) (C))))
                           (let $y (Of (set-of (B) (C)))) (rewrite (A) (C)) (run 1) (explain $x $y))"),
      testing::AllOf(HasSubstr("; the same entries"), HasSubstr("= (Of (set-of (B) (C)))")));
}

TEST(Explanation, ForgetsWhatAPopOrAnErrorUndid) {
  const std::string text = explained(R"((datatype E (A) (B)) (A) (B) (ruleset bad)
      (push) (rewrite (A) (B) :name "popped") (run 1) (pop)
      (rule ((A)) ((union (A) (B)) (panic "no")) :ruleset bad :name "failed") (fail (run bad 1))
      (rewrite (B) (A) :name "kept") (run 1) (explain (A) (B)))");
  EXPECT_EQ(text, "  (A)\n= (B)  ; kept at test.egg:4:7, backwards\n");
}

TEST(Explanation, SaysWhyItHasNone) {
  EXPECT_THAT(error_of("(datatype E (A)) (explain (A) (A))"), HasSubstr("run with --explain"));
  EXPECT_THAT(blamed("(datatype E (A) (B)) (explain (A) (B))"),
              HasSubstr("1:22: error: these terms are not equal"));
  EXPECT_THAT(blamed("(datatype E (A)) (explain (A) 1)"), HasSubstr("cannot be equal"));
}

constexpr const char* kBadRule =
    R"((datatype E (N i64) (Z E)) (rewrite (Z a) (N 0) :name "zero") (rewrite (Z a) a :name "oops") (Z (N 1))
)";

TEST(Blame, APanicNamesItsRuleAndTheChainBehindItsFacts) {
  const std::string error =
      blamed(std::string(kBadRule) +
             R"((rule ((= (N a) (N b)) (< a b)) ((panic "unsound")) :name "guard") (run 3))");
  EXPECT_THAT(error, HasSubstr("error: panic: unsound"));
  EXPECT_THAT(
      error,
      HasSubstr("note: the rule `guard` at test.egg:2:1 ran this\n    ; given (= (N 0) (N 1))"));
  EXPECT_THAT(error, HasSubstr("= (N 1)  ; oops at test.egg:1:"));
}

TEST(Blame, AConflictNamesBothWritesAndWhyTheirKeysMet) {
  const std::string error =
      blamed(std::string(kBadRule) + R"((function value (E) i64 :no-merge) (set (value (N 0)) 0)
(rule ((= e (N 1))) ((set (value e) 1)) :name "read") (run 3))");
  EXPECT_THAT(error, HasSubstr("test.egg:3:27: error: `value` is declared :no-merge"));
  EXPECT_THAT(error, HasSubstr("note: a command at test.egg:2:36 set (value (N 0)) to 0"));
  EXPECT_THAT(error, HasSubstr("note: the rule `read` at test.egg:3:1 set (value (N 1)) to 1"));
  EXPECT_THAT(error, HasSubstr("= (value (N 1))  ; oops"));
}

TEST(Blame, ACheckThatShouldHaveFailedShowsItsChain) {
  for (const char* check : {"(= (N 0) (N 1))", "(= $zero $one)", "(= (N 0) (N n)) (> n 0)"}) {
    EXPECT_THAT(blamed(fmt::format("{}(let $zero (N 0)) (let $one (N 1)) (run 1) (fail (check {}))",
                                   kBadRule, check)),
                testing::AllOf(HasSubstr("expected to fail"), HasSubstr("; oops at")))
        << check;
  }
}

}  // namespace
}  // namespace roe::test
