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
    const bool is_proved = verdict["verdict"] == "proved";
    EXPECT_EQ(status, is_proved ? 0 : (verdict["verdict"] == "refuted" ? 1 : 3)) << err;
    return verdict;
  }

  // The verdicts on a whole rule file, and then the status.
  std::string outcome(const std::string& rules, std::string_view meaning,
                      const std::string& options = "--time-limit 200") {
    scratch.write("r.egg", rules);
    scratch.write("m.smt2", meaning);
    const int status = shell("roe verify r.egg --meaning m.smt2 --json " + options);
    const nlohmann::json report = nlohmann::json::parse(out.empty() ? R"({"rules": []})" : out);
    std::string verdicts;
    for (const nlohmann::json& rule : report["rules"]) {
      verdicts += rule["verdict"].get<std::string>() + ' ';
    }
    return verdicts + std::to_string(status);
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

TEST_F(VerifyCli, DeclaredLawsAreJudgedLikeRules) {
  EXPECT_THAT(outcome("(datatype E (Add E i64 E :commutative :associative) (Mean E E :commutative "
                      ":associative))",
                      R"((define-sort E () Int) (define-fun Add ((a E) (w Int) (b E)) E (+ a w b))
                         (define-fun Mean ((a E) (b E)) E (div (+ a b) 2)))"),
              HasSubstr("proved proved proved refuted"));
  EXPECT_THAT(out, HasSubstr("Mean is associative"));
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
  for (const char* sort : {"Int", "(_ BitVec 64)"}) {
    EXPECT_EQ(
        outcome(rules, fmt::format("(define-sort E () {0}) (define-fun N ((n {0})) E n)", sort)),
        expected + '1')
        << sort;
  }
}

TEST_F(VerifyCli, TheZerosAreTwoValuesThatOnlyExactFloatsTellApart) {
  const std::string floats = "(define-sort E () Float64) (define-fun R ((x Float64)) E x)";
  expect("refuted", "(rewrite (R x) (R (+ x 0.0)))", floats);
  expect("proved", "(rewrite (R x) (R (+ x 0.0)) :when ((!= x 0.0)))", floats);
  expect("refuted", "(rewrite (R x) (R 0.0) :when ((= false (bool-!= x 0.0))))", floats);
  expect("proved", "(rewrite (R x) (R (min x 0.0)) :when ((<= x 0.0)))", floats);
  expect("refuted", "(rewrite (R x) (R (max x 0.0)) :when ((>= x 0.0)))", floats);
  const std::string guarded =
      "(datatype E (R f64) (Div E E))"
      "(rewrite (Div (R x) (R x)) (R 1.0) :when ((!= x 0.0) (<= x 0.0) (>= x 0.0)))";
  const std::string reals = R"((define-sort E () Real) (define-fun R ((x Real)) E x)
      (define-fun Div ((a E) (b E)) E (ite (= b 0.0) 0.0 (/ a b))))";
  EXPECT_EQ(outcome(guarded, reals), "proved 0");
  EXPECT_EQ(outcome(guarded, reals, "--exact-floats --time-limit 200"), "refuted 1");
}

TEST_F(VerifyCli, OnlyProofsOfAllThatUnitesGiveStatusZero) {
  const std::string sound = R"((datatype E (N i64) (Add E E) (Other E)) (sort Es (Vec E))
      (relation seen (E)) (relation both (Es Es)) (rule ((= e (N n))) ((seen e))))";
  const std::string commute = sound + "(rewrite (Add a b) (Add b a))";
  EXPECT_EQ(outcome(sound, kIntegers), "skipped 3");
  EXPECT_EQ(outcome(commute, kIntegers), "skipped proved 0");
  EXPECT_THAT(out, testing::AllOf(HasSubstr(R"("unites":false)"), HasSubstr(R"("unites":true)")));
  EXPECT_EQ(outcome(commute, "(define-sort Formula () Bool)"), "skipped skipped 3");
  for (const char* rule :
       {"(rewrite (Other a) a)", "(rule ((both a b)) ((vec-union a b)))",
        "(primitive join (Es Es) Es (vec-union _0 _1)) (rule ((both a b)) ((join a b)))"}) {
    EXPECT_EQ(outcome(commute + rule, kIntegers), "skipped proved skipped 3") << rule;
  }
}

// Each definition would make a false rule true, or a true one false, if roe's own text used it.
TEST_F(VerifyCli, AMeaningCannotRedefineWhatRoeWrites) {
  const std::string rules = R"((datatype E (N i64) (Half E))
      (rewrite (Half (N n)) (N (>> n 1)))
      (rewrite (Half (N n)) (N (/ n 2)))
      (rewrite (N n) (N (abs n)) :when ((or (bool-< n 0) (bool-> n 0)) (!= n 1)))
      (rewrite (N n) (N (max n (- 0 n))) :when ((>= n 0))))";
  const std::string meaning = R"((define-sort E () Int) (define-fun N ((n Int)) E n)
      (define-fun Half ((a E)) E (div a 2)))";
  for (const char* redefinition : {
           "",
           "(define-fun div ((a Int) (b Int)) Int 0)",
           "(define-fun ite ((c Bool) (a Int) (b Int)) Int b)",
           "(define-fun not ((a Bool)) Bool false) (define-fun true () Bool false)",
           "(define-fun and ((a Bool) (b Bool)) Bool true)",
           "(define-fun = ((a Int) (b Int)) Bool false)",
           "(define-fun distinct ((a Int) (b Int)) Bool false)",
           "(define-fun <= ((a Int) (b Int) (c Int)) Bool false)",
           "(define-fun abs ((a Int)) Int a) (declare-fun - (Int Int) Int)",
           "(declare-datatype Odd ((= (abs Int) (div Int)) (equals) (not (and Bool))))",
           "(assert (! (< 0 1) :named false)) (define-fun x0 () Int 0)",
       }) {
    EXPECT_EQ(outcome(rules, meaning + redefinition), "proved refuted refuted proved 1")
        << redefinition << out << err;
  }
}

TEST_F(VerifyCli, AConstructorMayHaveTheNameOfABuiltInOrAKeyword) {
  for (const char* name : {"not", "!", "match", "lambda", "exists", "abs"}) {
    EXPECT_EQ(outcome(fmt::format("(datatype E (T) ({0} E)) (rewrite ({0} a) a)"
                                  "(rewrite ({0} ({0} a)) a)",
                                  name),
                      fmt::format("(define-sort E () Bool) (define-fun {} ((a E)) E (xor a true))",
                                  name)),
              "refuted proved 1")
        << name << err;
  }
  // In its own body the name is still the built-in, and after that it is the definition.
  EXPECT_EQ(outcome(R"((datatype E (N i64) (div E E) (Half E))
                       (rewrite (div (N n) (N 2)) (N (>> n 1))) (rewrite (Half (N n)) (N (/ n 2))))",
                    R"((define-sort E () Int) (define-fun N ((n Int)) E n)
                       (define-fun div ((a E) (b E)) E (ite (< a 0) (- (div (- a) b)) (div a b)))
                       (define-fun Half ((a E)) E (div a 2)))"),
            "refuted proved 1");
}

TEST_F(VerifyCli, ValidProvesNothingByBeingEmpty) {
  const std::string rules = R"((datatype E (N i64)) (datatype F (M i64))
      (rewrite (N -1) (N 5)) (rewrite (N n) (N (abs n))))";
  const std::string sorts = R"((define-sort E () Int) (define-fun N ((n Int)) E n)
      (define-sort F () Int) (declare-const p Bool) (define-fun F.valid ((a F)) Bool p))";
  EXPECT_EQ(outcome(rules, sorts + "(define-fun E.valid ((a E)) Bool (> a 0))"),
            "skipped proved 3");
  for (const char* valid :
       {"(define-fun E.valid ((a E)) Bool (< a a))", "(define-fun E.valid ((a E)) Bool (not p))",
        "(declare-fun E.valid (E) Bool) (assert (forall ((a E)) (not (E.valid a))))"}) {
    EXPECT_EQ(outcome(rules, sorts + valid), "1") << valid;
    EXPECT_THAT(err, HasSubstr("no value passes this test"));
  }
}

TEST_F(VerifyCli, EqualMustBeAnEquivalenceThatEveryTableRespects) {
  const std::string rules = R"((datatype E (N i64) (Add E E) (Op E E)) (relation small (E))
      (function size (E) i64 :no-merge) (rewrite (Add a (N 2)) a))";
  const auto with = [&](const std::string& equal, const std::string& more) {
    return outcome(rules, R"((define-sort E () Int) (define-fun N ((n Int)) E n)
        (define-fun Add ((a E) (b E)) E (+ a b)) (define-fun E.equal ((a E) (b E)) Bool )" +
                              equal + ')' + more);
  };
  const std::string parity = "(= (mod a 2) (mod b 2))";
  EXPECT_EQ(with(parity, "(define-fun Op ((a E) (b E)) E (- a b))"), "proved 0") << err;
  EXPECT_EQ(with(parity, "(declare-fun Op (E E) E)"), "proved 0") << err;
  for (const auto& [equal, more, law] : std::vector<std::array<std::string, 3>>{
           {"(> a b)", "", "`E.equal` is reflexive"},
           {"(>= a b)", "", "`E.equal` is symmetric"},
           {"(<= (abs (- a b)) 2)", "", "`E.equal` is transitive"},
           {parity, "(define-fun Op ((a E) (b E)) E (+ a (div b 2)))",
            "`Op` respects `E.equal` in argument 2"},
           {parity, "(declare-fun Op (E E) E) (assert (= (Op 0 0) 0 (+ (Op 2 0) 1)))",
            "`Op` respects `E.equal` in argument 1"},
           {parity, "(define-fun small ((a E)) Bool (< a 9))", "`small` respects"},
           {parity, "(define-fun size ((a E)) Int a)", "`size` respects"}}) {
    EXPECT_EQ(with(equal, more), "1") << law;
    EXPECT_THAT(err, HasSubstr("error: it must hold that " + law));
  }
}

// The value 0 is equal to every other, as 0/0 is among fractions that are cross-multiplied.
TEST_F(VerifyCli, AValidTermIsNotUnitedWithAnInvalidOne) {
  EXPECT_EQ(outcome("(datatype E (N i64)) (rewrite (N 1) (N 0)) (rewrite (N 1) (N 2))",
                    R"((define-sort E () Int) (define-fun N ((n Int)) E n)
                       (define-fun E.valid ((a E)) Bool (distinct a 0))
                       (define-fun E.equal ((a E) (b E)) Bool
                         (or (= a 0) (= b 0) (= (> a 0) (> b 0)))))"),
            "refuted proved 1");
}

// No solver shows in a moment that a sum of two cubes is no cube.
TEST_F(VerifyCli, WhatTheSolverCannotDecideIsUnknown) {
  const std::string cubes = R"((define-sort E () Int)
      (define-fun cube ((a Int)) Int (* a a a))
      (declare-const x Int) (declare-const y Int) (declare-const z Int)
      (define-fun Zero () E 0)
      (define-fun Fermat () E (ite (and (> x 0) (> y 0) (= (+ (cube x) (cube y)) (cube z))) 1 0)))";
  const std::string terms = "(datatype E (Zero) (Fermat) (Times E))";
  EXPECT_EQ(outcome(terms + "(rewrite (Fermat) (Zero))", cubes, "--time-limit 1"), "unknown 3");
  EXPECT_THAT(out, testing::Not(HasSubstr("random values")));
  EXPECT_EQ(outcome(terms + "(rewrite (Zero) (Zero))", cubes + R"(
                (define-fun E.equal ((a E) (b E)) Bool (= (> a 0) (> b 0)))
                (define-fun Times ((a E)) E (ite (= a 2) Fermat (ite (> a 0) 0 1))))",
                    "--time-limit 4"),
            "unknown 3");
  EXPECT_THAT(out, HasSubstr("could not show that `Times` respects `E.equal`"));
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
           {"(declare-const |roe 1| Int)", "2:16: error: a name that starts with `roe`"},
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
