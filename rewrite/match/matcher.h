#pragma once

// The match folder does e-matching on the host. A pattern is a conjunctive query over the tables, a
// `Plan` orders its joins, and a `Join` follows the plan.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rewrite/match/plan.h"
#include "rewrite/match/thresholds.h"

namespace roe {

/// Receives matches a bounded batch at a time. It may change the graph as a transaction allows.
class MatchSink {
 public:
  virtual ~MatchSink() = default;

  /// `words` holds the query's outputs for each of `count` matches. Returns false to end the
  /// search.
  virtual bool take(Key words, std::size_t count) = 0;

  /// A guess at how many more matches will come. No result may depend on it.
  virtual void foresee(std::size_t /*matches*/) {}
};

struct MatchList final : MatchSink {
  Buffer<Word> words;
  std::size_t count = 0;

  bool take(Key more, std::size_t more_count) override {
    words.append(more);
    count += more_count;
    return true;
  }

  void clear() {
    words.clear();
    count = 0;
  }

  /// `dropped` is at least 1.
  void drop_first(std::size_t dropped) {
    const std::size_t gone = words.size() / count * dropped;
    std::shift_left(words.begin(), words.end(), static_cast<std::ptrdiff_t>(gone));
    words.resize(words.size() - gone);
    count -= dropped;
  }
};

/// A request for every match that uses a row newer than epoch `since`, each match once. With
/// `since` 0 it asks for every match, even of a query that reads no table.
struct Search {
  Plan& plan;
  Key givens;
  Epoch since;
  const Poll& poll;
  /// Allows a match to be left out if an earlier one had the same outputs. Which are left out does
  /// not depend on the number of threads.
  bool skips_repeats = false;
  /// Promises that the rows up to `since` hold no match, so that a search of all rows would do.
  bool had_no_match = false;
  const MatchThresholds& thresholds = kMatchThresholds;

  Search with_poll(const Poll& other) const {
    return {plan, givens, since, other, skips_repeats, had_no_match, thresholds};
  }
};

/// Finds matches among a graph's committed rows. The host's is here; `gpu` implements the others.
class Matcher {
 public:
  virtual ~Matcher() = default;

  virtual std::string_view name() const = 0;

  /// A matcher may keep what it derives from a graph, so it serves one graph only.
  virtual void search(EGraph& graph, const Search& search, MatchSink& sink) = 0;
};

/// The outputs of one match, if there is any. The rows up to epoch `since` must hold none.
std::optional<std::vector<Word>> first_match(Matcher& matcher, EGraph& graph, Plan& plan,
                                             Key givens, const Poll& poll, Epoch since = 0);

/// An atom's rows, and where the new ones start.
struct AgedRows {
  RowRange rows;
  RowId first_new;
};

/// Splits a search into semi-naive variants that share no match. In each variant one atom has only
/// its new rows, and the atoms before it only their old rows. For each variant, sets `ranges` and
/// calls `visit(that atom)`, until `visit` returns false.
template <class Visit>
void for_each_variant(std::span<const AgedRows> atoms, Epoch since, std::vector<RowRange>& ranges,
                      const Visit& visit) {
  ranges.resize(atoms.size());
  bool all_new = since == 0;
  for (RowRange* range = ranges.data(); const AgedRows& atom : atoms) {
    if (atom.rows.size() == 0) {
      return;
    }
    *range++ = atom.rows;
    all_new = all_new || atom.first_new == atom.rows.begin;
  }
  if (all_new) {
    visit(kNoAtom);
    return;
  }
  for (std::uint32_t newest = 0; newest < atoms.size(); ++newest) {
    const auto [rows, first_new] = atoms[newest];
    if (first_new != rows.end) {
      ranges[newest] = {first_new, rows.end};
      if (!visit(newest)) {
        return;
      }
      ranges[newest] = {rows.begin, first_new};
    }
  }
}

}  // namespace roe
