#include "egraph/table/table.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <set>

namespace roe::test {
namespace {

// Batches with repeats, hits and dead rows, checked against a map that takes keys one by one.
void check_bulk_insertion(std::uint32_t arity, unsigned threads, bool given) {
  constexpr std::size_t kBatch = 6000;
  std::mt19937 random(arity);
  Workers workers(threads);
  Table table(arity);
  UnionFind classes;
  std::map<std::vector<Word>, std::pair<RowId, Word>> expected;
  RowId next_row = 0;
  for (int batch = 0; batch < 3; ++batch) {
    std::vector<Word> words(kBatch * (arity + 1));
    for (Word& word : words) {
      word = static_cast<Word>(random() % (arity == 1 ? 9000 : 24 / std::max(1U, arity - 1) + 2));
    }
    std::vector<Column> keys(arity);
    for (std::uint32_t i = 0; i < arity; ++i) {
      keys[i] = {&words[i], arity + 1};
    }
    const Column values{&words[arity], arity + 1};
    std::vector<Word> results(kBatch);
    table.find_or_append(keys, kBatch, given ? std::optional(values) : std::nullopt, classes,
                         results.data(), workers);
    for (std::size_t i = 0; i < kBatch; ++i) {
      const std::vector<Word> key(&words[i * (arity + 1)], &words[i * (arity + 1) + arity]);
      const auto [entry, is_new] =
          expected.try_emplace(key, next_row, given ? values[i] : next_row);
      next_row += is_new ? 1 : 0;
      ASSERT_EQ(table.find(key), entry->second.first);
      ASSERT_EQ(results[i], entry->second.second);
    }
    ASSERT_EQ(table.size(), next_row);
    std::erase_if(expected, [&](const auto& entry) {
      const bool dies = random() % 3 == 0;
      if (dies) {
        table.kill(entry.second.first);
      }
      return dies;
    });

    std::vector<Word> sought(words.begin(), words.begin() + std::ptrdiff_t{500} * arity);
    std::vector<RowId> rows(500);
    for (const bool seals : {false, true}) {
      if (seals) {
        table.seal(table.newest_epoch() + 1);
      }
      table.find_many_sealed(sought.data(), rows);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const RowId row = table.find(Key(sought).subspan(i * arity, arity));
        ASSERT_EQ(rows[i], row < table.sealed() ? row : kNoRow);
      }
    }
  }
}

TEST(Table, BulkInsertionEqualsInsertionOneByOneOnAnyThreads) {
  for (const std::uint32_t arity : {0U, 1U, 2U, 3U, 4U, 6U}) {
    for (const unsigned threads : {1U, 4U}) {
      SCOPED_TRACE(testing::Message() << "arity " << arity << ", threads " << threads);
      check_bulk_insertion(arity, threads, false);
      check_bulk_insertion(arity, threads, true);
    }
  }
}

TEST(Table, AFewKeysFollowUnionsInTheColumnsThatAreNamed) {
  UnionFind classes;
  classes.make_sets(4);
  classes.unite(1, 3);
  Table table(2);
  table.kill(table.append(std::array<Word, 2>{2, 2}, 0));
  const std::array<Word, 4> left = {1, 3, 3, 2};
  const std::array<Word, 4> right = {3, 3, 1, 2};
  std::array<Word, 4> results{};
  table.find_or_append_few(std::array{Column{left.data()}, Column{right.data()}}, 0b01, 4,
                           std::nullopt, classes, results.data());
  EXPECT_EQ(results, (std::array<Word, 4>{4, 4, 5, 6}));
  EXPECT_EQ(table.find(std::array<Word, 2>{1, 1}), 2);
  EXPECT_EQ(table.find(std::array<Word, 2>{2, 2}), 3);
  EXPECT_EQ(classes.size(), 7);
}

TEST(Table, AnIndexSkipsSizesOnlyAsFarAsRowsAreExpected) {
  const auto sizes_taken = [](std::size_t expected) {
    Table table(1);
    table.expect(expected);
    std::set<std::size_t> sizes;
    for (Word key = 0; key < 8000; ++key) {
      table.append({&key, 1}, 0);
      sizes.insert(table.slot_count());
    }
    return sizes;
  };
  EXPECT_EQ(sizes_taken(0).size(), 7);
  EXPECT_EQ(sizes_taken(8000), (std::set<std::size_t>{256, 2048, 16384}));
  EXPECT_EQ(sizes_taken(1'000'000'000), sizes_taken(8000));
}

TEST(Table, DropsPendingRowsOnlyOnceManyAreDead) {
  constexpr Word kRows = 100'000;
  Workers workers(3);
  Table table(1);
  for (Word key = 0; key < kRows; ++key) {
    table.append({&key, 1}, key);
    if (key == 99) {
      table.seal(1);
    }
  }
  const auto kill_each = [&](Word first) {
    for (Word row = first; row < kRows; row += 5) {
      table.kill(row);
    }
    return table.compact_pending(workers);
  };
  EXPECT_EQ(kill_each(0), 0);
  EXPECT_EQ(kill_each(1), (kRows - 100) / 5 * 2);
  for (Word key = 0; key < kRows; ++key) {
    const RowId row = table.find({&key, 1});
    ASSERT_EQ(row == kNoRow ? kNoValue : table.result(row), key % 5 < 2 ? kNoValue : key);
  }
}

TEST(Table, CompactionKeepsOrderAndAges) {
  Workers workers;
  Table table(1);
  for (Word key = 0; key < 300; ++key) {
    table.append(std::array{key}, key);
    if (key % 100 == 99) {
      table.seal(key / 100 + 1);
    }
  }
  for (RowId row = 50; row < 250; ++row) {
    table.kill(row);
  }
  table.seal(4);
  ASSERT_TRUE(table.compact(workers));
  EXPECT_EQ(table.size(), 100);
  EXPECT_EQ(table.first_after(0), 0);
  EXPECT_EQ(table.first_after(1), 50);
  EXPECT_EQ(table.first_after(2), 50);
  EXPECT_EQ(table.first_after(3), 100);
  EXPECT_EQ(table.find(std::array<Word, 1>{250}), 50);
  EXPECT_EQ(table.find(std::array<Word, 1>{249}), kNoRow);
}

TEST(Table, CompactsALargeTableOnManyThreads) {
  constexpr Word kAge = 2 * grain::kRows + 100;
  std::mt19937 random(1);
  Workers workers(4);
  Table table(1);
  for (Word key = 0; key < 3 * kAge; ++key) {
    table.append(std::array{key}, key + 7);
    if (key % kAge == kAge - 1) {
      table.seal(key / kAge + 1);
    }
  }
  // The middle age dies out.
  std::vector<Word> kept;
  for (RowId row = 0; row < table.size(); ++row) {
    row / kAge == 1 || random() % 3 == 0 ? table.kill(row) : kept.push_back(row);
  }
  table.seal(4);
  ASSERT_TRUE(table.compact(workers));
  ASSERT_EQ(table.size(), kept.size());
  for (RowId row = 0; row < table.size(); ++row) {
    ASSERT_EQ(table.find(std::array{kept[row]}), row);
    ASSERT_EQ(table.result(row), kept[row] + 7);
  }
  const auto first_age = std::ranges::lower_bound(kept, kAge) - kept.begin();
  EXPECT_EQ(table.ages().size(), 2);
  EXPECT_EQ(table.first_after(1), first_age);
  EXPECT_EQ(table.first_after(2), first_age);
}

// As full as a table gets, so that some regions have more rows than they have room for.
TEST(Table, ALargeHashIndexFindsEveryRowOnAnyThreads) {
  constexpr Word kRows = (Word{1} << 22) / 3 * 2;
  Buffer<Word> rows;
  for (Word row = 0; row < kRows; ++row) {
    rows.append(std::array{3 * row, row});
  }
  for (const unsigned threads : {1U, 3U}) {
    const Table table(1, rows, {{1, 0}}, threads);
    Word wrong = 0;
    for (Word row = 0; row < kRows; ++row) {
      wrong += table.find(std::array{3 * row}) != row ? 1U : 0U;
    }
    EXPECT_EQ(wrong, 0) << threads << " threads";
    EXPECT_EQ(table.find(std::array<Word, 1>{1}), kNoRow);
  }
}

TEST(Table, AssignmentLeavesNothingOfTheOldRowsInAnIndex) {
  constexpr std::array<std::uint32_t, 1> kResult{1};
  Workers workers;
  Table table(1);
  table.append(std::array<Word, 1>{1}, 5);
  table.index(kResult).extend(table, 1, workers, {});
  Table other(1);
  other.append(std::array<Word, 1>{2}, 6);
  table = other;
  ColumnIndex& index = table.index(kResult);
  index.extend(table, 1, workers, {});
  EXPECT_TRUE(index.find(5).empty());
  EXPECT_EQ(index.find(6).size(), 1);
  EXPECT_EQ(table.find(std::array<Word, 1>{1}), kNoRow);
}

}  // namespace
}  // namespace roe::test
