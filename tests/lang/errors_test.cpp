#include <fmt/core.h>

#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

// `|` in a program marks where its error must point.
void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases,
                   const InterpreterOptions& options = {}) {
  for (auto [program, cause] : cases) {
    const std::size_t column = program.find('|') + 1;
    program.erase(column - 1, 1);
    const std::string message = error_of(
        "(datatype M (Num i64) (Mul M M)) (function f (M) i64 :no-merge) (relation r (i64)) (let "
        "$g (Num 1))\n" +
            program,
        options);
    EXPECT_THAT(message, testing::StartsWith(fmt::format("test.egg:2:{}: error: ", column)))
        << program;
    EXPECT_THAT(message.substr(0, message.find('\n')), HasSubstr(cause)) << program;
  }
}

TEST(Errors, ShowThePlaceTheLineACaretAndASuggestion) {
  EXPECT_EQ(error_of("(datatype Mé (Mul Mé Mé))\n(rewrite (Mul é é) (Mull é é))"),
            "test.egg:2:21: error: unknown function `Mull`; did you mean `Mul`?\n"
            "  2 | (rewrite (Mul é é) (Mull é é))\n"
            "    |                     ^^^^");
}

TEST(Errors, ShowOnlyAPartOfALongLine) {
  const std::string message =
      error_of(std::string(100'000, ' ') + "(oops)" + std::string(100'000, ' '));
  EXPECT_THAT(message, testing::StartsWith("test.egg:1:100002:"));
  EXPECT_LT(message.size(), 400);
}

TEST(Errors, InDefinedPrimitives) {
  expect_errors(
      {{"|(primitive p (i64) i64)", "too few items"},
       {"(primitive p (i64) i64 |_1)", "unbound variable `_1`"},
       {"(primitive p (|Nope) i64 1)", "unknown sort"},
       {"(primitive p (i64) f64 |_0)", "expected sort f64"},
       {"(primitive |+ (i64) i64 _0)", "already the name of a primitive"},
       {"(primitive |Num (i64) i64 _0)", "already the name of a function"},
       {"(primitive p () i64 1) (relation |p ())", "already the name of a primitive"},
       {"(primitive p (i64) i64 (+ 1 |(p _0)))", "cannot call itself"},
       {R"((primitive p () i64 (unstable-app |(unstable-fn "p"))))", "cannot call itself"},
       {"(primitive p () M (Num 1)) (check |(p))", "a query cannot use it"},
       {"(primitive p () M $g) (primitive q () M (p)) (rule () (|(q)))", ":naive"},
       {"(primitive p (M) i64 (f _0)) (rule ((= x |(p $g))) ())", ":naive"},
       {"(primitive p (i64) i64 (/ 1 _0)) (r |(p 0))", "(p 0) has no value"}});
  std::string chain = "(primitive p0 () i64 0)";
  for (int i = 1; i < 200; ++i) {
    chain += fmt::format("(primitive p{} () i64 (+ 1 (p{})))", i, i - 1);
  }
  EXPECT_EQ(run(chain + "(extract (p199))"), "199\n");
  expect_errors({{chain + "|(primitive deep () i64 (p199))", "at most 200 deep"}});
}

TEST(Errors, InTheOtherExtensions) {
  expect_errors({{"(let $x |(unstable-fresh! M))", "only a rule's actions"},
                 {"(rule ((= x |(unstable-fresh! M))) ())", "a query cannot use it"},
                 {"(rule () ((r (unstable-fresh! |i64))))", "needs a `datatype`"},
                 {"(rule () ((unstable-fresh! M |:cots 1)))", "did you mean `:cost`"},
                 {"|(keep-best)", "too few items"},
                 {"(keep-best |Num)", "in double quotes"},
                 {R"((keep-best |"Mull"))", "did you mean `Mul`"},
                 {R"((subsume (Num 1)) |(keep-best "Num"))", "cannot extract a value of `Num`"},
                 {R"((keep-best "r") (extract |$g))", "`keep-best` cleared it"},
                 {"(extract $g :extractor |best)", "expected `greedy-dag`"},
                 {"(extract $g |:extractor greedy-dag 2)", "must end the command"},
                 {"|(extract :extractor greedy-dag)", "too few items"},
                 {"|(multi-extract 1 :dag)", "too few items"},
                 {"(multi-extract 1 $g |:dag)", "must follow the number"},
                 {"(print-table-stats |$g)", "is a global"},
                 {"(let-scheduler s (back-off :node-limit |-1))", "0 or more"},
                 {"(let-scheduler s (back-off)) (let-scheduler |s (back-off))", "already"},
                 {"(run-schedule |(Num 1))", "put it in `(eval ...)`"},
                 {"(run-schedule (repeat 0 (eval (Num |1.5))))", "expected sort i64"},
                 {"(push) (run-schedule |(pop))", "a `push` of the same schedule"},
                 {R"((run-schedule (run) |(panic "now")))", "panic: now"},
                 {"(sort O (Maybe i64 |i64))", "too many items"},
                 {"(|maybe-some 1)", "(Maybe ...)"}});
}

TEST(Errors, InSyntax) {
  expect_errors({{"|(r 1", "never closed"},
                 {"(r 1)|)", "closes nothing"},
                 {"(panic |\"x)", "string is never closed"},
                 {R"((panic "a|\q"))", "unknown escape"},
                 {"(panic |“x”)", "typographic quote"},
                 {"(panic |\"x”)", "typographic quote"},
                 {"(panic \"|\xE9\")", "not UTF-8"},
                 {"|r", "expected a command"},
                 {"(|rewrit (Num 1) (Num 2))", "did you mean `rewrite`"},
                 {"(run |-1)", "0 or more"},
                 {"(rewrite (Num x) (Num 0) :when |(> x 0))", ":when takes a list of facts"},
                 {"(rule |(= x 1) ())", "list of facts"},
                 {"(rule () |(r 1))", "list of actions"},
                 {"(rule () () |:rulset x)", "did you mean `:ruleset`"},
                 {"(rule () () |:name)", "needs a value"},
                 {"(run-schedule (run-with |s))", "unknown scheduler"},
                 {"(let x 1 |2)", "too many items"}});
}

TEST(Errors, InSorts) {
  expect_errors({{"(Num |1.0)", "expected sort i64, found sort f64"},
                 {"(check (= $g |1))", "expected sort M, found sort i64"},
                 {"|(Mul $g)", "takes 2 arguments, but is given 1"},
                 {"(r |(+ 1 \"a\"))", "(i64 String); expected (i64 i64) -> i64"},
                 {"(relation s (|Strng))", "did you mean `String`"},
                 {"(constructor c () |i64)", "use `function`"},
                 {"(sort V (Vec i64)) (sort W (Vec M)) (let x |(vec-empty))", "(V or W)"},
                 {"(let x (|vec-of 1))", "(Vec ...)"},
                 {"|(union 1 2)", "cannot be united"},
                 {"|(union (r 1) (r 2))", "relation"},
                 {"(subsume |(f $g))", "constructor or a relation"},
                 {"(sort Fn (UnstableFn (f64) M)) (let x |(unstable-fn \"Num\"))",
                  "no declared UnstableFn sort fits"},
                 {"(fail (Num |\"type errors are not caught\"))", "expected sort i64"}});
}

TEST(Errors, InNamesAndRules) {
  expect_errors({{"(ruleset |Num)", "already the name of a function, declared at test.egg:1"},
                 {"(rule ((= |g (Num 1))) ())", "shadow the global `$g`"},
                 {"(rule ((r x)) ((let |x 1)))", "already bound"},
                 {"(f |g)", "did you mean `$g`"},
                 {"(rule ((r x)) ((r |y)))", "unbound variable"},
                 {"(rule ((r (+ |x 1))) ())", "nothing gives `x` a value"},
                 {"(birewrite (Mul x x) |x)", "nothing gives `x`"},
                 {"(rule ((= m (Num 1))) ((r |(f m))))", ":naive"},
                 {R"((rule () () :name "a") |(rule () () :name "a"))", "already has a rule named"},
                 {"(function h () i64 |:default 0)", "`set` the first value"},
                 {"(function h () i64 |:on_merge ())", "write a rule"},
                 {"(|calc () $g $g)", ":until"},
                 {"(|prove (r 1))", "run with --proofs"}});
}

TEST(Errors, AtRunTime) {
  expect_errors({{"|(check (r 1))", "check failed"},
                 {"(r |(f $g))", "(f <M>) has no value"},
                 {"(r 0) (rule ((r x)) ((r |(/ 1 x)))) (run 1)", "(/ 1 0) has no value"},
                 {"(set (f $g) 1) |(set (f $g) 2)", "set to both 1 and 2"},
                 {"|(panic \"why\")", "panic: why"},
                 {"|(fail (r 1))", "expected to fail"},
                 {"|(pop)", "no `push`"},
                 {"|(extract $g -1)", "-1 variants"}});
}

TEST(Errors, UnderStrictModeAndWithFilesOff) {
  InterpreterOptions options;
  options.strict = true;
  options.allow_files = false;
  expect_errors({{"(let |x 1)", "write `$x`"},
                 {"(rule ((r |$x)) ())", "not a global"},
                 {"(include |\"a\")", "turned off"},
                 {"(output |\"a\" 1)", "turned off"},
                 {"(print-function f :file |\"a\")", "turned off"}},
                options);
}

TEST(Errors, LeaveTheInterpreterUsable) {
  Interpreter interpreter({});
  EXPECT_THROW(interpreter.run({"a.egg", "(relation r (i64)) (r 1) (r (/ 1 0))"}), Error);
  EXPECT_THROW(interpreter.run({"b.egg", "(datatype T (A) (B Missing))"}), Error);
  EXPECT_NO_THROW(interpreter.run({"c.egg", "(rule ((r 1)) ((r 2))) (run 1) (check (r 2))"}));
}

}  // namespace
}  // namespace roe::test
