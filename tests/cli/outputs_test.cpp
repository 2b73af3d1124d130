#include <nlohmann/json.hpp>

#include "support/shell.h"

namespace roe::test {
namespace {

class Outputs : public ShellTest {
 protected:
  Outputs() { scratch.write("a.egg", kProgram); }

  static constexpr std::string_view kProgram = "(datatype T (Z)) (extract (Z))\n";
};

TEST_F(Outputs, NeverReplaceWhatTheUserWrote) {
  scratch.write("RULES.EGG", kProgram);
  scratch.write("rules.txt", kProgram);
  scratch.write("main.json", kProgram);
  scratch.write("facts.tsv", "1\n");
  scratch.write("middle.egg", R"((include "main.json") (fail (input r "facts.tsv")))");
  scratch.write("main.egg", R"((extract 1) (include "middle.egg") (include "main.egg"))");
  shell(
      "ln -s RULES.EGG link.json; ln rules.txt twin; cksum *.EGG *.txt *.json *.tsv *.egg > sums");
  for (const char* line : {"roe --report RULES.EGG a.egg", "roe a.egg --report link.json",
                           "roe snapshot a.egg -o ./a.egg"}) {
    expect_error(line, 2, "is a rule file");
  }
  for (const char* line :
       {"roe rules.txt --report twin", "roe snapshot a.egg rules.txt -o rules.txt",
        "roe --report rules.txt < rules.txt", "roe main.egg --to-json",
        "roe main.egg --report facts.tsv", "roe --report main.json < main.egg"}) {
    expect_error(line, 2, "is read by this run");
  }
  expect_error(R"(echo '(include "rules.txt")' | roe --report rules.txt)", 1,
               "is read by this run");
  EXPECT_EQ(shell("cksum *.EGG *.txt *.json *.tsv *.egg | cmp - sums"), 0);
}

TEST_F(Outputs, GoWhereTheProcessesOwnStreamsStand) {
  for (const char* line : {"roe a.egg --report /dev/stdout >> log", "roe a.egg --report log >> log",
                           "roe a.egg --report /dev/fd/3 3>> log >> log",
                           "roe a.egg --report /dev/stderr >> log 2>&1"}) {
    scratch.write("log", "earlier\n");
    EXPECT_EQ(shell(line), 0) << line;
    EXPECT_THAT(scratch.read("log"),
                testing::StartsWith("earlier\n(Z)\n{\"format\":\"roe-report\""))
        << line;
  }
  scratch.write("b.egg", R"((extract 1) (output "/dev/stdout" 2) (extract 3))");
  EXPECT_EQ(shell("roe b.egg"), 0);
  EXPECT_EQ(out, "1\n2\n3\n");
}

TEST_F(Outputs, KeepPermissionsAndLinks) {
  scratch.write("t.egg", R"((Output "y" (Scalar 1.0)))");
  ASSERT_EQ(shell(R"(set -e; umask 022; ln -s later.json link.json
    all() { roe a.egg --report r.json --report link.json; roe compile t.egg -o p --estimate-registers
            roe exec p --inputs . --outputs y --device cpu; }
    all > /dev/null; chmod 600 r.json p/program.json; chmod 664 y/y.npy; all > /dev/null
    stat -c %a r.json p/program.json y/y.npy later.json; test -L link.json)"),
            0)
      << err;
  EXPECT_EQ(out, "600\n600\n664\n644\n");
}

TEST_F(Outputs, AreWrittenThoughTheReaderHasLeft) {
  scratch.write("b.egg",
                R"((sort Is (Vec i64)) (extract (vec-range 100000)) (extract (vec-range 100001))
    (relation r ()) (rule () ((r))) (run 1))");
  shell(
      "env --default-signal=PIPE roe b.egg --report r.json | head -c 4; echo \" "
      "${PIPESTATUS[0]}\"");
  EXPECT_EQ(out, "(vec 141\n");
  EXPECT_EQ(err, "");
  const nlohmann::json report = nlohmann::json::parse(scratch.read("r.json"));
  EXPECT_TRUE(report["error"].is_null());
  EXPECT_EQ(report["runs"].size(), 1);
}

TEST_F(Outputs, OfExecAreAllNewAfterASignalWhileTheyAreWritten) {
  std::string program;
  for (int i = 0; i < 400; ++i) {
    program += fmt::format(R"((Output "y{0}" (Scalar {0}.0)))", i);
  }
  scratch.write("t.egg", program);
  ASSERT_EQ(shell(R"sh(roe compile t.egg -o p --estimate-registers > /dev/null; mkdir y
    roe exec p --inputs . --outputs y --device cpu > /dev/null &
    until compgen -G 'y/.roe-*' > /dev/null || [[ -e y/y0.npy ]] || ! kill -0 $!; do :; done
    kill -TERM $!; wait; ls -A y | wc -l)sh"),
            0);
  EXPECT_EQ(out, "400\n");
}

TEST_F(Outputs, AnImageWithFunctionValuesCanBeBenched) {
  scratch.write("f.egg", R"((sort I (UnstableFn (i64 i64) i64)) (sort F (UnstableFn (f64 f64) f64))
    (relation held (I F)) (relation r ()) (held (unstable-fn "+") (unstable-fn "+"))
    (rule ((held i f) (= 3 (unstable-app i 1 2)) (= 3.0 (unstable-app f 1.0 2.0))) ((r))))");
  ASSERT_EQ(shell("roe snapshot f.egg -o f.image && roe bench f.egg --image f.image --json"), 0)
      << err;
  EXPECT_EQ(nlohmann::json::parse(out)["results"][0]["matches"], 1);
}

}  // namespace
}  // namespace roe::test
