#include "support/property.h"

#include <gtest/gtest.h>

#include <set>

namespace roe::test {
namespace {

TEST(Properties, StayRandomPastTheEndOfTheTape) {
  check_property(3, [](Choices& choices) {
    for (int stretch = 0; stretch < 5; ++stretch) {
      std::set<std::uint32_t> seen;
      for (int draw = 0; draw < 1000; ++draw) {
        seen.insert(choices.below(100));
      }
      EXPECT_GT(seen.size(), 90);
    }
  });
}

}  // namespace
}  // namespace roe::test
