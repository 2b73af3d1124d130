#include <nlohmann/json.hpp>

#include "support/shell.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

class VerifyCli : public ShellTest {
 protected:
  static constexpr std::string_view kIntegers = R"(
      (define-sort E () Int) (declare-fun V (String) E) (define-fun N ((n Int)) E n)
      (define-fun |Add| ((a E) (b Int)) E (+ a b)) ; A comment with ( and " and |.
      (define-fun Div ((a E) (b E)) E (ite (= b 0) 0 (div a b)))
      (define-fun nonzero ((a E)) Bool (distinct a 0))
      (define-fun low ((a E) (bound Int)) Bool (<= bound a))
      (define-fun sign ((a E)) Int (ite (< a 0) (- 1) 1)))";

  nlohmann::json verdict_on(const std::string& rule, std::string_view meaning = kIntegers) {
    scratch.write("m.smt2", meaning);
    scratch.write(
        "r.egg", R"((datatype E (N i64) (V String) (Add E E) (Div E E) (Other E) (R f64) (Q BigRat))
        (relation nonzero (E)) (relation unexplained (E))
        (function low (E) i64 :merge (max old new)) (function sign (E) i64 :no-merge)
        )" + rule);
    const int status = shell("roe verify r.egg --meaning m.smt2 --json --time-limit 200");
    const nlohmann::json verdict = nlohmann::json::parse(out)["rules"].at(0);
    EXPECT_EQ(status, verdict["verdict"] == "refuted" ? 1 : 0) << err;
    return verdict;
  }

  void expect(const std::string& verdict, const std::string& rule,
              std::string_view meaning = kIntegers) {
    EXPECT_EQ(verdict_on(rule, meaning)["verdict"], verdict) << rule << out;
  }
};

TEST_F(VerifyCli, ARefutationHasThePlaceTheValuesAndBothSides) {
  const nlohmann::json verdict = verdict_on(R"((rewrite (Div a a) (N 1) :name "cancel"))");
  EXPECT_EQ(verdict["name"], "cancel");
  EXPECT_EQ(verdict["place"]["line"], 4);
  EXPECT_EQ(verdict["values"], nlohmann::json({{"a", "0"}}));
  EXPECT_EQ(std::pair(verdict["left"], verdict["right"]),
            std::pair(nlohmann::json("0"), nlohmann::json("1")));
  EXPECT_EQ(shell("roe verify r.egg --meaning m.smt2"), 1);
  EXPECT_THAT(out, HasSubstr("refuted  with a = 0 the sides are 0 and 1\n0 proved, 1 refuted"));
}

TEST_F(VerifyCli, ConditionsAreAssumedAsFarAsTheyHaveAMeaning) {
  expect("proved", "(rewrite (Div (N 0) a) (N 0) :when ((unexplained a)))");
  expect("skipped", "(rewrite (Div a a) (N 1) :when ((unexplained a)))");
  expect("proved", "(rewrite (Div a a) (N 1) :when ((nonzero a)))");
  expect("proved", "(rewrite (Div a a) (N 1) :when ((> (low a) 0)))");
  expect("refuted", "(rewrite (Div a a) (N 1) :when ((>= (low a) 0)))");
  expect("proved", "(rewrite (Div a a) (N 1) :when ((= (sign a) -1)))");
  expect("refuted", "(rewrite (Div a a) (N 1) :when ((!= a (N 0))))");
  expect("skipped", "(rewrite (Other a) a)");
  expect("skipped", "(rule ((nonzero a)) ((unexplained a)))");
  expect("refuted", "(rule ((= s (Add a b)) (= s a)) ((union b (N 0)) (union a b)))");
  expect("proved",
         "(let $two (Add (N 1) (N 1))) (push) (rewrite (Add $two a) (Add a (N 2))) (pop)");
}

TEST_F(VerifyCli, PrimitivesHaveTheirExactMeaning) {
  expect("refuted", "(rewrite (Div (N m) (N n)) (N (/ m n)))");
  expect("proved", "(rewrite (Div (N m) (N n)) (N (/ m n)) :when ((>= m 0)))");
  expect("refuted", "(rewrite (Add (N m) (N m)) (N (<< m 1)))");
  expect("proved",
         "(primitive twice (i64) i64 (* _0 2)) (rewrite (Add (N m) (N m)) (N (twice m)))");
  const std::string floats = "(define-sort E () Float64) (define-fun R ((x Float64)) E x)";
  expect("proved", "(rewrite (R x) (R (neg (neg x))))", floats);
  expect("refuted", "(rewrite (R x) (R (- (+ x 1.0) 1.0)))", floats);
}

// Under a condition that has no value, even a false claim is proved.
TEST_F(VerifyCli, AgreesWithTheEngineOnEdgeCasesOfI64) {
  const std::string least = "-9223372036854775808";
  std::string rules = "(datatype E (N i64))";
  std::string expected;
  for (const std::string& call : std::vector<std::string>{
           "+ -1 " + least, "+ 5 -7", "- 0 " + least, "- -1 " + least, "* 2 " + least,
           "* -3 5",        "/ -7 2", "/ 7 -2",       "/ 1 0",         "/ " + least + " -1",
           "% -7 2",        "% 7 -2", "<< 3 63",      "<< 1 64",       ">> -7 1",
           ">> 1 -1",       "& -2 7", "max -1 0",     "abs " + least,  "not-i64 5",
           "log2 9",        "log2 0"}) {
    const bool has_value = shell("echo '(extract (" + call + "))' | roe") == 0;
    const std::string value = has_value ? out : "0";
    rules += fmt::format(
        "(rewrite (N x) (N {1}) :when ((= x ({0}))))"
        "(rewrite (N x) (N 12345) :when ((= x ({0}))))",
        call, value);
    expected += has_value ? "proved refuted " : "proved proved ";
  }
  scratch.write("r.egg", rules);
  for (const char* sort : {"Int", "(_ BitVec 64)"}) {
    scratch.write("m.smt2",
                  fmt::format("(define-sort E () {0}) (define-fun N ((n {0})) E n)", sort));
    shell("roe verify r.egg --meaning m.smt2 --json --time-limit 200");
    const nlohmann::json report = nlohmann::json::parse(out);
    std::string verdicts;
    for (const nlohmann::json& rule : report["rules"]) {
      verdicts += rule["verdict"].get<std::string>() + ' ';
    }
    EXPECT_EQ(verdicts, expected) << sort;
  }
}

TEST_F(VerifyCli, NamesAndStringsCannotChangeTheQuery) {
  expect("refuted",
         R"egg((rewrite (Add |a| x|) (V "\") (assert false) (\"") :name "\") (assert false)"))egg");
  expect("proved", R"egg((rewrite (V "é\"") (V (+ "é" "\""))))egg");
}

TEST_F(VerifyCli, AWrongMeaningIsRefusedAtItsPlace) {
  scratch.write("r.egg", "(datatype E (N i64) (Add E E))");
  for (const auto& [meaning, message] : std::vector<std::pair<std::string, std::string>>{
           {"(define-fun Add ((a E) (b E)) E (+ a b)", "2:1: error: this `(` is never closed"},
           {"(define-fun Add ((a E) (b E)) E (+ a c))", "2:1: error: unknown constant c"},
           {"(define-fun Add ((a E)) E a)",
            "2:13: error: the rules declare `Add` with 2 arguments"},
           {"(define-fun N ((n Bool)) E 0)", "2:13: error: argument 1 has sort `i64`"},
           {"(define-fun E.valid ((a E)) E a)", "2:13: error: this must take one value"},
           {"(echo \"unsat\")", "2:1: error: a meaning has only"},
           {"(assert (< 1 0))", "1:1: error: the assertions contradict"}}) {
    scratch.write("m.smt2", "\xEF\xBB\xBF(define-sort E () Int)\r\n" + meaning);
    expect_error("roe verify r.egg --meaning m.smt2", 1, "m.smt2:" + message);
  }
}

class Alarms : public ShellTest {
 protected:
  Alarms() {
    scratch.write("r.egg", R"((datatype E (N i64) (X) (Div E E)) (relation big (E))
        (rewrite (Div a a) (N 1) :name "cancel") (rewrite (Div (N 0) a) (N 0) :name "zero")
        (Div (X) (X)) (run 3))");
  }
};

TEST_F(Alarms, StopARunThatUnitesTwoLiterals) {
  scratch.write("bad.egg", "(Div (N 0) (N 0))\n(run 9) (extract (X))");
  EXPECT_EQ(shell("roe --distinct-literals N r.egg"), 0);
  expect_error("roe --distinct-literals N r.egg bad.egg", 1, "bad.egg:2:1: error: (N ");
  EXPECT_THAT(
      err, testing::AllOf(HasSubstr("have become equal"), HasSubstr("cancel"), HasSubstr("zero")));
  expect_error("echo '(union (N 4) (N 5))' | roe --distinct-literals N r.egg -", 1, "a union");
  expect_error("roe --distinct-literals Div r.egg", 1, "`Div` is none");
  expect_error("roe --distinct-literals Num r.egg", 1, "`Num`, which was never declared");
}

TEST_F(Alarms, AFailedCheckSaysWhyNot) {
  for (const auto& [check, notes] : std::vector<std::pair<std::string, std::string>>{
           {"(= (Div (X) (X)) (X))",
            "note: (Div (X) (X)) is at best (N 1)\nnote: (X) is at best (X)\n"},
           {"(= (X) (N 7))", "note: (N 7) has no match\n"},
           {"(> n 0) (N n) (big (N n)) (N 9)", "note: (big (N n)) has no match together with"}}) {
    scratch.write("c.egg", "(check " + check + ")");
    expect_error("roe --explain r.egg c.egg", 1, notes);
  }
}

}  // namespace
}  // namespace roe::test
