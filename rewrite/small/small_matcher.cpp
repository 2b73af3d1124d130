#include "rewrite/small/small_matcher.h"

#include "roe/support/error.h"

namespace roe {

bool SmallMatcher::is_worth_trying(const EGraph& graph, const Query& query, Epoch since) {
  std::size_t rows = 0;
  std::size_t new_rows = 0;
  for (RowId* first_new = first_new_.data(); const Query::Atom& atom : query.atoms) {
    const Table& table = graph.table(atom.table);
    if (table.sealed() == 0 || table.sealed() > thresholds_.unplanned_rows) {
      return false;
    }
    *first_new = table.first_after(since);
    rows += table.sealed();
    new_rows += table.sealed() - *first_new++ + 1;
  }
  return rows <= thresholds_.unplanned_rows_for_a_new_one * new_rows;
}

template <class Holds>
void SmallMatcher::keep(const Holds& holds) {
  Partial* kept = partials_.data();
  for (const Partial partial : partials_) {
    *kept = partial;
    kept += holds(partial) ? 1 : 0;
  }
  partials_.resize(static_cast<std::size_t>(kept - partials_.data()));
}

// Returns where the slot is in a partial match.
inline unsigned SmallMatcher::add_slot(Column rows) {
  const unsigned shift = 1 + kSlotBits * slot_;
  slots_[++slot_] = {rows, shift};
  return shift;
}

inline const SmallMatcher::Chains& SmallMatcher::chains(const EGraph& graph, TableId id,
                                                        std::uint32_t column) {
  const Table& table = graph.table(id);
  if (chains_.size() <= index_of(id) || chains_[index_of(id)].size() <= column) [[unlikely]] {
    chains_.resize(std::max<std::size_t>(chains_.size(), index_of(id) + 1));
    chains_[index_of(id)].resize(table.width());
  }
  Chains& chains = chains_[index_of(id)][column];
  if (chains.version != graph.index_version()) {
    chains.version = graph.index_version();
    chains.heads = {};
    chains.links.clear();
  }
  if (std::size_t row = chains.links.size(); row != table.sealed()) {
    const Column values{table.row(0) + column, table.width()};
    chains.links.resize(table.sealed());
    for (Place& link : std::span(chains.links).subspan(row)) {
      Place& head = chains.heads[values[row] % chains.heads.size()];
      link = std::exchange(head, static_cast<Place>(++row));
    }
  }
  return chains;
}

// After the last atom, only partial matches with a new row are left. Returns false if there are too
// many.
inline bool SmallMatcher::join(const EGraph& graph, const Query& query,
                               const SmallQuery::Step& step) {
  const TableId id = query.atoms[step.item].table;
  const Table& table = graph.table(id);
  const Partial unit = Partial{1} << add_slot({table.row(0), table.width()});
  const Column results{table.row(0) + table.arity(), table.width()};
  const Word hidden = query.sees_subsumed ? kDead : kDead | kSubsumed;
  const std::size_t first_new = first_new_[step.item];
  const std::size_t least_for_old = step.is_last_atom ? first_new : 0;

  extended_.reserve(thresholds_.unplanned_matches + kPlaces + 1);
  Partial* out = extended_.data();
  const Partial* const most = out + thresholds_.unplanned_matches;
  const Partial* next = partials_.begin();
  const Partial* const end = partials_.end();
  if (step.kind == SmallQuery::Step::Kind::Scan) {
    const auto take = [&](Partial partial, std::size_t row, std::size_t last) {
      for (partial += row * unit; row < last; ++row, partial += unit) {
        *out = partial;
        out += (results[row] & hidden) == 0 ? 1 : 0;
      }
    };
    for (; next != end && out <= most; ++next) {
      take(*next, *next % 2 != 0 ? 0 : least_for_old, first_new);
      take(*next | 1, first_new, table.sealed());
    }
  } else {
    const Chains& linked = chains(graph, id, step.column);
    const Column values{table.row(0) + step.column, table.width()};
    const Place* const links = linked.links.data();
    for (const Reader read = reader(step.value); next != end && out <= most; ++next) {
      const Partial partial = *next;
      const Word value = read(partial);
      const std::size_t least = partial % 2 != 0 ? 0 : least_for_old;
      for (std::size_t row = linked.heads[value % linked.heads.size()]; row-- > least;
           row = links[row]) {
        *out = (partial + row * unit) | (row >= first_new ? 1 : 0);
        out += (((values[row] & kValueMask) ^ value) | (results[row] & hidden)) == 0 ? 1 : 0;
      }
    }
  }
  extended_.resize(static_cast<std::size_t>(out - extended_.data()));
  partials_.swap(extended_);
  return out <= most;
}

// Returns false if the results are too many, or on an error. A plan might not make the call that
// has failed, so that is left for it to find.
[[gnu::noinline]] bool SmallMatcher::compute(EGraph& graph, const SmallQuery& query,
                                             const Query::Computation& computation) {
  if (partials_.size() > kPlaces) {
    return false;
  }
  Buffer<Word>& results = results_[slot_];
  results.resize(partials_.size());
  const unsigned shift = add_slot({results.data()});
  words_.resize(computation.vars.size() - 1);
  try {
    for (std::size_t place = 0; Partial & partial : partials_) {
      for (std::size_t i = 0; i < words_.size(); ++i) {
        words_[i] = reader(query.sources[computation.vars[i]])(partial);
      }
      results[place] = evaluate({graph, meter_, computation.primitive, words_, true});
      partial += place++ << shift;
    }
  } catch (const Error&) {
    return false;
  }
  keep([&](Partial partial) { return results[partial >> shift] != kNoValue; });
  return true;
}

std::optional<std::size_t> SmallMatcher::search(EGraph& graph, const SmallQuery& query, Key givens,
                                                const Poll& poll, MatchSink& sink) {
  using enum SmallQuery::Step::Kind;
  const WorkMeter::Polling polling(meter_, poll);
  slot_ = 0;
  slots_[0] = {{givens.data(), 0}, 0};
  partials_.clear();
  partials_.push_back(0);
  for (const SmallQuery::Step& step : query.steps) {
    if (step.kind == Check) {
      keep([own = reader({slot_, step.column}), wanted = reader(step.value)](Partial partial) {
        return own(partial) == wanted(partial);
      });
    } else if (step.kind == Compute
                   ? !compute(graph, query,
                              query.query.computations[step.item - query.query.atoms.size()])
                   : !join(graph, query.query, step)) {
      return std::nullopt;
    }
    meter_.charge(thresholds_.unplanned_rows);
    if (partials_.empty()) {
      return 0;
    }
  }
  const std::size_t width = query.query.outputs.size();
  words_.resize(partials_.size() * width);
  for (std::size_t i = 0; i < width; ++i) {
    const Reader read = reader(query.sources[query.query.outputs[i]]);
    for (Word* out = words_.data() + i; const Partial partial : partials_) {
      *out = read(partial);
      out += width;
    }
  }
  sink.take(words_, partials_.size());
  return partials_.size();
}

}  // namespace roe
