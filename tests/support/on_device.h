#pragma once

#include "gpu/accelerators.h"
#include "gpu/device_source.h"
#include "support/devices.h"
#include "support/dialogue.h"
#include "support/programs.h"

namespace roe::test {

/// Runs each test under emulation and, where there is one, on a GPU.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  struct Record {
    IterationReport report;  ///< Without its views.
    std::string reason;
    std::vector<RuleReport> rules;
  };

  void SetUp() override {
    try {
      card()->card();
    } catch (const DeviceFailure& failure) {
      ROE_SKIP_FOR(failure.cause());
    }
  }

  static SharedDevice card() { return GetParam() == "cuda" ? cuda_card() : emulated_card(); }

  /// With ROE_DEVICE_THREADS set, emulation runs each kernel on that many threads.
  static std::unique_ptr<Accelerator> make(DeviceOptions options = {}, DevicePolicy policy = {},
                                           SharedDevice device = card()) {
    options.shuffle_seed = options.shuffle_seed.value_or(7);
    options.staging_bytes = std::size_t{64} << 10;
    if (const char* threads = std::getenv("ROE_DEVICE_THREADS")) {
      options.threads = to_u32(std::stoul(threads));
    }
    return make_accelerator(std::move(device), options, std::move(policy));
  }

  /// What the program prints. Its iterations are left in `iterations`.
  std::string run_on(const std::unique_ptr<Accelerator>& device, const std::string& program,
                     InterpreterOptions options = {}) {
    iterations.clear();
    options.runner.accelerator = device.get();
    options.runner.leaves_on_device = true;
    options.runner.detailed = true;
    options.runner.on_iteration = [this](const IterationReport& report) {
      iterations.push_back({report,
                            std::string(report.placement_reason),
                            {report.rules.begin(), report.rules.end()}});
    };
    Dialogue roe(options);
    std::string printed = roe(program);
    ended_on_device = device->state() != nullptr;
    return printed;
  }

  /// What the device downloaded after the last iteration.
  static std::uint64_t downloaded_since(const std::unique_ptr<Accelerator>& device) {
    return device->take_activity().bytes_downloaded;
  }

  std::size_t count_placed(Placement placement) const {
    return static_cast<std::size_t>(std::ranges::count(
        iterations, placement, [](const Record& record) { return record.report.placement; }));
  }

  std::uint64_t total(std::uint64_t DeviceActivity::* figure) const {
    std::uint64_t sum = 0;
    for (const Record& record : iterations) {
      sum += record.report.device.*figure;
    }
    return sum;
  }

  std::vector<Record> iterations;
  bool ended_on_device = false;  ///< The last program left the host's graph behind.
};

#define ROE_ON_EVERY_DEVICE(suite)                                       \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("emulated", "cuda"), \
                           [](const auto& test) { return test.param; })

}  // namespace roe::test
