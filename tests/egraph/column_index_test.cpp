#include "egraph/table/column_index.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <map>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "egraph/table/table.h"

namespace roe::test {
namespace {

// Extends an index by large and small steps, and compares its groups with lists kept row by row.
void check_groups(unsigned threads, const std::function<Word(RowId)>& value_of) {
  Workers workers(threads);
  Table table(1);
  ColumnIndex index(std::array{1U});
  std::unordered_map<Word, std::vector<RowId>> expected;
  for (const std::size_t more :
       {4 * grain::kRows, grain::kRows, std::size_t{9}, 2 * grain::kRows}) {
    for (std::size_t i = 0; i < more; ++i) {
      const RowId row = table.size();
      expected[table.result(table.append(std::array{row}, value_of(row)))].push_back(row);
    }
    index.extend(table, table.size(), workers, {});
    ASSERT_EQ(index.covered(), table.size());
    for (const auto& [value, rows] : expected) {
      ASSERT_TRUE(std::ranges::equal(index.find(value), rows)) << "value " << value;
    }
    ASSERT_TRUE(index.find(kPooled).empty());
  }
}

// With many threads, many searches cross from one thread's slots into the next one's.
TEST(ColumnIndex, ListsRowsInOrderOnAnyThreads) {
  for (const unsigned threads : {1U, 3U, 16U}) {
    SCOPED_TRACE(testing::Message() << threads << " threads");
    std::mt19937 random(threads);
    check_groups(threads, [&](RowId) { return static_cast<Word>(random() % kPooled); });
    check_groups(threads,
                 [&](RowId) { return static_cast<Word>(random() % (2U << random() % 17)); });
  }
}

// Among so many keys, some have the same hash.
TEST(ColumnIndex, KeepsGroupsOfSeveralColumnsApartOnAnyThreads) {
  std::mt19937 random(1);
  Table table(2);
  std::map<std::array<Word, 2>, std::vector<RowId>> expected;
  std::array<Word, 2> values{};
  for (RowId row = 0; row < 16 * grain::kRows; ++row) {
    if (random() % 8 != 0) {
      values = {static_cast<Word>(random() % 5000), static_cast<Word>(random() % 5000)};
    }
    expected[values].push_back(table.append(std::array{values[0], row}, values[1]));
  }
  std::unordered_set<Word> hashes;
  for (const auto& entry : expected) {
    hashes.insert(static_cast<Word>(hash_words(entry.first)));
  }
  ASSERT_LT(hashes.size(), expected.size());
  for (const unsigned threads : {1U, 5U}) {
    Workers workers(threads);
    ColumnIndex index(std::array{0U, 2U});
    index.extend(table, table.size() / 3, workers, {});
    index.extend(table, table.size(), workers, {});
    std::vector<Word> sought;  // Each key, and then one that no row holds.
    for (const auto& [key, rows] : expected) {
      sought.insert(sought.end(), {key[0], key[1], key[0], key[1] + 5000});
    }
    std::size_t found = 0;
    index.find_many(table, sought.data(), sought.size() / 2, [&](std::size_t i, auto rows) {
      found += rows.size();
      ASSERT_TRUE(std::ranges::equal(rows, expected.at({sought[2 * i], sought[2 * i + 1]})));
    });
    EXPECT_EQ(found, table.size());
  }
}

// The second step doubles a group four times as long as the step, which finds no room.
TEST(ColumnIndex, OneGroupMayOutgrowTheRoomThatThreadsShare) {
  check_groups(2, [](RowId row) { return row > 4 * grain::kRows ? row % 3 : 0; });
}

}  // namespace
}  // namespace roe::test
