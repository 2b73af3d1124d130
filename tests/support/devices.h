#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

/// Skips the test for want of a GPU. With ROE_REQUIRE_GPU set it fails instead.
#define ROE_SKIP_FOR(obstacle)                                      \
  ASSERT_EQ(std::getenv("ROE_REQUIRE_GPU"), nullptr) << (obstacle); \
  GTEST_SKIP() << (obstacle)

#define ROE_SKIP_WITHOUT_GPU()                                                \
  if (const std::string obstacle = roe::cuda_obstacle(); !obstacle.empty()) { \
    ROE_SKIP_FOR(obstacle);                                                   \
  }
