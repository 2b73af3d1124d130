// The tools for experimenting with rule files, as people run them.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/shell.h"

namespace roe::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Experiments : public ShellTest {
 protected:
  void SetUp() override {
    scratch.write("rules.egg", R"((datatype E (N i64) (V String) (Add E E) (Mul E E))
(rewrite (Mul a (N 1)) a :name "one")
(rewrite (Add a b) (Add b a) :name "</script><b>")
(birewrite (Add a (Add b c)) (Add (Add a b) c))
(rewrite (Mul a (N 0)) (N 0) :name "=zero,\"0\"")
)");
    scratch.write(
        "input.egg",
        R"((let $t (Mul (Add (V "a") (Add (V "b") (Add (V "c") (V "d")))) (N 1))) (run 20) (extract $t))");
  }

  // The page's elements after its scripts, and then `script`, have run.
  std::string in_browser(const std::string& page, const std::string& script = "") {
    scratch.write("shown.html", scratch.read(page) + "<script>" + script + "</script>");
    EXPECT_EQ(shell("HOME=$PWD timeout 200 chromium --headless --no-sandbox --disable-gpu "
                    "--disable-background-networking "
                    "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --dump-dom "
                    "\"file://$PWD/shown.html\""),
              0)
        << err;
    const std::size_t start = out.find("<main>");
    return start == std::string::npos ? "" : out.substr(start, out.find("</main>") - start);
  }
};

TEST_F(Experiments, TheReportAccountsForEveryMatchRowAndUnionByRule) {
  scratch.write("set.egg", R"((function f (E) i64 :merge (max old new)) (ruleset late)
                              (rule ((= e (V s))) ((set (f e) 1)) :ruleset late :name "sets") (run late 1))");
  ASSERT_EQ(shell("roe rules.egg input.egg set.egg --report r.json"), 0) << err;
  const nlohmann::json report = nlohmann::json::parse(scratch.read("r.json"));
  const nlohmann::json& rules = report["rules"];
  ASSERT_EQ(rules.size(), 6);
  EXPECT_EQ(rules[1]["name"], "</script><b>");
  EXPECT_EQ(rules[3]["name"], "rules.egg:4<=");
  EXPECT_EQ(rules[0]["plan"],
            nlohmann::json({"look up (N 1) = a", "probe (Mul b a) = c by a, among 1 rows"}));
  EXPECT_EQ(rules[4]["matches"], 0);
  EXPECT_EQ(rules[5]["rows_added"], 4);

  const nlohmann::json& first = report["runs"][0]["iterations"][0];
  EXPECT_EQ(first["rules"][0]["unions"], 1);
  EXPECT_EQ(first["rules"][1]["rows_added"], 3);
  EXPECT_EQ(first["matches"], 1 + 3 + 2);
  EXPECT_EQ(report["runs"][0]["iterations"].back()["classes"], 15 + 1);
}

TEST_F(Experiments, TheReportOfSearchesPlotsCostAgainstWork) {
  scratch.write("<b>.terms", R"((Mul (V "</script><b>") (N 1)) (Oops) (Mul (V "y") (N 0)))");
  ASSERT_EQ(shell("roe optimize rules.egg --terms '<b>.terms' --report r.json --report r.html"), 1);
  const nlohmann::json terms = nlohmann::json::parse(scratch.read("r.json"))["terms"];
  EXPECT_EQ(terms[0]["gains"].back()["cost"], 2);
  EXPECT_EQ(terms[0]["gains"].back()["work"], terms[0]["work"]);
  const std::string page = in_browser("r.html");
  EXPECT_THAT(page, HasSubstr("2 terms · 2 made cheaper"));
  EXPECT_THAT(page, HasSubstr("unknown function `Oops`"));
  EXPECT_THAT(page, HasSubstr("id=\"mean\""));
  EXPECT_THAT(page, testing::Not(testing::AnyOf(HasSubstr("<b>"), HasSubstr("NaN"))));
}

TEST_F(Experiments, TheReportGivesTheSerialShareOfARunOnThreads) {
  const auto share_of = [&](const std::string& arguments) {
    EXPECT_EQ(shell("roe --backend cpu --report r.json --profile " + arguments), 0) << err;
    return nlohmann::json::parse(scratch.read("r.json")).at("serial_share");
  };
  EXPECT_TRUE(share_of("rules.egg input.egg").is_null());
  EXPECT_EQ(share_of("rules.egg -j 2"), 1.0);
  EXPECT_THAT(err, HasSubstr("100% of it serial"));

  std::string sum = "(N 2)";
  for (int term = 3; term < 12; ++term) {
    sum = fmt::format("(Add (N {}) {})", term, sum);
  }
  scratch.write("large.egg", sum + "(run 20)");
  EXPECT_THAT(share_of("rules.egg large.egg -j 2").get<double>(),
              AllOf(testing::Gt(0), testing::Lt(1)));
}

TEST_F(Experiments, RulesOfScopesThatWerePoppedStayApartInTheReport) {
  scratch.write("p.egg",
                R"((relation r (i64)) (r 1) (push) (rule ((r x)) ((r 2)) :name "a") (run 1) (pop)
                            (rule ((r 7)) ((r 3)) :name "b") (run 1))");
  ASSERT_EQ(shell("roe p.egg --report r.json --profile"), 0);
  const nlohmann::json rules = nlohmann::json::parse(scratch.read("r.json"))["rules"];
  EXPECT_EQ(rules[0]["matches"], 1);
  EXPECT_EQ(rules[1]["matches"], 0);
  EXPECT_THAT(
      err, AllOf(HasSubstr("a     (rule ((r x))"), HasSubstr("2 rules, of which 1 never fired")));
  EXPECT_EQ(out, "");
}

TEST_F(Experiments, ThePageDrawsSortsAndKeepsNamesAsText) {
  ASSERT_EQ(shell("roe rules.egg input.egg --report r.html"), 0);
  const std::string page = in_browser("r.html", R"(
      const names = () => [...document.querySelectorAll("#rules .name")].map(name => name.textContent).join("|");
      const byRows = names();
      document.querySelector("#rules th").click();
      document.querySelector("main").append(`[${byRows.split("|").at(-1)}] [${names()}]`);)");
  EXPECT_THAT(page, HasSubstr("[one] [one|&lt;/script&gt;&lt;b&gt;|line 4=&gt;|line 4&lt;=]"));
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<b>")), HasSubstr("<polyline"), HasSubstr("% of the rows"),
                          HasSubstr("1. look up (N 1)")));
  EXPECT_THAT(page.substr(page.find("1 rule never fired")),
              AllOf(HasSubstr("=zero"), HasSubstr("<strong>no match</strong>")));
}

TEST_F(Experiments, APictureMarksTheExtractedTermAndSaysWhatItLeftOut) {
  scratch.write("odd.egg",
                R"((constructor </script><b> (E) E) (extract (</script><b> (V "\\N&lt;\"")))  )");
  ASSERT_EQ(shell("roe rules.egg input.egg odd.egg --to-dot --to-svg --picture-nodes 30"), 0)
      << err;
  EXPECT_THAT(scratch.read("input.dot"), AllOf(HasSubstr("subgraph cluster_"),
                                               HasSubstr("Left out: "), HasSubstr(" of 56 nodes")));
  const std::string svg = scratch.read("odd.svg");
  EXPECT_THAT(svg, AllOf(HasSubstr(">&lt;/script&gt;&lt;b&gt;</text>"),
                         HasSubstr(R"(V &quot;\\N&amp;lt;\&quot;&quot;)")));

  ASSERT_EQ(shell("roe rules.egg input.egg --to-dot && grep -c ffd9a8 input.dot"), 0);
  EXPECT_THAT(out, testing::EndsWith("\n7\n"));
  EXPECT_THAT(scratch.read("input.dot"), Not(HasSubstr("Left out")));
  expect_error("PATH= $(command -v roe) rules.egg --to-svg", 1, "install graphviz");
}

TEST_F(Experiments, CompareRunsEverySettingAndOutlivesAFailure) {
  scratch.write("none.egg", "(datatype E (N i64) (V String) (Add E E) (Mul E E))");
  EXPECT_EQ(shell("roe compare missing.egg input.egg --rules rules.egg --rules none.egg --setting "
                  "'' --setting '--row-limit 12' --format json"),
            1);
  const nlohmann::json runs = nlohmann::json::parse(out)["runs"];
  ASSERT_EQ(runs.size(), 8);
  EXPECT_THAT(runs[0]["error"].get<std::string>(), HasSubstr("cannot read `missing.egg`"));
  EXPECT_EQ(runs[4]["cost"], 11);
  EXPECT_EQ(runs[4]["stop_reason"], "saturated");
  EXPECT_EQ(runs[5]["stop_reason"], "row_limit");
  EXPECT_EQ(runs[6]["cost"], 14);
  expect_error("roe compare input.egg --setting '--row-limits 12'", 2, "--row-limits");
  expect_error("roe compare", 2, "at least one input");
}

TEST_F(Experiments, AblationTellsWhichRulesMatter) {
  ASSERT_EQ(shell("roe compare input.egg --rules rules.egg --ablate --format csv | cut -d, -f4- | "
                  "sed -E 's/,[0-9]+,[0-9]+,[0-9]+[.][0-9]+,/,/'"),
            0);
  EXPECT_EQ(out,
            R"csv(without,cost,rows,matches,seconds,stop_reason,verdict,error,answer
,11,saturated,,,
one,14,saturated,needed,,
</script><b>,11,saturated,only costs time,,
rules.egg:4,11,saturated,changes the answer,,"(Add (Add (V ""a"") (V ""b"")) (Add (V ""c"") (V ""d""))) -> (Add (V ""a"") (Add (V ""b"") (Add (V ""c"") (V ""d""))))"
"'=zero,""0""",11,saturated,no effect,,
)csv");
}

TEST_F(Experiments, AblationSaysWhenTheAnswerChangesOrTheRunStillFails) {
  scratch.write("flip.egg", R"((datatype P (Yes) (No) (Q :cost 3))
    (rewrite (Q) (Yes) :name "yes") (rewrite (Q) (No) :name "no") (Q) (run 2) (extract (Q)))");
  scratch.write("fail.egg", "(check (= 1 2))");
  ASSERT_EQ(shell("roe compare flip.egg --ablate --format json"), 0);
  nlohmann::json runs = nlohmann::json::parse(out)["runs"];
  EXPECT_EQ(runs[1]["verdict"], "changes the answer");
  EXPECT_EQ(runs[1]["answer"], "(Yes) -> (No)");
  EXPECT_EQ(runs[2]["verdict"], "only costs time");
  ASSERT_EQ(shell("roe compare fail.egg --rules flip.egg --ablate --format json"), 1);
  runs = nlohmann::json::parse(out)["runs"];
  EXPECT_EQ(runs[1]["verdict"], "still fails");
}

TEST_F(Experiments, TheDefaultSchedulerCanBackOff) {
  ASSERT_EQ(shell("roe compare input.egg --rules rules.egg --setting '' --setting '--scheduler "
                  "back-off --match-limit 1 --ban-length 1' --format json"),
            0);
  const nlohmann::json runs = nlohmann::json::parse(out)["runs"];
  EXPECT_LT(runs[1]["matches"], runs[0]["matches"]);
  EXPECT_EQ(runs[1]["cost"], runs[0]["cost"]);
}

TEST_F(Experiments, ATermOfMegabytesIsPrintedWholeAsTextAndAsJson) {
  std::string program = R"((datatype T (L String) (P T T)) (let $t0 (L "\"é")))";
  std::string term = R"((L "\"é"))";
  for (int level = 1; level <= 17; ++level) {
    program += fmt::format("(let $t{0} (P $t{1} $t{1}))", level, level - 1);
    term = fmt::format("(P {0} {0})", term);
  }
  scratch.write("wide.egg", program + "(extract $t17)");
  ASSERT_EQ(shell("roe wide.egg"), 0) << err;
  EXPECT_TRUE(out == term + "\n");
  ASSERT_EQ(shell("roe wide.egg --json"), 0) << err;
  EXPECT_TRUE(nlohmann::json::parse(out)["term"] == term);
}

TEST_F(Experiments, ExplainsAsJson) {
  scratch.write("why.egg", R"((explain (Add (V "c") (V "d")) (Add (V "d") (V "c"))))");
  ASSERT_EQ(shell("roe rules.egg input.egg why.egg --explain --json | tail -n 1"), 0);
  EXPECT_EQ(nlohmann::json::parse(out)["steps"],
            nlohmann::json::parse(
                R"json([{"term": "(Add (V \"d\") (V \"c\"))", "position": [], "reason": "rule",
      "rule": "</script><b>", "place": {"file": "rules.egg", "line": 3, "column": 1}, "reversed": false, "facts": [],
      "substitution": [["a", "(V \"c\")"], ["b", "(V \"d\")"]]}])json"));
}

TEST_F(Experiments, ASnapshotIsBenchedWithoutRunningTheRulesAgain) {
  scratch.write("sum.egg", sum_program(5));
  ASSERT_EQ(shell("roe snapshot sum.egg -o sum.image && echo '(panic \"ran\")' >> sum.egg"), 0);
  ASSERT_EQ(shell("roe bench sum.egg --image sum.image --backend cpu --backend emulated --json"), 0)
      << err;
  EXPECT_EQ(nlohmann::json::parse(out)["rows"], 185);
  EXPECT_EQ(nlohmann::json::parse(out)["results"][2]["matches"], 180);
  expect_error("head -c 999 sum.image > cut.image; roe bench sum.egg --image cut.image", 1,
               "cannot use `cut.image`: it is truncated");
  expect_error("roe snapshot sum.egg -o failed.image", 1, "panic: ran");
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "failed.image"));
}

}  // namespace
}  // namespace roe::test
