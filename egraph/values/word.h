#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/numbers.h"

namespace roe {

/// A value of any sort, in 30 bits: a class id, a small integer, a bool or Unit held inline, or
/// `kPooled` with an index into the pool of interned values. Equal values have equal words.
using Word = std::uint32_t;
using Key = std::span<const Word>;

inline constexpr Word kPooled = Word{1} << 29;
inline constexpr Word kValueMask = (Word{1} << 30) - 1;
inline constexpr Word kNoValue = ~Word{0};
inline constexpr Word kUnit = 0;

/// Flags that a stored row keeps in the top bits of its result.
inline constexpr Word kSubsumed = Word{1} << 30;
inline constexpr Word kDead = Word{1} << 31;

using RowId = std::uint32_t;
inline constexpr RowId kNoRow = ~RowId{0};

/// Counts the commits that changed the graph. Every row carries the epoch of its last change.
using Epoch = std::uint32_t;

enum class SortId : std::uint32_t {};
enum class TableId : std::uint32_t {};
enum class GlobalId : std::uint32_t {};

/// One word for each item of a batch. A stride of 0 repeats one value.
struct Column {
  const Word* data = nullptr;
  std::size_t stride = 1;

  Word operator[](std::size_t item) const { return data[item * stride]; }
};

/// The rows `[begin, end)` of a table.
struct RowRange {
  RowId begin = 0;
  RowId end = 0;

  std::uint32_t size() const { return end - begin; }
  bool contains(RowId row) const { return row - begin < end - begin; }
};

}  // namespace roe
