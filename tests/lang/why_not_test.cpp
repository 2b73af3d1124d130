#include <fmt/core.h>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

struct Idle : Language {
  Graph with(const std::string& commands) {
    Graph graph(rules);
    graph.execute(R"((ruleset late) (Add (Mul (Name "x") (Num 2)) (Num 0)))" + commands);
    return graph;
  }

  // The reason for the rule "r", and the part of it that is underlined.
  std::string why(const std::string& commands, const std::optional<Term>& term = {}) {
    const WhyNot answer = with(commands).why_not("r", term);
    return fmt::format("{}: {}", name_of(answer.reason), answer.part);
  }

  std::string why_after_run(const std::string& rewrite) {
    return why(fmt::format(R"((rewrite {} :name "r") (run 3))", rewrite));
  }
};

TEST_F(Idle, AWrongPatternIsUnderlinedWhereItIsWrong) {
  EXPECT_EQ(why_after_run("(Add (Num 0) a) a"), "no_match: (Num 0) a");
  EXPECT_EQ(why_after_run("(Mul (Mul a b) (Num 0)) a"), "no_match: Mul");
  EXPECT_EQ(why_after_run("(Add (Mul a (Num 1)) b) a"), "no_match: 1");
  EXPECT_EQ(why_after_run("(Add a a) a"), "no_match: a");
  EXPECT_EQ(why_after_run("(Mul a (Num n)) a :when ((< n 0))"), "condition_fails: (< n 0)");
}

TEST_F(Idle, TheNearestMissHasItsBindingsAndWhatTheGraphHasInstead) {
  const WhyNot answer =
      with(R"((rewrite (Add (Mul a (Num 1)) b) a :name "r") (run 1))").why_not("r");
  EXPECT_EQ(answer.matched, "(Add (Mul a (Num _)) b)");
  EXPECT_THAT(answer.bindings, ElementsAre(Pair("a", "(Name \"x\")"), Pair("b", "(Num 0)")));
  EXPECT_THAT(answer.instead, ElementsAre("2"));
}

TEST_F(Idle, ARuleThatMatchesSaysWhatHeldItBack) {
  const std::string rule = R"((rewrite (Mul a (Num 2)) (Add a a) :name "r")";
  EXPECT_EQ(why(rule + ") (run 1)"), "fired: rewrite");
  EXPECT_EQ(why(rule + " :ruleset late) (run 1)"), "never_run: late");
  EXPECT_EQ(why(rule + R"() (subsume (Mul (Name "x") (Num 2))) (run 1))"),
            "subsumed: (Mul a (Num 2))");
  EXPECT_EQ(why(rule + R"() (run 1) (Mul (Name "y") (Num 2)))", mul(y, num(2))),
            "not_reached: rewrite");
  EXPECT_EQ(why(rule + R"() (Mul (Name "y") (Num 2))
                (run-schedule (let-scheduler s (back-off :match-limit 1)) (run-with s)))"),
            "banned: rewrite");
}

TEST_F(Idle, OnATermOnlyThatTermCounts) {
  const std::string program =
      R"((rewrite (Mul a (Num 2)) (Add a a) :name "r") (Mul (Name "y") (Num 3)) (run 3))";
  EXPECT_EQ(why(program, mul(x, num(2))), "fired: rewrite");
  EXPECT_EQ(why(program, mul(y, num(3))), "no_match: 2");
  EXPECT_THAT(with(program).why_not("r", mul(y, y)).cause, HasSubstr("not in the graph"));
  EXPECT_ERROR(with(program).why_not("q"), "there is no rule named `q`");
}

TEST_F(Idle, AGuardInCppIsACondition) {
  rules.add_rewrite(mul(a, b), a,
                    {.name = "r", .guard = [](const Graph&, const Match&) { return false; }});
  const WhyNot answer = with("(run 1)").why_not("r");
  EXPECT_EQ(answer.reason, WhyNot::Reason::ConditionFails);
  EXPECT_THAT(answer.bindings, testing::Contains(Pair("?b", "(Num 2)")));
}

TEST_F(Idle, ReportsAndStatisticsCountMatchesBeforeConditions) {
  Graph graph = with(R"((rewrite (Num n) (Num n) :when ((> n 1)) :name "some")
                        (rewrite (Num n) (Num n) :when ((> n 5)) :name "none")
                        (rewrite (Num n) (Num n) :ruleset late :name "late"))");
  graph.start_report(true);
  EXPECT_THAT(graph.execute("(run 1) (print-stats)"),
              AllOf(HasSubstr("num matches 1, before conditions 2, searches 1"),
                    HasSubstr("num matches 0, before conditions 2, searches 1"),
                    HasSubstr("num matches 0, before conditions 0, searches 0")));
  std::vector<std::string> lines;
  for (const RunReport::Rule& rule : graph.take_report().rules) {
    lines.push_back(fmt::format("{} {} {}", rule.total.matches,
                                rule.matches_before_conditions.value_or(99),
                                rule.why_not ? name_of(rule.why_not->reason) : "-"));
  }
  EXPECT_THAT(lines, ElementsAre("1 2 -", "0 2 condition_fails", "0 0 never_run"));
}

TEST(Feeding, TheReportNamesTheRulesThatKeepEachOtherGoing) {
  for (const auto findings : {RunReport::Findings::All, RunReport::Findings::Cycles}) {
    Graph graph;
    graph.execute(R"((datatype T (A) (F T) (G T) (H T) (Seen T)) (F (A))
                     (rule ((= e (F x))) ((Seen e)) :name "bystander")
                     (rule ((= e (F x))) ((G e)) :name "ping")
                     (rule ((= e (G x))) ((H e)) :name "pang")
                     (rule ((= e (H x))) ((F e)) :name "pong")
                     (rule ((Seen (Seen x))) ((A)) :name "idle"))");
    graph.start_report(true, findings);
    graph.run({.iteration_limit = 1000, .row_limit = 300});
    const RunReport report = graph.take_report();
    EXPECT_THAT(report.runs.back().cycles, ElementsAre(ElementsAre(1, 2, 3)));
    EXPECT_EQ(report.rules.back().total.matches, 0);
    EXPECT_EQ(report.rules.back().why_not.has_value(), findings == RunReport::Findings::All);
  }
}

TEST(CheckSteps, NamesTheFirstMissingStepAndTheRuleThatComesNearest) {
  const std::string program = R"((datatype E (N i64) (V) (Add E E) (Mul E E)) (ruleset late)
      (rewrite (Mul a (N 1)) a :name "one")
      (rewrite (Add a (N 0)) a :name "zero" :ruleset late)
      (Add (Mul (V) (N 1)) (N 0)) (run 3))";
  const std::string steps = "(check-steps (Add (Mul (V) (N 1)) (N 0)) (Add (V) (N 0))";
  EXPECT_EQ(error_of(program + steps + ")"), "no error");
  EXPECT_THAT(error_of(program + steps + " (V))"),
              AllOf(HasSubstr("failed at step 2"), HasSubstr("`zero` would make this step"),
                    HasSubstr("no schedule has run the ruleset `late`")));
  EXPECT_THAT(error_of(program + "(let $t (Add (V) (N 0))) (check-steps $t (V))"),
              HasSubstr("`zero` would make this step"));
  EXPECT_EQ(error_of(program + "(run late 1)" + steps + " (V))"), "no error");
  EXPECT_THAT(error_of(program + "(check-steps (N 7) (V))"),
              HasSubstr("first term is not in the graph"));
  EXPECT_THAT(error_of(program + "(check (V) (N 7) (N 0))"), HasSubstr("note: (N 7) has no match"));
}

TEST(WhyNot, ChangesNothingThatAProgramPrints) {
  check_property(100, [](Choices& choices) {
    RandomPrograms programs(choices);
    const std::string start =
        RandomPrograms::declarations() + programs.commands() +
        fmt::format(R"((rule ((= e {})) ((F e)) :name "asked"))",
                    programs.term(3, {"x", "y"}, {"(F #)", "(G # #)", "(H # #)"}));
    const std::string rest = "(run 1)" + RandomPrograms::dump();
    const std::string questions =
        fmt::format(R"((run 1) (why-not "asked") (why-not "asked" {}))", programs.term(2));
    Graph asked;
    Graph plain;
    if (error_from([&] { plain.execute(start + "(run 1)"); }) == "no error") {
      EXPECT_THAT(asked.execute(start + questions), HasSubstr("`asked`: "));
      EXPECT_EQ(asked.execute(rest), plain.execute(rest));
    }
  });
}

}  // namespace
}  // namespace roe::test
