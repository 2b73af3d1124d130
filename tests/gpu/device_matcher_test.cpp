#include "gpu/device_matchers.h"
#include "support/devices.h"
#include "support/matching.h"
#include "support/programs.h"

namespace roe::test {
namespace {

class DeviceMatcher : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda") {
      ROE_SKIP_WITHOUT_GPU();
    }
  }

  static std::unique_ptr<Matcher> make(DeviceOptions options = {}) {
    options.shuffle_seed = 7;
    return GetParam() == "cuda" ? make_cuda_matcher(options) : make_emulated_matcher(options);
  }

  static std::string run_on_device(const std::string& program,
                                   std::vector<IterationReport>* reports = nullptr) {
    const std::unique_ptr<Matcher> matcher = make();
    InterpreterOptions options;
    options.runner.matcher = matcher.get();
    if (reports != nullptr) {
      options.runner.on_iteration = [&](const IterationReport& report) {
        reports->push_back(report);
      };
    }
    return run(program, options);
  }
};

TEST_P(DeviceMatcher, AgreesWithTheReference) {
  expect_agreement_with_reference(200, [] { return make(); });
}

TEST_P(DeviceMatcher, AgreesWhenHashesCollide) {
  expect_agreement_with_reference(60, [] { return make({.hash_mask = 1}); });
}

TEST_P(DeviceMatcher, AgreesWhenTheBudgetForcesTinyChunks) {
  expect_agreement_with_reference(60, [] { return make({.match_bytes = 400}); });
}

TEST_P(DeviceMatcher, WholeProgramsPrintWhatTheHostPrints) {
  check_property(60, [](Choices& choices) {
    RandomPrograms programs(choices);
    std::string program = RandomPrograms::declarations() + "(push)" + programs.commands() + "(pop)";
    program += programs.commands() + RandomPrograms::dump();
    ASSERT_EQ(run_on_device(program), run(program)) << program;
  });
}

TEST_P(DeviceMatcher, FindsEveryMatchOfASaturation) {
  std::vector<IterationReport> reports;
  EXPECT_EQ(run_on_device(sum_program(7) + "(print-size Add)", &reports), "1932\n");
  ASSERT_FALSE(reports.empty());
  for (const IterationReport& report : reports) {
    EXPECT_EQ(report.backend, GetParam());
    EXPECT_EQ(report.device.matches, report.matches);
    EXPECT_GT(report.device.launches, 0);
  }
}

TEST_P(DeviceMatcher, RunsARuleOnAnEmptyGraph) {
  EXPECT_EQ(
      run_on_device("(relation r (i64)) (rule ((= x (+ 1 2))) ((r x))) (run 2) (print-size r)"),
      "1\n");
}

TEST_P(DeviceMatcher, LeavesStepsUnderASchedulerToTheHost) {
  std::vector<IterationReport> reports;
  run_on_device(
      "(relation r ()) (rule () ((r))) (run-schedule (let-scheduler s (back-off)) (run-with s))",
      &reports);
  EXPECT_EQ(reports.at(0).backend, "cpu");
}

INSTANTIATE_TEST_SUITE_P(, DeviceMatcher, testing::Values("emulated", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace roe::test
