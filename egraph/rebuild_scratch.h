#pragma once

#include <optional>
#include <vector>

#include "egraph/values/word.h"
#include "support/buffer.h"

namespace roe {

/// The buffers of a `Rebuild`. A graph keeps them between small commits, which would otherwise
/// spend much of their time allocating. A copy of the graph has its own.
struct RebuildScratch {
  RebuildScratch() = default;
  RebuildScratch(const RebuildScratch& /*other*/) {}
  RebuildScratch(RebuildScratch&&) = default;
  // NOLINTNEXTLINE(cert-oop54-cpp): it takes nothing from the other.
  RebuildScratch& operator=(const RebuildScratch& /*other*/) { return *this; }
  RebuildScratch& operator=(RebuildScratch&&) = default;
  ~RebuildScratch() = default;

  /// This round's words of one sort.
  struct DisplacedWords {
    Buffer<Word> words;
    std::optional<Epoch> absent_until;  ///< Rows up to this epoch are older than all of them.
  };

  std::vector<DisplacedWords> displaced_by_sort;
  std::vector<SortId> sorts;  ///< Those that have any.
  std::vector<TableId> tables;
  std::vector<std::uint32_t> columns;  ///< Those of the current table whose sort is in `sorts`.
  Buffer<RowId> stale;
  Buffer<Word> rewritten;
  std::vector<Column> keys;
};

}  // namespace roe
