#include <fstream>
#include <set>

#include "lang/proofs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

// A file with one proof, of the program's last command.
std::string forged_refusal(const std::string& program, const std::string& records) {
  const std::size_t goal = Document(Source{"test.egg", program}).forms().size();
  return ProofDesk(program).refusal(
      proof::file_of(fmt::format("(proof {})\n{}\n", goal, records), 1));
}

constexpr const char* kGuarded = R"((datatype E (N i64) (Half E))
    (rewrite (Half (N n)) (N (/ n 2)) :when ((= (% n 2) 0)))
    (Half (N 6))
    (prove (= (Half (N 6)) (N 3))))";

constexpr const char* kGuardedProof = R"((roe-proofs 1)
(proof 4)
(term #1 call "N" 6)
(term #2 call "Half" #1)
(term #3 call "N" 3)
(step 1 (holds #2) (command 3 0))
(step 2 (= #2 #3) (rule 2 0) (with "n" 6) (from 1))
(step 3 goal (goal 4 0) (from 1 2))
(end 1)
)";

std::string with_replaced(std::string text, std::string_view before, std::string_view after) {
  return text.replace(text.find(before), before.size(), after);
}

TEST(ProofChecker, AcceptsAFileOfTheFirstVersionWithoutRunningTheProgram) {
  const std::vector<proof::Accepted> proofs = ProofDesk(kGuarded).accept(kGuardedProof);
  ASSERT_EQ(proofs.size(), 1);
  EXPECT_EQ(proofs[0].goal, "(prove (= (Half (N 6)) (N 3)))");
  EXPECT_EQ(proofs[0].steps, 3);
}

TEST(ProofChecker, NamesTheStepAndTheFault) {
  const ProofDesk desk(kGuarded);
  const std::string rule = R"((rule 2 0) (with "n" 6))";
  for (const auto& [before, after, message] : std::vector<std::array<std::string, 3>>{
           {"(from 1))", "(from 2))", "7:1: error: proof 1, step 2: it cites a step that does not"},
           {"(from 1))", "(from 3))", "step 2: it cites a step that does not come before it"},
           {"(from 1))", "(from 0))", "step 2: it cites a step that does not come before it"},
           {"\"N\" 6", "\"N\" #2", "step 1: expected a literal, or a term that has been defined"},
           {"\"Half\" #1", "\"Half\" #2", "step 1: expected a literal, or a term that has been"},
           {" (from 1))", ")", "step 2: nothing shows that there is a row (Half (N 6))"},
           {"(from 1 2)", "(from 1)", "step 3: nothing shows that (Half (N 6)) equals (N 3)"},
           {"\"N\" 3", "\"N\" 4", "step 2: what it cites does not give (Half (N 6)) = (N 4)"},
           {" (with \"n\" 6)", "", "step 2: it gives the variable `n` no value"},
           {"(with", "(with \"m\" 1) (with", "step 2: it gives a value to an unknown variable"},
           {"(rule 2 0)", "(rule 2 1)", "step 2: it cites a command that is not in scope"},
           {"(rule 2 0)", "(command 2 0)", "step 2: it cites a command of another kind"},
           {"(rule 2 0)", "(chain)", "step 2: it has no variables to give values to"},
           {rule, "(asserted)", "step 2: the program does not give it"},
           {rule, "(chain)", "step 2: step 1 is no equality"},
           {rule, "(congruence)", "step 2: its sides have different heads"},
           {rule, "(reordering)", "step 2: no law of commutativity or associativity"},
           {rule, "(transport)", "step 2: it and its first premise must be rows"},
           {rule, "(merge)", "step 2: its first two premises must be rows of a function"},
           {"(step 3 goal (goal 4 0) (from 1 2))", "(step 3 (= #2 #3) (rule 2 0) (with \"n\" 6))",
            "step 3: nothing shows that there is a row"},
           {"(step 2", "(step 3", "step 2: steps must be numbered in order"},
           {"call \"N\" 3", "bigrat \"2/4\"", "this is no proper bigrat"},
           {"(end 1)", "(end 2)", "the file has 1 proofs"},
           {"(proof 4)", "(proof 5)", "the file has no proof of this"},
           {"(proof 4)", "(end 0)", "the file has no proof of this"},
           {"(roe-proofs 1)", "(roe-proofs 2)", "reads proof files of version 1"},
           {"(roe-proofs 1)", "(datatype E)", "this is no proof file"}}) {
    EXPECT_THAT(desk.refusal(with_replaced(kGuardedProof, before, after)), HasSubstr(message));
  }
}

TEST(ProofChecker, RefusesAFileThatIsCutAnywhere) {
  const ProofDesk desk(kGuarded);
  const std::string whole = kGuardedProof;
  for (std::size_t size = 0; size + 1 < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    const std::string refusal = desk.refusal(cut);
    EXPECT_THAT(refusal, HasSubstr("test.proofs:")) << cut;
    if (cut.find("(proof 4)") != std::string::npos) {
      const auto has = [&](const char* end) { return cut.find(end) != std::string::npos ? 1 : 0; };
      EXPECT_THAT(refusal, HasSubstr(fmt::format("proof 1, step {}: ",
                                                 1 + has("(command 3 0))") + has("(from 1))"))));
    }
  }
}

TEST(ProofChecker, TestsARulesConditions) {
  const auto odd = [](const std::string& text) {
    std::string changed = text;
    std::ranges::replace(changed, '6', '7');
    return changed;
  };
  EXPECT_THAT(ProofDesk(odd(kGuarded)).refusal(odd(kGuardedProof)),
              HasSubstr("step 2: nothing shows that 1 equals 0"));
}

TEST(ProofChecker, CitesNothingThatWasPoppedOrFailedOrComesLater) {
  const std::string claim = "(term #1 call \"A\") (step 1 (holds #1) (command 3 0))";
  for (const char* commands : {"(push) (A) (pop)", "(B) (fail (A))", "(B) (check (A))"}) {
    EXPECT_THAT(forged_refusal(fmt::format("(datatype E (A) (B)) {} (prove (A))", commands), claim),
                HasSubstr("step 1: it cites a command"));
  }
  EXPECT_THAT(ProofDesk("(datatype E (A)) (prove (A)) (A)")
                  .refusal(proof::file_of("(proof 2)\n" + claim + '\n', 1)),
              HasSubstr("step 1: it cites a command that is not in scope"));
  EXPECT_THAT(
      forged_refusal("(datatype E (A)) (check (= 1 1)) (prove (A))", "(step 1 goal (goal 2 0))"),
      HasSubstr("step 1: it proves another command's goal"));
}

TEST(ProofChecker, CountsACommandsWriteOnce) {
  const std::string program =
      "(function f () i64 :merge (+ old new)) (set (f) 1) (set (f) 2) (prove (= (f) 4))";
  const std::string start = R"((term #1 key "f") (term #2 row "" #1 1) (term #3 row "" #1 2)
      (term #4 row "" #1 3) (term #5 row "" #1 4)
      (step 1 (holds #2) (command 2 0)) (step 2 (holds #3) (command 3 0)))";
  EXPECT_THAT(forged_refusal(program, start + R"((step 3 (holds #3) (command 3 0))
                                                 (step 4 (holds #5) (merge) (from 2 3)))"),
              HasSubstr("step 4: it merges a write with itself"));
  EXPECT_THAT(forged_refusal(program, start + R"((step 3 (holds #4) (merge) (from 1 2))
                                                 (step 4 (holds #5) (merge) (from 3 1)))"),
              HasSubstr("step 4: it merges a write that has been merged already"));
}

TEST(ProofChecker, KeepsTheCopiesInAMultisetAndTheOrderOfAVector) {
  for (const auto& [kind, message] : std::vector<std::array<std::string, 2>>{
           {"multiset", "its sides have different entries"}, {"vec", "must be two sets"}}) {
    EXPECT_THAT(
        forged_refusal("(prove (= 1 1))", fmt::format(R"((term #1 {0} "" 1 2 1) (term #2 {0} "" 1 2)
                                              (step 1 (= #1 #2) (reordering)))",
                                                      kind)),
        HasSubstr(message));
  }
}

TEST(ProofChecker, ReadsMinusZeroAsTheRunThatWroteTheFileDid) {
  const std::string records = "(proof 1)\n(step 1 goal (goal 1 0))\n";
  const std::string older = "(roe-proofs 1)\n" + records + "(end 1)\n";
  const std::string newer = proof::file_of(records, 1);
  const ProofDesk one_value("(prove (= (neg 0.0) 0.0))");
  EXPECT_EQ(one_value.refusal(older), "no error");
  EXPECT_THAT(one_value.refusal(newer), HasSubstr("nothing shows that -0.0 equals 0.0"));
  EXPECT_EQ(ProofDesk("(prove (= (bool-!= -0.0 0.0) false))").refusal(newer), "no error");
  Scratch scratch;
  const proof::ProgramFiles exact{.files = {scratch.write("a.egg", "(prove (!= -0.0 0.0))")},
                                  .exact_floats = true};
  EXPECT_EQ(proof::check_file({"p", older}, exact).size(), 1);
  EXPECT_EQ(proof::check_file({"p", newer}, exact).size(), 1);
}

TEST(ProofChecker, IncludesNothingOfTheEngine) {
  std::set<std::string> folders;
  for (const auto& file : std::filesystem::directory_iterator(ROE_TESTS_DIR "/../proof")) {
    std::ifstream stream(file.path());
    for (std::string line; std::getline(stream, line);) {
      if (line.starts_with("#include \"")) {
        folders.insert(std::filesystem::path(line.substr(10)).parent_path());
      }
    }
  }
  EXPECT_THAT(folders, testing::ElementsAre("proof", "roe/syntax", "support", "syntax"));
}

}  // namespace
}  // namespace roe::test
