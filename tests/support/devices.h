#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "lowering/device/tensor_device.h"

/// Skips the test, with the reason, where there is no GPU. With ROE_REQUIRE_GPU set it fails
/// instead.
#define ROE_SKIP_WITHOUT_GPU()                                                \
  if (const std::string obstacle = roe::cuda_obstacle(); !obstacle.empty()) { \
    ASSERT_EQ(std::getenv("ROE_REQUIRE_GPU"), nullptr) << obstacle;           \
    GTEST_SKIP() << obstacle;                                                 \
  }
