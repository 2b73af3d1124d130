#include "rewrite/match/host_matcher.h"

namespace roe {
namespace {

// Steps between two looks at the limits.
constexpr std::size_t kFuel = 16384;

// Steps from which the length of a search is first judged.
constexpr std::size_t kSampleFuel = 512;

}  // namespace

// A function value may call an embedder's primitive too.
bool may_call_embedder(const EGraph& graph, const Query& query) {
  return graph.has_embedder() &&
         std::ranges::any_of(query.computations, [](const Query::Computation& call) {
           return call.primitive.native || call.primitive.effect == Effect::Calls;
         });
}

void HostMatcher::search(EGraph& graph, const Search& search, MatchSink& sink) {
  const std::vector<Query::Atom>& atoms = search.plan.query().atoms;
  atoms_.resize(atoms.size());
  std::ranges::transform(atoms, atoms_.begin(), [&](const Query::Atom& atom) {
    const Table& table = graph.table(atom.table);
    return AgedRows{{0, table.sealed()}, table.first_after(search.since)};
  });
  search.plan.refresh(graph);
  const bool calls_embedder = may_call_embedder(graph, search.plan.query());
  stays_alone_ = workers_.threads() == 1 || calls_embedder || search.skips_repeats;
  const auto take_one_cursor = [&] {
    if (cursors_.size() != 1) {
      spares_.splice(spares_.begin(), cursors_);
      spare();
      cursors_.splice(cursors_.end(), spares_, spares_.begin());
    }
    cursors_.front().prepare(graph, search, locks_);
  };
  take_one_cursor();
  for_each_variant(atoms_, search.since, ranges_, [&](std::uint32_t newest) {
    cursors_.front().start(ranges_, newest, calls_embedder ? 0 : ++variants_);
    if (!run_alone(search.poll, sink)) {
      return false;
    }
    if (cursors_.front().is_done()) {
      return true;
    }
    const bool wants_more = run_shared(search.poll, sink);
    take_one_cursor();
    return wants_more;
  });
}

Cursor& HostMatcher::spare() { return spares_.empty() ? spares_.emplace_back() : spares_.front(); }

bool HostMatcher::run_alone(const Poll& poll, MatchSink& sink) {
  Cursor& cursor = cursors_.front();
  // Each thread would have to find out for itself what this cursor remembers.
  const auto is_long = [&](std::size_t taken) {
    return cursor.work_saved() <= taken &&
           (taken >= grain::kStepsThatWakeThreads ||
            (taken + cursor.steps_ahead() >= grain::kSoloSteps && workers_.are_awake()));
  };
  for (std::size_t taken = 0; stays_alone_ || !is_long(taken);) {
    const std::size_t steps =
        cursor.run(stays_alone_ ? kFuel : std::clamp(taken, kSampleFuel, kFuel), poll, &workers_);
    if (!cursor.flush(sink)) {
      return false;
    }
    taken += steps;
    unpolled_steps_ += steps;
    if (unpolled_steps_ >= kFuel && poll) {
      unpolled_steps_ = 0;
      poll();
    }
    if (cursor.is_done()) {
      break;
    }
  }
  return true;
}

// Rounds of parallel search alternate with handing on the matches that are next in order, so the
// sink never writes while a cursor reads.
bool HostMatcher::run_shared(const Poll& poll, MatchSink& sink) {
  const SharedPoll shared(poll);
  while (true) {
    while (!cursors_.empty()) {
      if (!cursors_.front().flush(sink)) {
        return false;
      }
      if (!cursors_.front().is_done()) {
        break;
      }
      spares_.splice(spares_.begin(), cursors_, cursors_.begin());
    }
    if (cursors_.empty()) {
      return true;
    }
    pick_runnable();
    // The last piece is the uncut rest, and so the longest.
    workers_.parallel_for(runnable_.size(), [&](std::size_t i) {
      runnable_[runnable_.size() - 1 - i]->run(kFuel, shared.poll(), nullptr);
    });
    if (poll) {
      poll();
    }
  }
}

// Takes the earliest cursors that can go on, and cuts pieces off them until every thread has
// several.
void HostMatcher::pick_runnable() {
  const std::size_t wanted = std::size_t{6} * workers_.threads();
  runnable_.clear();
  for (auto at = cursors_.begin(); at != cursors_.end() && runnable_.size() < wanted;) {
    const auto cursor = at++;
    if (cursor->is_done() && cursor->is_empty()) {
      spares_.splice(spares_.begin(), cursors_, cursor);
    } else if (!cursor->is_done() && !cursor->is_full()) {
      runnable_.push_back(cursor);
    }
  }
  for (std::size_t uncut = runnable_.size(); uncut-- != 0;) {
    for (auto cursor = runnable_[uncut];
         runnable_.size() < wanted &&
         cursor->split_into(spare(), kFuel, wanted - runnable_.size() + 1);) {
      cursors_.splice(std::next(cursor), spares_, spares_.begin());
      runnable_.push_back(++cursor);
    }
  }
  for (const auto& cursor : runnable_) {
    cursor->unblock(workers_);
  }
}

}  // namespace roe
