// `push` and `pop`, and the other commands whose cost must not depend on what they leave alone.

#include <fmt/core.h>

#include "support/dialogue.h"
#include "support/invariants.h"
#include "support/programs.h"

namespace roe::test {
namespace {

// With these a scope's changes are few beside the rest, and so are undone a row at a time.
std::string ballast(int terms) {
  std::string text;
  for (int i = 0; i < terms; ++i) {
    text += fmt::format("(G (N {}) (L (vec-of (N {}) (F (N {})))))", 100 + i, 101 + i, 102 + i % 7);
  }
  return text;
}

std::string random_change(Choices& choices, RandomPrograms& programs, int serial) {
  const int number = 100 + static_cast<int>(choices.below(40));
  switch (choices.below(9)) {
    case 0:
      return fmt::format("(union (N {}) (N {}))", number, 100 + choices.below(40));
    case 1:
      return fmt::format("(delete (F (N {}))) (subsume (N {}))", 102 + number % 7, number);
    case 2:
      return fmt::format(R"((datatype S{0} (Made{0} T String)) (sort V{0} (Set S{0}))
                            (let $v{0} (set-of (Made{0} {1} "text {0}"))))",
                         serial, programs.term(2));
    case 3:
      return fmt::format("(let $g{} (F (N {}))) (set (size (N {})) -{})", serial, number, number,
                         serial);
    case 4:
      return fmt::format("(union $kept {}) (extract $kept)", programs.term(2));
    case 5:
      return fmt::format(R"((rewrite (F (N {})) (A) :name "only" :replace) (run 1))", number);
    default:
      return programs.commands();
  }
}

// Returns whether it has done either. `kept` has the commands so far, and those before each `push`.
bool may_push_or_pop(Choices& choices, Dialogue& roe, std::vector<std::string>& kept) {
  if (choices.one_in(3)) {
    roe("(push)");
    kept.push_back(kept.back());
    return true;
  }
  if (kept.size() > 1 && choices.one_in(2)) {
    roe("(pop)");
    kept.pop_back();
    return true;
  }
  return false;
}

// The reference runs only the commands that no `pop` has undone.
TEST(Scopes, LeaveWhatTheCommandsOutsideThemGive) {
  check_property(60, [](Choices& choices) {
    RandomPrograms programs(choices);
    std::vector<std::string> kept = {RandomPrograms::declarations() +
                                     ballast(choices.pick<int>({0, 120})) +
                                     R"((let $kept (N 107)) (rewrite (B) (B) :name "only"))"};
    Dialogue roe;
    roe(kept.front());
    for (int step = 0; step < 14; ++step) {
      if (may_push_or_pop(choices, roe, kept)) {
        expect_rebuilt(roe.graph());
        Dialogue reference;
        reference(kept.back());
        const std::string dump = RandomPrograms::dump() + "(extract $kept)";
        ASSERT_EQ(roe(dump), reference(dump)) << kept.back();
        ASSERT_EQ(roe.graph().leader_count(), reference.graph().leader_count());
        ASSERT_EQ(roe.graph().sealed_rows(), reference.graph().sealed_rows());
      } else {
        const std::string change = random_change(choices, programs, step);
        roe(change);
        kept.back() += change;
      }
    }
  });
}

// The ballast keeps a scope's changes few enough for the best terms to outlive its `pop`.
TEST(Scopes, LeaveTheBestTermsThatAFreshGraphGives) {
  check_property(25, [](Choices& choices) {
    RandomPrograms programs(choices);
    const std::string start = RandomPrograms::declarations() + ballast(150);
    std::string all = "(A)";
    for (int i = 0; i < 40; ++i) {
      all = fmt::format("(G {} (L (vec-of (N {}) (F (N {})))))", all, 101 + i, 102 + i % 7);
    }
    std::vector<std::string> kept = {start + "(let $all " + all + ")"};
    Dialogue roe;
    roe(kept.front());
    for (int step = 0; step < 16; ++step) {
      may_push_or_pop(choices, roe, kept);
      const std::string inner = fmt::format("(F (N {}))", 102 + choices.below(7));
      const std::string change = choices.pick<std::string>(
          {fmt::format("(union {} {})", inner, programs.term(1)), "(subsume " + inner + ")",
           "(delete " + inner + ")", fmt::format("(union (N 150) (N {}))", 100 + choices.below(40)),
           fmt::format("(constructor K{0} (i64) T :cost 0) (union (K{0} 1) {1})", step, inner),
           ""});
      const std::string root = fmt::format("(G $all {})", programs.term(2));
      roe(change + root);
      kept.back() += change + root;
      Dialogue reference;
      reference(kept.back());
      std::array<std::string, 2> printed;
      const std::string question = "(extract " + root + ") (extract $all 3)";
      ASSERT_EQ(error_from([&] { printed[0] = roe(question); }),
                error_from([&] { printed[1] = reference(question); }));
      ASSERT_EQ(printed[0], printed[1]) << kept.back().substr(start.size());
    }
  });
}

TEST(Scopes, KeepTheBestTermsOfWhatTheyLeftAlone) {
  Dialogue roe;
  roe(RandomPrograms::declarations() + ballast(100) +
      "(let $t (F (F (N 103)))) (push) (extract $t)");
  const auto terms = [&] {
    const std::vector<NamedValue> globals = roe.interpreter.globals();
    return roe.interpreter.printer().kept().terms_for({&globals.back().value, 1}).shared_dag();
  };
  const auto before = terms();
  roe("(union (N 150) (N 151)) (pop)");
  EXPECT_EQ(terms(), before);
}

TEST(Scopes, BringBackTheBestTermThatTheyHid) {
  for (const char* const hide : {"subsume", "delete"}) {
    Dialogue roe;
    roe(RandomPrograms::declarations() + ballast(100) + "(union (F (B)) (A)) (let $t (G (A) (B)))");
    EXPECT_EQ(roe(fmt::format("(push) ({} (A)) (extract $t) (pop) (extract $t)", hide)),
              "(G (F (B)) (B))\n(G (A) (B))\n");
  }
}

TEST(Scopes, CopyNoTableAndKeepItsIndexes) {
  Dialogue roe;
  roe(RandomPrograms::declarations() + ballast(500) + "(check (= t (G a b)) (= a (N n)))");
  const TableId id = roe.interpreter.names().table({"N"});
  Workers workers;
  const ColumnIndex& index = roe.graph().index(id, std::array{1U}, workers, {});
  const Word* const rows = roe.graph().table(id).row(0);
  const RowId size = roe.graph().table(id).size();
  roe("(push) (union (N 105) (N -1))");
  EXPECT_GT(roe.graph().index(id, std::array{1U}, workers, {}).covered(), size);
  roe("(pop)");
  EXPECT_EQ(roe.graph().table(id).row(0), rows);
  EXPECT_EQ(index.covered(), size);
}

TEST(Scopes, KeepTheProgressOnlyOfRulesThatRunInThem) {
  Dialogue roe;
  roe(R"((relation r (i64)) (function sum () i64 :merge (+ old new)) (ruleset idle)
         (rule ((r x)) ((set (sum) x))) (rule ((r x)) ((r 0)) :ruleset idle)
         (r 1) (run 1) (r 2) (push) (run 1) (push) (r 4) (run 1))");
  EXPECT_EQ(roe.interpreter.engine().scopes.back().progress.size(), 1);
  EXPECT_EQ(roe("(pop) (r 8) (run 1) (extract (sum))"), "11\n");
  EXPECT_EQ(roe("(pop) (run 1) (extract (sum))"), "3\n");
}

TEST(Scopes, TakeTheHistoryBack) {
  Interpreter interpreter({.explains = true});
  const std::optional<History>& history = interpreter.engine().history;
  const auto counts = [&] {
    const History& kept = history.value();  // NOLINT(bugprone-unchecked-optional-access)
    return std::array{kept.size(), kept.words().size(), kept.definitions().size()};
  };
  interpreter.run({"a.egg", "(datatype E (A) (F E)) (rewrite (F x) x) (let $a (F (A)))"});
  const std::array before = counts();
  interpreter.run({"b.egg", "(push) (let $b (F $a)) (run 2)"});
  EXPECT_GT(counts(), before);
  interpreter.run({"c.egg", "(pop)"});
  EXPECT_EQ(counts(), before);
}

TEST(Scopes, GiveBackTheValuesThatTheyMade) {
  Dialogue roe;
  roe("(relation said (String)) (said \"outside\")");
  const std::size_t values = roe.pool().size();
  for (int round = 0; round < 3000; ++round) {
    roe(fmt::format("(push) (said \"{}{}\") (pop)", std::string(2000, 'x'), round));
    ASSERT_EQ(roe.pool().size(), values);
    ASSERT_LT(roe.pool().bytes(), std::size_t{3} << 20);
  }
  roe("(check (said \"outside\"))");
}

// Enough tables for unions and extractions to ask which of them hold a class.
TEST(ManyTables, UnionsAndExtractionsFindEveryRowAlsoAfterAPop) {
  constexpr int kTables = 300;
  Dialogue roe;
  roe("(sort E) (constructor Z (i64) E :cost 9) (function weight (E) i64 :merge (+ old new))");
  for (int i = 0; i < kTables; ++i) {
    roe(fmt::format("(constructor C{0} (E) E) (C{0} (Z {0})) (set (weight (C{0} (Z {0}))) 1)", i));
  }
  for (const int step : {1, 7}) {
    roe("(push)");
    for (int i = 0; i + step < kTables; ++i) {
      roe(fmt::format("(C{0} (Z {1})) (union (Z {0}) (Z {1}))", i + step, i));
      ASSERT_EQ(roe(fmt::format("(extract (C{0} (Z {0})))", i + step)),
                fmt::format("(C{} (Z {}))\n", i + step, i % step));
    }
    expect_rebuilt(roe.graph());
    EXPECT_EQ(roe("(print-size C299) (print-size weight)"), "1\n300\n");
    roe("(pop)");
  }
  roe("(fail (check (= (Z 0) (Z 1))))");
}

TEST(Until, IsSoughtOnlyAmongNewRowsAndStillEndsTheRun) {
  const std::string program = numbers_below(20'000) + R"(
    (relation t (i64)) (t -300) (rule ((t x)) ((t (+ x 1))))
    (relation pair (i64 i64)) (ruleset make) (rule ((n x)) ((pair x (+ x 1))) :ruleset make) (run make 1)
    (rule ((t -5)) ((pair 7 7))))";
  int polls = 0;  // One for every 16,384 rows, of which searching all would take 360.
  InterpreterOptions options;
  options.runner.on_progress = [&](const IterationReport&) { ++polls; };
  Dialogue roe(options);
  roe(program);
  polls = 0;
  EXPECT_EQ(roe("(run 1000 :until (pair a a)) (print-size t)"), "297\n");
  EXPECT_LT(polls, 20);

  roe("(delete (pair 7 7))");
  polls = 0;
  for (int command = 0; command < 300; ++command) {
    roe("(run 1 :until (pair a a))");
  }
  EXPECT_EQ(roe("(print-size t)"), "597\n");
  EXPECT_LT(polls, 20);
}

TEST(Until, IsSoughtAmongOldRowsOnceItsTextMeansSomethingElse) {
  const std::string program = R"(
    (datatype E (N i64)) (relation t (i64)) (t 0) (rule ((t x)) ((t (+ x 1))))
    (relation marked (E)) (marked (N 1)) (let $g (N 2)))";
  const auto steps_taken = [&](const std::string& commands) {
    return std::stoi(Dialogue()(program + commands + "(print-size t)")) - 1;
  };
  EXPECT_EQ(steps_taken("(run 1 :until (marked $g)) (run 1 :until (marked $g))"), 2);
  EXPECT_EQ(steps_taken("(run 1 :until (marked $g)) (union $g (N 1)) (run 1 :until (marked $g))"),
            1);
  EXPECT_EQ(steps_taken(R"((push) (delete (marked (N 1))) (run 1 :until (marked x)) (pop)
                           (run 1 :until (marked x)))"),
            0);
  EXPECT_EQ(steps_taken(R"((run 1 :until (t 0) (t -1)) (run 1 :until (t 0)))"), 1);
}

// Each union is followed by a second round, which reads only the results' column.
TEST(Unions, GetAnIndexForEachColumnThatTheySweep) {
  Dialogue roe;
  roe(numbers_below(3000) + R"((datatype E (N i64)) (sort V (Vec E)) (constructor L (V) E)
                               (rule ((n x)) ((L (vec-of (N x))))) (run 1))");
  for (int i = 0; i < 40; ++i) {
    roe(fmt::format("(union (N {}) (N {}))", 2 * i, 2 * i + 1));
  }
  const Table& table = roe.graph().table(roe.interpreter.names().table({"L"}));
  EXPECT_EQ(table.live(), 2960);
  // Asking the graph for the index would fill it.
  EXPECT_GE(const_cast<Table&>(table).index(std::array{0U}).covered(), 3000);
}

TEST(Merges, OfManySetsIntoOneMakeFewWords) {
  Dialogue roe;
  roe(numbers_below(4000) + R"((sort S (Set i64)) (function all (i64) S :merge (set-union old new))
    (set (all 1) (set-of -1)) (rule ((n x)) ((set (all (% x 2)) (set-of x)))))");
  int polls = 0;  // One for every 65,536 words, of which one merge after another would take 120.
  roe.interpreter.runner().options().on_progress = [&](const IterationReport&) { ++polls; };
  EXPECT_EQ(roe("(run 1) (extract (set-length (all 0))) (extract (set-length (all 1)))"),
            "2000\n2001\n");
  EXPECT_LT(polls, 20);
}

}  // namespace
}  // namespace roe::test
