#pragma once

#include <array>
#include <optional>
#include <vector>

#include "rewrite/match/matcher.h"
#include "rewrite/small/small_query.h"

namespace roe {

/// Takes all partial matches through each step of a `SmallQuery` at once. It joins old and new rows
/// alike, so it is for searches in which a good share of the rows are new.
///
/// Its fixed order can be a bad one. It then gives up, before it has handed on any match.
class SmallMatcher {
 public:
  explicit SmallMatcher(const MatchThresholds& thresholds = kMatchThresholds)
      : thresholds_(thresholds) {}

  /// Whether a query that suits has tables that are small and new enough.
  bool is_worth_trying(const EGraph& graph, const Query& query, Epoch since);

  /// Makes the search to which `is_worth_trying` has just agreed. Returns the number of matches,
  /// or nothing if it has given up. It serves one graph only.
  std::optional<std::size_t> search(EGraph& graph, const SmallQuery& query, Key givens,
                                    const Poll& poll, MatchSink& sink);

 private:
  using Place = std::uint16_t;

  /// Bit 0 says whether any of its rows is new. Above it are the slots from 1 on.
  using Partial = std::uint64_t;
  static constexpr unsigned kSlotBits = 10;
  static constexpr std::size_t kPlaces = std::size_t{1} << kSlotBits;
  static_assert(kMatchThresholds.unplanned_rows <= kPlaces);
  static_assert((SmallQuery::kSlots - 1) * kSlotBits < 64);

  /// Links the rows whose values in one column have the same low bits, newest first. A link is a
  /// row plus one, or 0.
  struct Chains {
    std::uint64_t version = 0;  // The graph's `index_version`.
    std::array<Place, 256> heads = {};
    Buffer<Place> links;
  };

  /// Gives one word of the row that any partial match has in some slot.
  struct Reader {
    Column values;
    unsigned shift;

    Word operator()(Partial partial) const {
      return values[(partial >> shift) % kPlaces] & kValueMask;
    }
  };

  Reader reader(SmallQuery::Source source) const {
    Reader read = slots_[source.slot];
    read.values.data += source.column;
    return read;
  }
  unsigned add_slot(Column rows);
  const Chains& chains(const EGraph& graph, TableId id, std::uint32_t column);
  bool join(const EGraph& graph, const Query& query, const SmallQuery::Step& step);
  bool compute(EGraph& graph, const SmallQuery& query, const Query::Computation& computation);
  template <class Holds>
  void keep(const Holds& holds);

  const MatchThresholds& thresholds_;
  std::vector<std::vector<Chains>> chains_;  // By table, and then by column.
  std::array<Reader, SmallQuery::kSlots> slots_ = {};
  std::array<Buffer<Word>, SmallQuery::kSlots> results_;
  std::array<RowId, SmallQuery::kSlots> first_new_ = {};  // By atom.
  std::uint32_t slot_ = 0;                                // The newest.
  Buffer<Partial> partials_;
  Buffer<Partial> extended_;
  Buffer<Word> words_;
  WorkMeter meter_;
};

}  // namespace roe
