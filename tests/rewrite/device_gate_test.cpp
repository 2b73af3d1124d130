#include "rewrite/run/device_gate.h"

#include <gtest/gtest.h>

#include <vector>

namespace roe::test {
namespace {

// A letter for each iteration: on the host, on the host while the device starts, or on the device.
std::string placements(const std::vector<std::uint64_t>& matches, bool ends_there = false) {
  const DevicePolicy policy{.start_work = 10'000, .least_work = 100};
  DeviceGate gate;
  WorkForecast work;
  std::string letters;
  for (const std::uint64_t found : matches) {
    work.begin(0);
    const auto verdict =
        gate.judge(policy, work, !ends_there || letters.size() + 1 < matches.size());
    gate.follow(verdict, policy, work);
    letters += "hsD"[static_cast<int>(verdict)];
    work.end(found);
  }
  return letters;
}

TEST(DeviceGate, StartsOneIterationBeforeGrowthRepaysIt) {
  EXPECT_EQ(placements({4, 20, 100, 500, 2500, 12500, 50, 0}), "hhhhsDDh");
}

TEST(DeviceGate, DoesNotStartForAnIterationThatWillNotCome) {
  EXPECT_EQ(placements({4, 20, 100, 500, 2500}, true), "hhhhh");
}

TEST(DeviceGate, DoesNotStartForGrowthThatSlowsOrForOneBurst) {
  EXPECT_EQ(placements({40, 200, 700, 1500, 2000, 1000, 0}), "hhhhhhh");
  EXPECT_EQ(placements({10, 10, 10, 2000, 10, 10}), "hhhhhh");
}

TEST(DeviceGate, MovesALongSteadyRunOnceTheDeviceHasHadTimeToStart) {
  EXPECT_EQ(placements(std::vector<std::uint64_t>(12, 2500)), "hhhhhssssDDD");
}

}  // namespace
}  // namespace roe::test
