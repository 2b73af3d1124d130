#include "egraph/stale_rows.h"

#include <array>

namespace roe {

StaleRows::StaleRows(const Values& values, const UnionFind& classes,
                     const ContainerForwarding& containers, const Table& table,
                     std::span<const SortId> sorts, std::span<const std::uint32_t> columns)
    : classes_(classes), containers_(containers), table_(table), columns_(columns) {
  for (const std::uint32_t column : columns) {
    only_classes_ = only_classes_ && values.sort(sorts[column]).is_class();
  }
}

// The usual case, unrolled and without branches. Columns that are not asked for read as class 0,
// which is never displaced.
template <std::size_t kWidth>
std::size_t StaleRows::list_narrow(RowRange rows, RowId* found) const {
  constexpr std::size_t kWordsAhead = 512;
  std::array<Word, kWidth> masks{};
  for (const std::uint32_t column : columns_) {
    masks[column] = kValueMask;
  }
  const std::uint64_t* const displaced = classes_.displaced_bits();
  const Word* words = table_.row(rows.begin);
  std::size_t count = 0;
  for (RowId row = rows.begin; row < rows.end; ++row, words += kWidth) {
    __builtin_prefetch(words + kWordsAhead);
    std::uint64_t stale = 0;
    for (std::size_t column = 0; column < kWidth; ++column) {
      const Word id = words[column] & masks[column];
      stale |= displaced[id / 64] >> (id % 64);
    }
    stale &= words[kWidth - 1] < kDead ? 1 : 0;
    found[count] = row;
    count += stale;
  }
  return count;
}

std::size_t StaleRows::list(RowRange rows, RowId* found) const {
  switch (only_classes_ ? table_.width() : 0) {
    case 2:
      return list_narrow<2>(rows, found);
    case 3:
      return list_narrow<3>(rows, found);
    case 4:
      return list_narrow<4>(rows, found);
    default:
      break;
  }
  std::size_t count = 0;
  for (RowId row = rows.begin; row < rows.end; ++row) {
    const auto is_displaced = [&](std::uint32_t column) {
      const Word word = table_.value(row, column);
      return word < kPooled ? classes_.is_displaced(word) : containers_.is_displaced(word);
    };
    if (!table_.is_dead(row) && std::ranges::any_of(columns_, is_displaced)) {
      found[count++] = row;
    }
  }
  return count;
}

}  // namespace roe
