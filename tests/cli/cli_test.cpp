// The command as people run it.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/shell.h"

namespace roe::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

using Cli = ShellTest;

TEST_F(Cli, FilesShareOneGraphAndPrintTextOrJson) {
  scratch.write("a.egg", R"((datatype T (S String)) (S "\"é"))");
  scratch.write("b.egg", R"((extract (S "\"é")) (extract (S "x") 1) (print-size S) (print-size))");
  EXPECT_EQ(shell("roe a.egg b.egg"), 0);
  EXPECT_EQ(out, "(S \"\\\"é\")\n(\n   (S \"x\")\n)\n2\n((S 2))\n");
  EXPECT_EQ(shell("roe run --json -j 2 a.egg b.egg"), 0);
  EXPECT_EQ(out, R"json({"command":"extract","cost":2,"term":"(S \"\\\"é\")"}
{"command":"extract","variants":["(S \"x\")"]}
{"command":"print-size","function":"S","size":2}
{"command":"print-size","sizes":{"S":2}}
)json");
}

TEST_F(Cli, BadInputAndWrongUsageEachGiveOneError) {
  scratch.write("open.egg", "(extract 1)\n(relation r (i64)");
  scratch.write("sorts.egg", "(relation r (i64))\n(r \"one\")");
  expect_error("roe missing.egg", 1, "cannot read `missing.egg`: No such file");
  expect_error("roe .", 1, "Is a directory");
  expect_error("roe open.egg", 1, "open.egg:2:1: error: this `(` is never closed");
  expect_error("roe sorts.egg", 1, "sorts.egg:2:4: error: expected sort i64, found sort String");
  expect_error("echo '(extract 1)' | roe >/dev/full", 1, "cannot write to standard output");
  for (const char* flags : {"--backend gpu", "--nonsense", "-j -1", "--time-limit soon",
                            "--memory-limit 3X", "--row-limit -5", "compile"}) {
    expect_error(fmt::format("roe {}", flags), 2, "--help");
  }
}

TEST_F(Cli, HelpListsACommandsOptionsInEitherOrder) {
  for (const char* command : {"roe exec --help", "roe --help exec"}) {
    EXPECT_EQ(shell(command), 0);
    EXPECT_THAT(out, HasSubstr("--inputs")) << command;
  }
}

TEST_F(Cli, AskingForAGpuThatIsNotThereIsAnError) {
  expect_error("CUDA_VISIBLE_DEVICES= roe --backend cuda", 1, "use --backend cpu");
}

TEST_F(Cli, StandardInputIsAnsweredACommandAtATime) {
  EXPECT_EQ(shell(R"sh(coproc roe
                       printf '(extract\n ")" ; (\n)\n' >&${COPROC[1]}; read -t 20 answer <&${COPROC[0]}; echo "$answer"
                       echo '(oops)' >&${COPROC[1]}; wait $COPROC_PID)sh"),
            1);
  EXPECT_EQ(out, "\")\"\n");
  EXPECT_THAT(err, HasSubstr("<stdin>:4:2: error"));
}

TEST_F(Cli, ALimitOrAnInterruptStillExtractsAndGivesStatusThree) {
  scratch.write("big.egg", sum_program(20) + "(extract $sum)");
  for (const auto& [line, reason] : std::vector<std::pair<std::string, std::string>>{
           {"roe --row-limit 2000", "row_limit"},
           {"roe --time-limit 0.05", "time_limit"},
           {"roe --memory-limit 1M", "memory_limit"},
           {"timeout --foreground --preserve-status -s INT 0.5 roe", "cancelled"}}) {
    EXPECT_EQ(shell(line + " big.egg --report report.json"), 3) << line;
    EXPECT_THAT(err, HasSubstr("big.egg:5:25: warning: stopped early"));
    EXPECT_EQ(std::ranges::count(out, 'V'), 20);
    EXPECT_EQ(Json::parse(scratch.read("report.json"))["runs"][0]["stop_reason"], reason);
  }
}

TEST_F(Cli, TheReportNamesEachIterationsBackEndAndSurvivesAnError) {
  scratch.write("sum.egg", sum_program(4) + "(check (V 9))");
  EXPECT_EQ(shell("roe sum.egg --backend emulated --report report.json"), 1);
  const Json report = Json::parse(scratch.read("report.json"));
  EXPECT_EQ(report["error"], "check failed");
  EXPECT_EQ(report["runs"][0]["stop_reason"], "saturated");
  EXPECT_EQ(report["runs"][0]["iterations"][0]["backend"], "emulated");
  EXPECT_EQ(report["runs"][0]["iterations"][0]["matches"], 5);
  EXPECT_EQ(report["runs"][0]["iterations"].back()["rows"], 54);
}

TEST_F(Cli, EgglogsFlags) {
  scratch.write("facts/n.tsv", "1\n2\n");
  scratch.write("p.egg",
                R"((relation n (i64)) (input n "n.tsv") (function c () i64 :merge (+ old new))
                            (rule ((n x)) ((set (c) x))) (run 2) (extract (c)) (let plain 1))");
  EXPECT_EQ(shell("roe -F facts --naive --to-json --to-dot p.egg"), 0);
  EXPECT_EQ(out, "6\n");
  EXPECT_EQ(Json::parse(scratch.read("p.json"))["nodes"].size(), 6);
  EXPECT_THAT(scratch.read("p.dot"), testing::StartsWith("digraph"));
  EXPECT_EQ(shell("roe -F facts --strict-mode p.egg"), 1);
  EXPECT_EQ(out, "3\n");
}

TEST_F(Cli, ExtractsFromAnExportAndWithAChosenMethod) {
  scratch.write("s.egg", R"((datatype T (Leaf :cost 6) (S :cost 4) (P T T)) (let $x (Leaf))
                            (union $x (P (S) (S))) (extract $x))");
  EXPECT_EQ(shell("roe s.egg --extractor exact --json --to-json"), 0);
  EXPECT_EQ(Json::parse(out)["cost"], 5);
  EXPECT_EQ(shell("roe extract - < s.json"), 0);
  EXPECT_THAT(out, HasSubstr("; tree cost 9, DAG cost 5, optimal\n"));
  EXPECT_EQ(shell("roe extract s.json --method tree --json"), 0);
  EXPECT_EQ(Json::parse(out)["dag_cost"], 6);
  EXPECT_EQ(Json::parse(out)["choices"].size(), 1);
  expect_error("roe extract s.json --root lost", 1, "root class `lost`");
  expect_error("roe extract s.json --method best", 2, "best");
}

TEST_F(Cli, ListsTheTopTermsOfACyclicGraph) {
  scratch.write("g.json", R"({"nodes": {"z": {"op": "Z", "eclass": "n", "cost": 2},
      "s": {"op": "S", "eclass": "n", "children": ["z"]}}, "root_eclasses": ["n"]})");
  EXPECT_EQ(shell("roe extract g.json --top 3"), 0);
  EXPECT_EQ(out, "; class n\nZ ; tree cost 2\n(S Z) ; tree cost 3\n(S (S Z)) ; tree cost 4\n");
  EXPECT_EQ(shell("roe extract g.json --top 2 --json"), 0);
  EXPECT_EQ(Json::parse(out), Json::parse(R"json({"top": [{"class": "n", "terms": [
      {"term": "Z", "tree_cost": 2}, {"term": "(S Z)", "tree_cost": 3}]}]})json"));
  expect_error("roe extract g.json --top 2 --method exact", 2, "--top goes by tree cost");
}

TEST_F(Cli, BenchComparesBackEndsOnEachRule) {
  scratch.write("sum.egg", sum_program(5));
  EXPECT_EQ(shell("roe bench sum.egg --backend cpu --backend emulated --json"), 0);
  const Json results = Json::parse(out)["results"];
  ASSERT_EQ(results.size(), 4);
  EXPECT_EQ(results[0]["matches"], 180);
  EXPECT_EQ(results[3]["backend"], "emulated");
  EXPECT_EQ(results[3]["matches"], results[1]["matches"]);
  EXPECT_EQ(shell("roe bench sum.egg"), 0);
  EXPECT_THAT(out, HasSubstr("sum.egg:2"));
}

}  // namespace
}  // namespace roe::test
