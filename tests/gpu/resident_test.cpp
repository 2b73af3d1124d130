#include <fmt/core.h>

#include "support/on_device.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

// Random programs that a device can run by itself, with work for the host in between.
class ResidentPrograms {
 public:
  explicit ResidentPrograms(Choices& choices) : choices_(choices) {}

  // With `is_skewed`, most terms start in one class.
  std::string program(bool is_skewed) {
    std::string text = R"((datatype T (A) (B) (N i64) (F T :cost 2) (G T T) (H T T T :cost 3))
                          (relation linked (T T)) (let $g (F (B))) (let $h (G (A) (B))) (ruleset tidy)
                          (rule ((= t (F (F x)))) ((subsume (F (F x)))) :ruleset tidy))";
    for (std::uint32_t count = 3 + choices_.below(8); count != 0; --count) {
      const std::string first = term(1 + choices_.below(3), {});
      text += is_skewed || choices_.one_in(3)
                  ? fmt::format("(union {} {})\n", first,
                                is_skewed && !choices_.one_in(5) ? "(A)" : term(1, {}))
                  : first + '\n';
      text += choices_.one_in(2) ? rule() : "";
      text += choices_.one_in(6) ? "(run-schedule (run) (run tidy))\n" : "";
    }
    return text + fmt::format("(run {})", 1 + choices_.below(3)) +
           "(print-size) (extract $h) (check (= $g (F x))) (extract (B)) (print-function G 9999) "
           "(print-function H 9999) (print-function linked "
           "9999) (extract $g 20)";
  }

 private:
  std::string term(unsigned depth, const std::vector<std::string>& variables) {
    return RandomPrograms(choices_).term(depth, variables,
                                         {"(F #)", "(G # #)", "(G # #)", "(H # # #)"});
  }

  std::string rule() {
    const auto [left, variables] = choices_.pick<std::pair<std::string, std::vector<std::string>>>({
        {"(= t (F x))", {"x"}},
        {"(= t (G x y))", {"x", "y"}},
        {"(= t (G x x))", {"x", "$g"}},
        {"(= t (G x (G y z)))", {"x", "y", "z"}},
        {"(= t (H (F x) y z)) (!= x y)", {"x", "y", "z"}},
        {"(= t (G x y)) (linked y z)", {"x", "y", "z"}},
        {"(= t (G $g x))", {"x"}},
        {"(= t (G (N n) x)) (< (* n 2) (+ 0 1))", {"x", "(N n)", "(N (+ 1 2))"}},
    });
    const std::string right = term(choices_.below(3), variables);
    return fmt::format("(rule ({}) (({} t {})))\n", left, choices_.one_in(4) ? "linked" : "union",
                       right);
  }

  Choices& choices_;
};

class Resident : public OnDevice {
 protected:
  void expect_as_on_host(int cases, const DeviceOptions& options, bool is_skewed = false) {
    std::size_t resident = 0;
    check_property(cases, [&](Choices& choices) {
      const std::string program = ResidentPrograms(choices).program(is_skewed);
      ASSERT_EQ(run_on(make(options), program), run(program)) << program;
      resident += count_placed(Placement::Resident);
    });
    EXPECT_GT(resident, cases);
  }

  std::string reason_for(const std::string& program) {
    run_on(make(), "(datatype T (A) (N i64) (S String) (F T)) (F (F (A))) (N 1)" + program);
    EXPECT_EQ(iterations.at(0).report.placement, Placement::DeviceMatching);
    return iterations.at(0).reason;
  }

  // Fails each of the calls in turn, until a run is past them all.
  void expect_to_survive_failures(DeviceCall failing, const std::string& program) {
    const std::string expected = run(program);
    for (std::size_t spared = 0;; ++spared) {
      std::size_t calls = 0;
      const auto fail = [&](DeviceCall call) {
        if (call == failing && std::exchange(calls, calls + 1) == spared) {
          throw DeviceFailure("it was told to fail");
        }
      };
      std::vector<std::string> warnings;
      const DevicePolicy policy{.falls_back = true, .on_warning = [&](const std::string& text) {
                                  warnings.push_back(text);
                                }};
      ASSERT_EQ(run_on(make({.on_call = fail}, policy), program), expected) << "at call " << spared;
      if (calls <= spared) {
        EXPECT_GT(spared, 20);
        EXPECT_TRUE(warnings.empty());
        return;
      }
      ASSERT_THAT(warnings, testing::ElementsAre(HasSubstr("it was told to fail")));
    }
  }

  // Resident iterations with a condition, then a counting merge on matches from the device.
  const std::string mixed_program_ = R"((datatype E (V i64) (Add E E)) (ruleset count)
      (rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) (Add (Add a b) c))
      (function sums () i64 :merge (+ old new)) (rule ((Add a b)) ((set (sums) 1)) :ruleset count)
      (let $sum (Add (V 1) (Add (V 2) (V 3))))
      (run-schedule (repeat 3 (run :until (= (V 1) (V 2)))) (run count))
      (extract (sums)) (print-function Add))";
};

TEST_P(Resident, AgreesWithTheHost) { expect_as_on_host(120, {}); }
TEST_P(Resident, AgreesWhenSignaturesCollide) { expect_as_on_host(40, {.hash_mask = 1}); }
TEST_P(Resident, AgreesWhenCongruenceFollowsUseLists) {
  expect_as_on_host(60, {.sweeps_before_use_lists = 0});
}
TEST_P(Resident, AgreesWhenOneClassHoldsMostRows) { expect_as_on_host(40, {}, true); }
TEST_P(Resident, AgreesWhenTheBudgetForcesManyChunks) {
  expect_as_on_host(40, {.match_bytes = 600});
}

TEST_P(Resident, SaturatesWithoutMovingRowsUntilTheEnd) {
  const std::string program = sum_program(7) + "(print-size Add) (extract $sum)";
  EXPECT_EQ(run_on(make({.threads = 2}), program), run(program));
  EXPECT_EQ(count_placed(Placement::Resident), iterations.size());
  EXPECT_EQ(total(&DeviceActivity::images), 1);
  EXPECT_EQ(total(&DeviceActivity::matches_downloaded), 0);
  EXPECT_EQ(iterations.back().report.rows, 1932 + 7);
  EXPECT_EQ(iterations.back().report.classes, 127);
}

TEST_P(Resident, NumbersClassesAlikeHoweverThreadsAreOrdered) {
  const auto rows_after = [&](std::uint32_t seed) {
    const std::unique_ptr<Accelerator> device = make({.shuffle_seed = seed});
    Interpreter interpreter({.runner = {.accelerator = device.get()}});
    interpreter.run({"test.egg", sum_program(6)});
    const Table& table = interpreter.engine().graph.table(TableId{1});
    return std::vector<Word>(table.row(0), table.row(table.size()));
  };
  EXPECT_EQ(rows_after(1), rows_after(2));
}

TEST_P(Resident, ClosesALongChainOfCongruences) {
  std::string program = "(datatype T (A) (B) (F T)) (let $a0 (A)) (let $b0 (B))";
  for (int i = 0; i < 40; ++i) {
    program += fmt::format("(let $a{0} (F $a{1})) (let $b{0} (F $b{1}))", i + 1, i);
  }
  EXPECT_EQ(
      run_on(make(), program + "(rewrite (A) (B)) (run 1) (check (= $a40 $b40)) (print-size F)"),
      "40\n");
  EXPECT_EQ(iterations.at(0).rules.at(0).effects.unions, 1);
}

// One class has more uses than a thread walks, and then more rows are stale than are listed.
TEST_P(Resident, ClosesCongruencesThatAreTooManyForUseLists) {
  for (const auto& [classes, uses] : {std::pair(1, 600), std::pair(20, 300)}) {
    std::string program = "(datatype T (A) (N i64) (F T i64)) (A) (rewrite (N n) (A))";
    for (int i = 0; i < classes * uses; ++i) {
      program += fmt::format("(F (N {}) {})", i % classes, i / classes);
    }
    program += fmt::format("(run 1) (print-size F) (check (F (A) {}))", uses - 1);
    EXPECT_EQ(run_on(make({.sweeps_before_use_lists = 0}), program), fmt::format("{}\n", uses));
  }
}

TEST_P(Resident, ChecksUntilEachRound) {
  const std::string program =
      R"((datatype T (Z) (S T)) (relation n (T)) (n (Z)) (rule ((n x)) ((n (S x))))
                                 (run 100 :until (n (S (S (S (Z)))))) (print-size n))";
  EXPECT_EQ(run_on(make(), program), "4\n");
  EXPECT_EQ(count_placed(Placement::Resident), 3);
}

TEST_P(Resident, StopsNearARowLimitAndCanGoOn) {
  const std::unique_ptr<Accelerator> device = make();
  Interpreter interpreter({.runner = {.limits = {.rows = 700}, .accelerator = device.get()}});
  interpreter.run({"test.egg", sum_program(7)});
  EXPECT_EQ(interpreter.cut_short(), StopReason::RowLimit);
  EXPECT_LE(interpreter.engine().graph.size().rows, 700 + 700 / 64 + 2);
  Runner unlimited(interpreter.engine(), {});
  unlimited.run(Schedule::repeat(100, Schedule::run(kDefaultRuleset)));
  EXPECT_EQ(interpreter.engine().graph.size().rows, 1932 + 7);
}

TEST_P(Resident, LeavesTheGraphUpToDateWhenAHookThrows) {
  const std::unique_ptr<Accelerator> device = make();
  std::size_t rows = 0;
  Interpreter interpreter(
      {.runner = {.accelerator = device.get(), .on_iteration = [&](const IterationReport& report) {
                    rows = report.rows;
                    throw std::domain_error("enough");
                  }}});
  EXPECT_THROW(interpreter.run({"test.egg", sum_program(5)}), std::domain_error);
  EXPECT_EQ(interpreter.engine().graph.size().rows, rows);
}

TEST_P(Resident, SaysWhyRulesCannotStay) {
  EXPECT_THAT(reason_for("(rewrite (N n) (N (+ n 1)) :name \"next\") (run 1)"),
              HasSubstr("`next` does more than build"));
  EXPECT_THAT(reason_for("(rewrite (F x) x :subsume) (run 1)"),
              HasSubstr("`test.egg:1` does more than build"));
  EXPECT_THAT(reason_for("(rule ((N n) (= m (+ n 1))) ((N m))) (run 1)"),
              HasSubstr("a computed number"));
  EXPECT_THAT(reason_for("(rule ((N n) (S (to-string n))) ((A))) (run 1)"),
              HasSubstr("`to-string`"));
  EXPECT_THAT(reason_for("(rewrite (F x) x) (run 1 :until (N n) (S (to-string n)))"),
              HasSubstr(":until"));
  EXPECT_THAT(reason_for("(sort V (Vec T)) (rewrite (F x) x) (run 1)"),
              HasSubstr("the container `V`"));
  EXPECT_THAT(reason_for("(datatype U (Up T)) (function f (U) i64 :merge old) (set (f (Up (A))) 1) "
                         "(rewrite (F x) x) (run 1)"),
              HasSubstr("the function `f`"));
}

TEST_P(Resident, MovesToTheDeviceOnlyWhenTheWorkIsLarge) {
  const DevicePolicy policy{.start_work = 2000, .least_work = 200, .falls_back = true};
  EXPECT_EQ(run_on(make({}, policy), sum_program(4) + "(print-size Add)"), "50\n");
  EXPECT_EQ(count_placed(Placement::Host), iterations.size());
  EXPECT_EQ(total(&DeviceActivity::pool_bytes), 0);

  EXPECT_EQ(run_on(make({}, policy), sum_program(7) + "(print-size Add)"), "1932\n");
  EXPECT_THAT(iterations.front().reason, HasSubstr("too little work"));
  EXPECT_EQ(iterations.back().report.placement, Placement::Resident);
}

TEST_P(Resident, DoesNotStartADeviceForMatchingAlone) {
  run_on(make({}, {.start_work = 2000, .least_work = 200, .falls_back = true}),
         "(function f (i64) i64 :merge old) (set (f 0) 0) (set (f 1) 0)"
         "(rule ((f n) (> n 0)) ((set (f (* 2 n)) 0) (set (f (+ (* 2 n) 1)) 0))) (run 12)");
  EXPECT_EQ(count_placed(Placement::Host), 12);
  EXPECT_THAT(iterations.back().reason, HasSubstr("does more than build"));
  EXPECT_EQ(total(&DeviceActivity::pool_bytes), 0);
}

TEST_P(Resident, LosesNothingWhicheverAllocationFails) {
  expect_to_survive_failures(DeviceCall::Allocate, mixed_program_);
}
TEST_P(Resident, LosesNothingWhicheverSynchronisationFails) {
  expect_to_survive_failures(DeviceCall::Synchronise, mixed_program_);
}

// The device fails during a later command than the run whose work it had.
TEST_P(Resident, LosesNothingOfEarlierRuns) {
  expect_to_survive_failures(DeviceCall::Synchronise, R"((datatype E (V i64) (Add E E))
      (rewrite (Add a b) (Add b a)) (let $sum (Add (V 1) (Add (V 2) (V 3))))
      (run 1) (print-size) (rewrite (Add a (Add b c)) (Add (Add a b) c)) (run 2)
      (extract (Add (V 3) (V 1))) (check (Add (V 1) (V 3))) (print-function Add))");
}

TEST_P(Resident, RepeatsAnIterationThatMetTheRowLimit) {
  bool fails = false;
  const auto fail = [&](DeviceCall) {
    if (fails) {
      throw DeviceFailure("it was told to fail");
    }
  };
  const std::unique_ptr<Accelerator> device = make({.on_call = fail}, {.falls_back = true});
  Interpreter interpreter(
      {.runner = {.limits = {.rows = 700}, .accelerator = device.get(), .leaves_on_device = true}});
  interpreter.run({"test.egg", sum_program(7)});
  interpreter.runner().set_limits({.seconds = 0});
  fails = true;
  interpreter.runner().update_host();
  EXPECT_THAT(interpreter.engine().graph.size().rows,
              testing::AllOf(testing::Gt(700), testing::Lt(1500)));
}

TEST_P(Resident, ReportsAFailureWhereItMayNotFallBack) {
  std::size_t calls = 0;
  const std::unique_ptr<Accelerator> device = make({.on_call = [&](DeviceCall) {
    calls += 1;
    if (calls == 400) {
      throw DeviceFailure("out of device memory");
    }
  }});
  Interpreter interpreter({.runner = {.accelerator = device.get()}});
  EXPECT_THAT(error_from([&] { interpreter.run({"test.egg", sum_program(6)}); }),
              HasSubstr("test.egg:5:25: error: out of device memory"));
  interpreter.run({"again.egg", "(run 100)"});
  EXPECT_EQ(interpreter.engine().graph.size().rows, 602 + 6);
}

ROE_ON_EVERY_DEVICE(Resident);

}  // namespace
}  // namespace roe::test
