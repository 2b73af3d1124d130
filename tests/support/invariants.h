#pragma once

#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "egraph/egraph.h"

namespace roe::test {

/// Rebuilds the rows naively, and expects that to change nothing: every word is canonical at any
/// depth, every value is still in the pool, and no two rows have one key.
inline void expect_rebuilt(const EGraph& graph) {
  const Values& values = graph.values();
  std::vector<Value> pending;
  for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
    const Table& table = graph.table(TableId{index});
    ASSERT_EQ(table.size(), table.sealed());
    std::set<std::vector<Word>> keys;
    for (RowId row = 0; row < table.size(); ++row) {
      if (table.is_dead(row)) {
        continue;
      }
      ASSERT_TRUE(keys.emplace(table.key(row).begin(), table.key(row).end()).second);
      ASSERT_EQ(table.find(table.key(row)), row);
      for (std::uint32_t column = 0; column < table.width(); ++column) {
        pending.push_back({graph.schema(TableId{index}).columns[column], table.value(row, column)});
      }
    }
    ASSERT_EQ(keys.size(), table.live());
  }
  for (std::set<Word> seen; !pending.empty();) {
    const auto [sort, word] = pending.back();
    pending.pop_back();
    ASSERT_EQ(graph.canonical(sort, word), word);
    if (word >= kPooled && seen.insert(word).second) {
      ASSERT_NE(values.pool()[word].words, nullptr);
      ASSERT_EQ(values.pool()[word].sort, sort);
      const Key parts = values.sort(sort).is_container() ? values.words(word) : Key();
      for (std::size_t i = 0; i < parts.size(); ++i) {
        pending.push_back({values.element_sort(sort, parts, i), parts[i]});
      }
    }
  }
}

}  // namespace roe::test
