#include <fmt/core.h>

#include "support/on_device.h"

namespace roe::test {
namespace {

class ResidentExtraction : public OnDevice {
 protected:
  // Runs `commands` after a saturation, and returns what they downloaded.
  std::uint64_t download_for(const std::string& commands, const std::string& before = "") {
    const std::string program = before + sum_program(7) + commands;
    const std::unique_ptr<Accelerator> device = make();
    EXPECT_EQ(run_on(device, program), run(program)) << commands;
    EXPECT_EQ(count_placed(Placement::Resident), iterations.size());
    return downloaded_since(device) + (total(&DeviceActivity::images) == 1 ? 0 : kWholeGraph);
  }

  static constexpr std::uint64_t kWholeGraph = sizeof(Word) * 3 * 1932;
};

TEST_P(ResidentExtraction, DownloadsLittleForCommandsThatTheDeviceCanAnswer) {
  EXPECT_EQ(download_for("(print-size) (print-size Add)"), 0);
  EXPECT_EQ(download_for("(pop) (print-size)", "(push)"), 0);
  for (const char* commands :
       {"(extract $sum)", "(extract (Add (V 3) (V 1))) (extract $sum)", "(check (Add (V 1) (V 5)))",
        "(ruleset more) (rewrite (V 1) (V 2) :ruleset more) (run more 1) (extract $sum)"}) {
    EXPECT_LT(download_for(commands), kWholeGraph / 3) << commands;
  }
}

TEST_P(ResidentExtraction, FetchesTheGraphForTheOthers) {
  for (const char* commands :
       {"(extract $sum 3)", "(extract (Add (V 1) (V 1))) (print-size)", "(print-function Add 5)",
        "(union (V 1) (V 2)) (print-size)", "(push) (print-size)", "(extract (V (+ 1 2)))"}) {
    EXPECT_GE(download_for(commands), kWholeGraph) << commands;
  }
}

// Zero costs, cycles and ties, and rows that may not be extracted.
TEST_P(ResidentExtraction, BreaksTiesAsTheHostDoes) {
  check_property(60, [&](Choices& choices) {
    std::string program = fmt::format(
        R"((datatype T (A :cost {}) (B :cost {}) (N i64) (F T :cost {}) (G T T :cost {}))
           (constructor U (T) T :cost 0 :unextractable) (rewrite (G a b) (G b a))
           (F (A)) (subsume (F (A))))",
        choices.below(4), choices.below(4), choices.below(2), choices.below(2));
    const auto term = [&] {
      return RandomPrograms(choices).term(1 + choices.below(3), {},
                                          {"(F #)", "(G # #)", "(G # #)", "(U #)"});
    };
    std::string extractions;
    for (int i = 0; i < 8; ++i) {
      program += fmt::format("(let $t{0} {1}) (union $t{0} (G (B) (G (B) (N {0}))))", i, term());
      program += choices.one_in(2) ? fmt::format("(union $t{} {})", i, term()) : "";
      extractions += fmt::format("(extract $t{})", i);
    }
    program += "(run 2)" + extractions;
    const std::unique_ptr<Accelerator> device = make();
    ASSERT_EQ(run_on(device, program), run(program)) << program;
    ASSERT_TRUE(ended_on_device);
  });
}

TEST_P(ResidentExtraction, LeavesToTheHostWhatItCannotCost) {
  const std::string rules = "(datatype T (A) (B) (F T :cost 400000000000)) (rewrite (A) (B))";
  std::string deep = "(datatype T (A) (B) (F T)) (rewrite (A) (B)) (let $t0 (A))";
  for (int i = 0; i < 2500; ++i) {
    deep += fmt::format("(let $t{} (F $t{}))", i + 1, i);
  }
  for (const std::string& program :
       {rules + "(let $t (F (F (F (A))))) (rewrite (F (A)) (B)) (run 1) (extract $t)",
        rules + "(constructor U () T :unextractable) (let $t (U)) (A) (run 1) (fail (extract $t))",
        rules + "(sort V (Vec i64)) (constructor L (V) T) (let $t (L (vec-of 1 2))) (A) (run 1) "
                "(extract $t)",
        std::string("(with-dynamic-cost (datatype T (A) (B))) (rewrite (A) (B)) (let $t (A)) "
                    "(set-cost (A) 5) (run 1) (extract $t)"),
        deep + "(run 1) (extract $t2500)"}) {
    EXPECT_EQ(run_on(make(), program), run(program)) << program.substr(0, 300);
    EXPECT_EQ(count_placed(Placement::Resident), 1);
  }
}

ROE_ON_EVERY_DEVICE(ResidentExtraction);

}  // namespace
}  // namespace roe::test
