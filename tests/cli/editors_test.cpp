// `roe check` and `roe lsp`.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/shell.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Checking : public ShellTest {
 protected:
  // Each as "LINE severity: cause".
  std::vector<std::string> findings(const std::string& program) {
    scratch.write("p.egg", "(datatype E (Zero) (N i64) (Add E E))\n" + program);
    const int status = shell("roe check p.egg --json");
    std::vector<std::string> lines;
    const nlohmann::json printed = nlohmann::json::parse(out);
    for (const nlohmann::json& finding : printed["findings"]) {
      lines.push_back(fmt::format("{} {}: {}", finding["place"]["line"].get<int>(),
                                  finding["severity"].get<std::string>(),
                                  finding["cause"].get<std::string>()));
    }
    EXPECT_EQ(status, out.find("\"error\"") == std::string::npos ? 0 : 1);
    return lines;
  }
};

TEST_F(Checking, ListsEveryErrorButNoneThatFollowsFromAnother) {
  EXPECT_THAT(findings("(relation r (Nope))\n(r 1)\n(rewrite (Ad a b) a)\n(let $x (N 1)\n"
                       "(N \"one\")\n(include \"absent.egg\")\n(N \"open)\n(print-size Mul)"),
              testing::UnorderedElementsAre(HasSubstr("2 error: unknown sort `Nope`"),
                                            HasSubstr("4 error: unknown function `Ad`"),
                                            HasSubstr("5 error"), HasSubstr("6 error"),
                                            HasSubstr("8 error: this string"), HasSubstr("7 error"),
                                            HasSubstr("9 error")));
}

TEST_F(Checking, RunsNothingAndWritesNothing) {
  EXPECT_THAT(findings(R"((rewrite (N n) (N (+ n 1))) (let $a (N 0)) (run 1000000000) (panic "no")
                          (check (= $a (Zero))) (output "made.txt" $a) (explain $a $a))"),
              IsEmpty());
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "made.txt"));
}

TEST_F(Checking, WarnsOfLikelySlips) {
  EXPECT_THAT(
      findings(R"((ruleset late) (relation small (E)) (let $origin (Add (N 0) (Zero)))
                          (rewrite (Add a b) (Add b a) :ruleset late)
                          (rewrite (Add a (N 0)) a :when ((small a)))
                          (rewrite (Add a (Zero)) a)
                          (rewrite (Add x (Zero)) x :name "again")
                          (rewrite (Add zero a) a)
                          (rewrite (Add orign (N n)) (N n))
                          (run 1))"),
      ElementsAre(HasSubstr("6 warning: this rule repeats the one at p.egg:5"),
                  "7 warning: `zero` is a variable, and matches anything; did you mean `(Zero)`?",
                  "8 warning: `orign` is a variable, and matches anything; did you mean `$origin`?",
                  "2 warning: no schedule runs the ruleset `late`",
                  HasSubstr("4 warning: nothing adds a row to `small`")));
}

TEST_F(Checking, TakesAFileThatRunsNothingForPartOfAProgram) {
  EXPECT_THAT(findings("(ruleset late) (rewrite (Add a b) (Add b a) :ruleset late)"), IsEmpty());
}

class LanguageServer : public ShellTest {
 protected:
  static std::string framed(const std::string& body) {
    return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
  }

  // The code of each error that the server sent, and 0 for each result.
  std::vector<int> answers() const {
    std::vector<int> codes;
    for (std::size_t at = 0; at < out.size();) {
      const std::size_t length = std::stoul(out.substr(out.find(' ', at), 12));
      at = out.find("\r\n\r\n", at) + 4 + length;
      const nlohmann::json message = nlohmann::json::parse(out.substr(at - length, length));
      if (!message.contains("method")) {
        codes.push_back(message.value(nlohmann::json::json_pointer("/error/code"), 0));
      }
    }
    return codes;
  }
};

TEST_F(LanguageServer, ServesNeovim) {
  scratch.write("terms é.egg", "(datatype E (Num i64)\n  (Var String)\n  (Add E E))\n");
  scratch.write("main.egg", R"((include "terms é.egg")
(rewrite (Add (Num a) (Num b)) (Num (+ a b)) :name "fold")
(rewrite (Add (Num n) (Var s)) (Num n) :name "idle")
(let $t (Add (Var "é😀") (Nmu 1)))
(Add (Num 1) (Num "two"))
(run 3)
(output "written.txt" (Num 1))
)");
  EXPECT_EQ(
      shell("HOME=$PWD timeout 250 nvim --headless --clean -n --cmd 'luafile " ROE_TESTS_DIR
            "/../editors/neovim/roe.lua' -c 'luafile " ROE_TESTS_DIR "/editors/in_neovim.lua'"),
      0)
      << err;
}

TEST_F(LanguageServer, AnswersMalformedMessagesWithErrorsAndGoesOn) {
  const std::string hover =
      R"({"id":1,"method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:1"},"position":)";
  std::string input;
  for (
      const std::string& message : {
          framed(R"({"id":1,"method":"shutdown"})"),
          framed(R"({"id":1,"method":"initialize","params":{}})"),
          framed("{\"id\":"),
          framed("\"\xFF\""),
          framed("[]"),
          framed(std::string(100'000, '[') + std::string(100'000, ']')),
          std::string("Content-Length: many\r\n\r\n"),
          framed(R"({"id":1,"method":"unheard/of"})"),
          framed(R"({"id":1,"method":7})"),
          framed(hover + R"({"line":0,"character":0}}})"),
          framed(
              R"({"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:1","text":"(\u0000"}}})"),
          framed(R"({"method":"textDocument/didChange","params":{}})"),
          framed(hover + R"({"line":"one"}}})"),
          framed(hover + R"({"line":99,"character":-1}}})"),
          framed(R"({"id":1,"method":"shutdown"})"),
          framed(R"({"method":"exit"})"),
      }) {
    input += message;
  }
  scratch.write("input", input);
  EXPECT_EQ(shell("roe lsp < input"), 0) << err;
  EXPECT_THAT(answers(), ElementsAre(-32002, 0, -32700, -32700, -32600, -32600, -32700, -32601,
                                     -32602, -32602, -32602, 0, 0));
  scratch.write("input", input.substr(0, 30));
  EXPECT_EQ(shell("roe lsp < input"), 1);
}

}  // namespace
}  // namespace roe::test
