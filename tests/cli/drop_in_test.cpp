// The command as egglog's users and their tools run it.

#include <nlohmann/json.hpp>
#include <set>

#include "support/shell.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

class DropIn : public ShellTest {
 protected:
  nlohmann::json exported(const std::string& flags, const std::string& name = "g.json") {
    scratch.write("g.egg", R"((datatype T (N i64) (Add T T)) (function size (T) i64 :no-merge)
                              (let $sum (Add (N 1) (N 2))) (union (N 2) (Add (N 1) (N 1)))
                              (set (size (N 1)) 1) (set (size $sum) 1))");
    EXPECT_EQ(shell("roe g.egg --to-json --to-dot " + flags), 0);
    return nlohmann::json::parse(scratch.read(name));
  }

  static std::multiset<std::string> ops_of(const nlohmann::json& graph) {
    std::multiset<std::string> ops;
    for (const nlohmann::json& node : graph["nodes"]) {
      ops.insert(node["op"].get<std::string>());
    }
    return ops;
  }
};

TEST_F(DropIn, ALinkNamedEgglogAnswersEachCommandBeforeTheNextIsSent) {
  EXPECT_EQ(shell(R"sh(ln -s "$(command -v roe)" egglog-experimental
      coproc ./egglog-experimental --mode=interactive
      for command in '(check (= 1 2))' '(let $x 1)' '"\q"' ')'; do
        echo "$command" >&${COPROC[1]}; read -t 20 answer <&${COPROC[0]}; echo "$answer"
      done
      engine=$COPROC_PID; exec {COPROC[1]}>&-; wait $engine)sh"),
            0);
  EXPECT_EQ(out, "(error)\n(done)\n(error)\n(error)\n");
  EXPECT_THAT(err, HasSubstr("<stdin>:1:1: error: check failed"));
}

TEST_F(DropIn, CommandsNeedNotKeepToLines) {
  scratch.write("in",
                "\xEF\xBB\xBF; only a comment\r\n\r\n(extract 1) (oops) (extract\r\n 2)\n(open");
  EXPECT_EQ(shell("roe --mode interactive <in"), 0);
  EXPECT_EQ(out, "1\n(done)\n(error)\n2\n(done)\n(error)\n");
}

TEST_F(DropIn, AFileGetsOneAnswer) {
  scratch.write("good.egg", "(extract 1) (extract 2)");
  scratch.write("bad.egg", "(oops)");
  EXPECT_EQ(shell("roe --mode interactive good.egg bad.egg"), 1);
  EXPECT_EQ(out, "1\n2\n(done)\n(error)\n");
}

TEST_F(DropIn, EgglogsFlagsAreTaken) {
  scratch.write("a.egg", R"((extract 1) (output "terms" 2))");
  EXPECT_EQ(shell("roe --mode no-messages -j=2 -F=. --no-decomp --term-encoding a.egg"), 0);
  EXPECT_EQ(out, "");
  EXPECT_EQ(scratch.read("terms"), "2\n");
  EXPECT_EQ(shell("roe -V"), 0);
  EXPECT_THAT(out, testing::StartsWith("roe 0."));
  expect_error("roe --mode desugar a.egg", 2, "--mode");
  expect_error("roe --save-report a.egg a.egg", 2, "will not write over it");
}

TEST_F(DropIn, TheSavedReportHasEgglogsKeys) {
  scratch.write("a.egg", R"((relation r (i64)) (r 1) (r 2) (rule ((r x)) ((r 0)) :name "zero")
                            (rule ((r 0))
                                  ((r 3))) (run 2))");
  for (const std::string level : {"time-only", "with-plan"}) {
    ASSERT_EQ(shell("roe a.egg --save-report r.json --report-level " + level), 0);
    const nlohmann::json report = nlohmann::json::parse(scratch.read("r.json"));
    EXPECT_EQ(report["num_matches_per_rule"]["(rule ((r 0)) ((r 3)))"], 1);
    EXPECT_EQ(report["iterations"].size(), 2);
    const auto& rule = report["iterations"][0]["rule_set_report"]["rule_reports"]["zero"][0];
    EXPECT_TRUE(rule["search_and_apply_time"].contains("nanos"));
    EXPECT_EQ(rule["plan"].is_null(), level == "time-only");
  }
}

TEST_F(DropIn, AnExportCanBeCutShort) {
  EXPECT_EQ(ops_of(exported("--max-functions 2 --max-calls-per-function 1")),
            (std::multiset<std::string>{"1", "N", "Add", "[...]"}));
  EXPECT_THAT(err, HasSubstr("leaves out 4 rows of 3 tables"));
}

TEST_F(DropIn, AnExportCanInlineLeavesAndSplitValues) {
  EXPECT_EQ(ops_of(exported("--max-functions 2 --serialize-n-inline-leaves 1000000000")),
            (std::multiset<std::string>{"N(2)", "Add(N(1), N(1))", "Add(N(1), ·)"}));
  EXPECT_EQ(shell("roe extract g.json --method tree"), 0);
  EXPECT_THAT(out, HasSubstr("tree cost 5,"));
  EXPECT_EQ(ops_of(exported("")).count("1"), 1);
  EXPECT_EQ(ops_of(exported("--serialize-split-primitive-outputs", "g-split.json")).count("1"), 3);
}

}  // namespace
}  // namespace roe::test
