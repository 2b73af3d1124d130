#include "lang/checkpoint/checkpoint.h"

#include <fmt/core.h>

#include "lang/embedding.h"
#include "support/dialogue.h"
#include "support/files.h"
#include "support/invariants.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

std::string checkpoint_of(const std::string& program) {
  Dialogue dialogue;
  dialogue(program);
  return Checkpoint::to_bytes(dialogue.interpreter);
}

std::string run_from(const std::string& checkpoint, const std::string& program,
                     InterpreterOptions options = {}) {
  Dialogue dialogue(std::move(options));
  Checkpoint::from_bytes(dialogue.interpreter, checkpoint);
  return dialogue(program);
}

std::string stored_checkpoint_file(const std::string& name) {
  return read_file(std::filesystem::path(ROE_TESTS_DIR) / "stored" / name, 1 << 20);
}

// Every command is preceded by a save and a load, and an error does not end the program.
void expect_same_with_checkpoints(const std::vector<std::string>& commands,
                                  const InterpreterOptions& options = {}) {
  Dialogue straight(options);
  auto resumed = std::make_unique<Dialogue>(options);
  for (const std::string& command : commands) {
    const std::string file = Checkpoint::to_bytes(resumed->interpreter);
    resumed = std::make_unique<Dialogue>();
    Checkpoint::from_bytes(resumed->interpreter, file);
    expect_rebuilt(resumed->graph());
    std::string expected;
    std::string printed;
    ASSERT_EQ(error_from([&] { printed = (*resumed)(command); }),
              error_from([&] { expected = straight(command); }))
        << testing::PrintToString(commands);
    ASSERT_EQ(printed, expected) << command << " in " << testing::PrintToString(commands);
  }
}

std::vector<std::string> split_commands(const std::string& program) {
  Dialogue reader;
  std::vector<std::string> commands;
  const Form forms = reader.interpreter.read({"test.egg", program})->forms();
  commands.reserve(forms.size());
  for (std::size_t i = 0; i < forms.size(); ++i) {
    commands.emplace_back(forms[i].span().text());
  }
  return commands;
}

TEST(Checkpoints, BetweenAnyTwoCommandsChangeNothingThatIsPrinted) {
  check_property(40, [](Choices& choices) {
    RandomPrograms programs(choices);
    std::string program = RandomPrograms::declarations() + R"(
        (function fired () i64 :merge (+ old new)) (set (fired) 0)
        (rule ((F x)) ((set (fired) 1)))
        (let-scheduler slow (back-off :match-limit 2 :ban-length 2)))" +
                          programs.commands();
    for (int step = 0; step < 12; ++step) {
      const std::string term = programs.term(2);
      program += choices.pick<std::string>(
          {"(run 1)", "(push)", "(pop)", "(run-schedule (run-with slow))",
           "(extract " + term + " 3)",
           fmt::format("(let $g{0} {1}) (rule ((G $g{0} x)) ((linked x x)))", step, term),
           "(subsume (F " + term + "))", "(delete (G (A) (B)))", "(union (A) " + term + ")",
           fmt::format("(relation r{0} (T)) (rule ((F x)) ((r{0} x)))", step % 3),
           "(extract (fired))"});
    }
    expect_same_with_checkpoints(
        split_commands(program + "(run 1) (extract (fired))" + RandomPrograms::dump()));
  });
}

// `last` tells the order of the matches, and the unions leave dead rows behind.
TEST(Checkpoints, KeepTheOrderOfMatches) {
  check_property(40, [](Choices& choices) {
    const std::vector<std::string> leaves = {"(N 1)", "(N 2)", "(N 3)", "(N 4)", "(N 5)", "(N 6)"};
    std::string term = choices.pick(leaves);
    for (int operand = 0; operand < 8; ++operand) {
      const char* const op = choices.one_in(3) ? "Mul" : "Add";
      term = fmt::format("({} {} {})", op, choices.pick(leaves), term);
    }
    const auto maybe_push = [&] { return choices.one_in(3) ? "(push)" : ""; };
    std::string before = R"(
      (datatype E (N i64) (Add E E) (Mul E E)) (function last (E) String :merge new)
      (rewrite (Add a b) (Add b a)) (rewrite (Mul a b) (Mul b a))
      (rewrite (Add a (Add b c)) (Add (Add a b) c))
      (rewrite (Mul a (Add b c)) (Add (Mul a b) (Mul a c)))
      (rule ((= e (Add a (Add b (N n)))) (Add b a)) ((set (last e) (to-string n)))))";
    before += maybe_push() + term + "(run 2)";
    before += maybe_push();
    before += "(run " + std::to_string(choices.below(3)) + ")";
    const std::string after = "(run 2) (print-function last 100000)";
    ASSERT_EQ(run_from(checkpoint_of(before), after), run(before + after)) << before;
  });
}

// One constructor declares its laws and has an attribute. The other's are taken from rules.
const std::string rules_with_laws = R"(
    (datatype E (N i64) (Neg E) (Add String E E :commutative :associative) (Mul E E))
    (ruleset laws) (let $zero (N 0))
    (rewrite (Mul a b) (Mul b a) :ruleset laws)
    (rewrite (Mul (Mul a b) c) (Mul a (Mul b c)) :ruleset laws)
    (rewrite (Add w a $zero) a) (rewrite (Add w a (Neg a)) $zero) (rewrite (Mul a (N 1)) a)
    (rewrite (Add w (N m) (N n)) (N (% (+ m n) 5)))
    (birewrite (Mul a (Add w b c)) (Add w (Mul a b) (Mul a c))))";

std::string term_with_laws(Choices& choices) {
  std::string term = "(N 2)";
  for (std::uint32_t left = 2 + choices.below(4); left != 0; --left) {
    term = fmt::format(
        "({} {} {})", choices.pick<std::string>({"Add \"x\"", "Add \"x\"", "Add \"y\"", "Mul"}),
        choices.pick<std::string>({"(N 0)", "(N 1)", "(N 3)", "(Neg (N 3))", "(Neg (N 4))"}), term);
  }
  return term;
}

TEST(Checkpoints, KeepWhatTheLawsHaveFound) {
  check_property(40, [](Choices& choices) {
    std::string program = rules_with_laws + term_with_laws(choices);
    for (int step = 0; step < 10; ++step) {
      const std::string term = term_with_laws(choices);
      program += choices.pick<std::string>({"(run 1)", "(run 1)", "(run laws 1)", "(push)", "(pop)",
                                            "(extract " + term + ")", "(union (N -1) " + term + ")",
                                            "(subsume (Mul (N 1) (N 2)))"});
    }
    expect_same_with_checkpoints(split_commands(program + "(run 1) (print-size)"),
                                 {.modulo_ac = true});
  });
}

TEST(Checkpoints, WhoseSumsAreAlteredAreRefusedOrRunOn) {
  const std::size_t before = checkpoint_of(rules_with_laws).size();
  const std::string whole = checkpoint_of(
      rules_with_laws +
      R"((Add "x" (N 0) (Add "x" (Mul (N 3) (Add "x" (N 1) (N 4))) (Neg (N 4)))) (run 2))");
  int refused = 0;
  int run_on = 0;
  check_property(600, [&](Choices& choices) {
    std::string file = whole;
    char& byte = file[file.size() - 1 - choices.below(file.size() - before)];
    byte = static_cast<char>(byte ^ (1 << choices.below(4)));
    Checkpoint::kFrame.close(file);
    InterpreterOptions options;
    options.runner.limits.rows = 500;
    Dialogue dialogue(options);
    if (error_from([&] { Checkpoint::from_bytes(dialogue.interpreter, file); }) != "no error") {
      ++refused;
    } else {
      error_from([&] { dialogue("(union (N 1) (N 4)) (run 2) (extract $zero)"); });
      expect_rebuilt(dialogue.graph());
      ++run_on;
    }
  });
  EXPECT_GT(refused, 100);
  EXPECT_GT(run_on, 50);
}

TEST(Checkpoints, KeepEveryKindOfValueAndDeclaration) {
  expect_same_with_checkpoints(
      split_commands(stored_checkpoint_file("before.egg") + stored_checkpoint_file("after.egg")));
}

TEST(Checkpoints, OfEachFormatVersionOpen) {
  Dialogue straight;
  straight(stored_checkpoint_file("before.egg"));
  const std::string after = stored_checkpoint_file("after.egg");
  const std::string expected = straight(after);
  for (const char* name : {"version1.checkpoint", "version2.checkpoint", "version3.checkpoint"}) {
    EXPECT_EQ(run_from(stored_checkpoint_file(name), after), expected) << name;
  }
  EXPECT_EQ(run_from(stored_checkpoint_file("sums3.checkpoint"),
                     "(run 3) (extract $sum) (pop) (run 3) (extract $sum)"),
            "(Mul (N 1) (N 3))\n(Mul (N 1) (N 3))\n");
}

TEST(Checkpoints, KeepTheRulesPlaces) {
  const std::string file = checkpoint_of("(relation r ()) (r)\n  (rule ((r)) ((panic \"no\")))");
  EXPECT_ERROR(run_from(file, "(run 1)"), "test.egg:2:16");
}

TEST(Checkpoints, ThatAreDamagedAreRefusedWithTheCause) {
  const std::string whole = checkpoint_of("(datatype T (A) (F T)) (F (A))");
  for (std::size_t at = 1; at < whole.size(); ++at) {
    EXPECT_ERROR(run_from(whole.substr(0, at), ""), "truncated");
    std::string altered = whole;
    altered[at] ^= 4;
    EXPECT_ERROR(run_from(altered, ""), at < 8                ? "not a checkpoint"
                                        : at < 16             ? "format version"
                                        : at >= 24 && at < 32 ? "header"
                                                              : "checksum");
  }
  EXPECT_ERROR(run_from(whole + '\n', ""), "goes on past");
  EXPECT_ERROR(run_from("", ""), "not a checkpoint");
}

TEST(Checkpoints, ThatAreAlteredUnderATrueChecksumAreRefusedOrSound) {
  const std::string whole = checkpoint_of(stored_checkpoint_file("before.egg"));
  int refused = 0;
  check_property(600, [&](Choices& choices) {
    std::string file = whole;
    char& byte = file[FileFrame::kBytes + choices.below(file.size() - FileFrame::kBytes)];
    byte = static_cast<char>(byte ^ (1 << choices.below(8)));
    Checkpoint::kFrame.close(file);
    Dialogue dialogue;
    if (error_from([&] { Checkpoint::from_bytes(dialogue.interpreter, file); }) != "no error") {
      ++refused;
    } else {
      expect_rebuilt(dialogue.graph());
    }
  });
  EXPECT_GT(refused, 200);
}

TEST(Checkpoints, HaveNoHistory) {
  const std::string rules = "(datatype T (A) (B)) (rewrite (A) (B) :name \"step\")";
  EXPECT_ERROR(run_from(checkpoint_of(rules + "(A)"), "", {.explains = true}), "keeps no history");
  EXPECT_THAT(run_from(checkpoint_of(rules), "(A) (run 1) (explain (A) (B))", {.explains = true}),
              HasSubstr("step"));
}

struct SavedGraph : Language {
  void add_callbacks() {
    const Op twice = rules.add_primitive("twice", [](std::int64_t n) { return 2 * n; });
    rules.add_rewrite(add(num(a), num(a)), num(twice(a)),
                      {.name = "double", .guard = [this](const Graph&, const Match& match) {
                         return match[a].as_i64() != 13;
                       }});
    rules.add_rewrite(mul(a, b),
                      [this](const Graph&, const Match& match) { return std::optional(match[a]); },
                      {.name = "first"});
    rules.add_analysis<bool>(
        expr, {.make = [this](const Graph&, const Term& node) { return node.op() == num; },
               .join = std::logical_or()});
  }

  Scratch scratch;
  const std::filesystem::path path = scratch.path() / "graph.checkpoint";
};

TEST_F(SavedGraph, BindsItsCallbacksAgain) {
  add_callbacks();
  Graph graph(rules);
  graph.add({mul(add(num(2), num(2)), x), add(num(13), num(13))});
  graph.save(path);

  Graph loaded = Graph::load(path, rules);
  const Term product = loaded.rules().parse(R"((Mul (Add (Num 2) (Num 2)) (Name "x")))");
  EXPECT_FALSE(loaded.data<bool>(product));
  EXPECT_TRUE(loaded.data<bool>(loaded.rules().parse("(Num 2)")));
  EXPECT_EQ(loaded.run().matches, graph.run().matches);
  EXPECT_EQ(loaded.extract(product).term.to_string(), "(Num 4)");
  EXPECT_TRUE(loaded.data<bool>(product));
  EXPECT_FALSE(loaded.find(loaded.rules().parse("(Num 26)")));
  EXPECT_EQ(loaded.rows(), graph.rows());

  loaded.save(path);
  EXPECT_EQ(Graph::load(path, rules).rows(), graph.rows());
}

TEST_F(SavedGraph, NamesAMissingCallback) {
  Rules fewer = rules;
  add_callbacks();
  Graph(rules).save(path);
  EXPECT_ERROR(Graph::load(path), "it needs the primitive `twice`");
  Rules other = fewer;
  other.add_primitive("twice", [](double n) { return 2 * n; });
  EXPECT_ERROR(Graph::load(path, other), "have it as `f64 -> f64");
  fewer.add_primitive("twice", [](std::int64_t n) { return 2 * n; });
  EXPECT_ERROR(Graph::load(path, fewer), "the guard of the rule \"double\"");
  EXPECT_ERROR(run_from(scratch.read("graph.checkpoint"), ""),
               "`twice`, which only a program can give");
}

TEST_F(SavedGraph, TakesTheOpsOfTheRulesThatItWasLoadedWith) {
  add_sum_rules();
  const Term any = var("e", expr);
  rules.add_rewrite(any, mul(any, num(1)));
  Graph graph(rules);
  graph.add(long_sum(3));
  graph.run({.iteration_limit = 1});
  graph.save(path);
  Graph loaded = Graph::load(path, rules);
  EXPECT_EQ(loaded.run().iterations, graph.run().iterations);
  EXPECT_TRUE(loaded.equal(long_sum(3), mul(add(num(2), add(num(1), num(0))), num(1))));
}

}  // namespace
}  // namespace roe::test
