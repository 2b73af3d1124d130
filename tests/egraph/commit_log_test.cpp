#include "egraph/commit_log.h"

#include <gtest/gtest.h>

namespace roe::test {
namespace {

// Each commit adds rows to three tables, and makes ten classes.
CommitLog log_of(Epoch commits) {
  CommitLog log;
  for (Epoch epoch = 1; epoch <= commits; ++epoch) {
    log.make_room(3);
    for (std::uint32_t table = 0; table < 3; ++table) {
      log.add({epoch, 10 * epoch, TableId{table}});
    }
  }
  return log;
}

TEST(CommitLog, ListsAllThatFollowsAnEpochOrNothing) {
  constexpr Epoch kCommits = 20'000;
  const CommitLog log = log_of(kCommits);
  EXPECT_FALSE(log.after(0));
  EXPECT_TRUE(log.after(kCommits - 1000));
  for (Epoch epoch = 0; epoch <= kCommits; ++epoch) {
    if (const auto entries = log.after(epoch)) {
      ASSERT_EQ(entries->size(), 3 * (kCommits - epoch));
    }
  }
}

TEST(CommitLog, KnowsWhichEpochsCameBeforeAClass) {
  CommitLog log = log_of(5);
  EXPECT_EQ(log.last_epoch_without(9), std::nullopt);
  EXPECT_EQ(log.last_epoch_without(29), 2U);
  EXPECT_EQ(log.last_epoch_without(30), 3U);
  EXPECT_EQ(log.last_epoch_without(99), 5U);
  log.restart(8);
  EXPECT_EQ(log.last_epoch_without(99), std::nullopt);
  EXPECT_FALSE(log.after(7));
}

}  // namespace
}  // namespace roe::test
