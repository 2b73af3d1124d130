#include "rewrite/match/host_matcher.h"

#include <atomic>

namespace roe {
namespace {

// Such a query must be searched on the thread that called roe. A function value may call an
// embedder's primitive too.
bool may_call_embedder(const EGraph& graph, const Query& query) {
  return graph.has_embedder() &&
         std::ranges::any_of(query.computations, [](const Query::Computation& call) {
           return call.primitive.native || call.primitive.effect == Effect::Calls;
         });
}

// Whether one search of all the rows should cost less than the semi-naive variants.
bool prefers_plain_search(std::span<const AgedRows> atoms, const MatchThresholds& thresholds) {
  std::size_t variants = 0;
  std::size_t rows = 0;
  for (const AgedRows& atom : atoms) {
    variants += atom.first_new != atom.rows.end ? 1 : 0;
    rows += atom.first_new;
  }
  return variants > 1 && rows <= variants * atoms.size() * thresholds.rows_of_a_variant;
}

// The atom whose scan a variant offers: its newest, or else the one with the fewest rows.
std::uint32_t first_atom(const Plan& plan, std::span<const RowRange> ranges, std::uint32_t newest) {
  const std::span<const std::uint32_t> ground = plan.ground_atoms();
  if (newest != kNoAtom && !std::ranges::binary_search(ground, newest)) {
    return newest;
  }
  std::uint32_t smallest = kNoAtom;
  for (std::uint32_t atom = 0; atom < ranges.size(); ++atom) {
    if ((smallest == kNoAtom || ranges[atom].size() < ranges[smallest].size()) &&
        !std::ranges::binary_search(ground, atom)) {
      smallest = atom;
    }
  }
  return smallest;
}

}  // namespace

// Looks the ground atoms up, once for all variants, and leaves each only its own row. Returns false
// if one has none.
bool HostMatcher::join_ground_atoms(const EGraph& graph, const Search& search) {
  const Query& query = search.plan.query();
  constants_.clear();
  constants_.append(search.givens);
  for (const std::uint32_t atom : search.plan.ground_atoms()) {
    const auto& [id, vars, span] = query.atoms[atom];
    const Table& table = graph.table(id);
    const RowId row = table.find_sealed_by([&](std::uint32_t i) { return constants_[vars[i]]; });
    if (row == kNoRow || (table.is_subsumed(row) && !query.sees_subsumed)) {
      return false;
    }
    constants_.resize(std::max<std::size_t>(constants_.size(), vars.back() + 1), kNoValue);
    Word& result = constants_[vars.back()];
    if (result != kNoValue && result != table.result(row)) {
      return false;
    }
    result = table.result(row);
    atoms_[atom] = {{row, row + 1}, row < table.first_after(search.since) ? row + 1 : row};
  }
  return true;
}

[[gnu::flatten]] void HostMatcher::search(EGraph& graph, const Search& search, MatchSink& sink) {
  const std::vector<Query::Atom>& atoms = search.plan.query().atoms;
  atoms_.resize(atoms.size());
  RowId most_rows = 0;
  std::ranges::transform(atoms, atoms_.begin(), [&](const Query::Atom& atom) {
    const Table& table = graph.table(atom.table);
    most_rows = std::max(most_rows, table.sealed());
    return AgedRows{{0, table.sealed()}, table.first_after(search.since)};
  });
  if (!join_ground_atoms(graph, search)) {
    return;
  }
  const bool is_plain = search.had_no_match && prefers_plain_search(atoms_, search.thresholds);
  counts_.plain_searches += is_plain ? 1 : 0;
  const bool may_share = workers_.threads() > 1 && !may_call_embedder(graph, search.plan.query());
  bool is_prepared = false;
  for_each_variant(atoms_, is_plain ? 0 : search.since, ranges_, [&](std::uint32_t newest) {
    if (queue_.size() != 1) {
      spares_.splice(spares_.begin(), queue_);
      spare();
      queue_.splice(queue_.end(), spares_, spares_.begin());
    }
    if (!std::exchange(is_prepared, true)) {
      if (!search.plan.is_fresh_for(most_rows)) {
        search.plan.refresh(graph);
      }
      const JoinSetting setting{&graph, &search, ranges_, constants_, &cache_};
      queue_.front().prepare(setting);
      cache_.prepare(setting);
    }
    ++counts_.variants;
    cache_.clear();
    queue_.front().start(search.plan.start(first_atom(search.plan, ranges_, newest), true));
    return run_queue(search, may_share, sink);
  });
}

// Rounds of search alternate with handing on the matches that are next in order, so the sink never
// writes while a join reads. The first rounds are short, for a sink that wants few matches.
bool HostMatcher::run_queue(const Search& search, bool may_share, MatchSink& sink) {
  const MatchThresholds& thresholds = search.thresholds;
  const std::uint64_t matches_before = counts_.matches;
  for (std::size_t work = 0;;) {
    if (work >= thresholds.fuel) {
      sink.foresee(static_cast<std::size_t>(static_cast<double>(counts_.matches - matches_before) *
                                            queue_.front().rows_to_come()));
    }
    if (may_share && work >= thresholds.solo_work && list_runnable(search)) {
      run_listed(search);
    } else {
      const std::size_t fuel =
          std::min(work + (std::size_t{2} * thresholds.block_rows), thresholds.fuel);
      work += run_alone(queue_.front(), fuel, Join::Right::Caching, search);
    }
    for (;; spares_.splice(spares_.begin(), queue_, queue_.begin())) {
      counts_.matches += queue_.front().held();
      if (!queue_.front().flush(sink)) {
        return false;
      }
      if (!queue_.front().is_done()) {
        break;
      }
      if (queue_.size() == 1) {
        return true;
      }
    }
  }
}

inline std::size_t HostMatcher::run_alone(Join& join, std::size_t fuel, Join::Right right,
                                          const Search& search) {
  const std::size_t work = join.run(fuel, right, search.poll, workers_);
  counts_.work += work;
  unpolled_work_ += work;
  if (unpolled_work_ >= search.thresholds.fuel && search.poll) {
    unpolled_work_ = 0;
    search.poll();
  }
  return work;
}

// Takes the earliest joins that can go on, and cuts pieces off them until every thread has several.
// Returns false if the first must run alone.
[[gnu::noinline]] bool HostMatcher::list_runnable(const Search& search) {
  if (queue_.front().wanted() == Join::Right::Caching) {
    return false;
  }
  std::size_t room = search.thresholds.tasks_per_thread * workers_.threads();
  runnable_.clear();
  for (auto at = queue_.begin(); at != queue_.end() && room != 0;) {
    const auto join = at++;
    if (join->wanted() == Join::Right::Planning) {
      run_alone(*join, 1, Join::Right::Planning, search);
    }
    if (join != queue_.begin() && join->is_spent()) {
      spares_.splice(spares_.begin(), queue_, join);
      continue;
    }
    // One that waits counts too, so that the queue stays short.
    room -= join->is_done() ? 0U : 1U;
    if (!join->is_done() && !join->is_full() && join->wanted() == Join::Right::None) {
      runnable_.push_back(join);
    }
  }
  for (std::size_t uncut = runnable_.size(); uncut-- != 0;) {
    for (auto join = runnable_[uncut]; room != 0 && join->split_into(spare()); --room) {
      queue_.splice(std::next(join), spares_, spares_.begin());
      runnable_.push_back(++join);
      ++counts_.splits;
    }
  }
  return true;
}

[[gnu::noinline]] void HostMatcher::run_listed(const Search& search) {
  const SharedPoll shared(search.poll);
  std::atomic<std::size_t> work = 0;
  // The last piece is the uncut rest, and so the longest.
  workers_.parallel_for(runnable_.size(), [&](std::size_t i) {
    Join& join = *runnable_[runnable_.size() - 1 - i];
    work += join.run(search.thresholds.fuel, Join::Right::None, shared.poll(), workers_);
  });
  counts_.work += work;
  if (search.poll) {
    search.poll();
  }
}

}  // namespace roe
