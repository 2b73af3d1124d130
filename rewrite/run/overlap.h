#pragma once

#include <atomic>
#include <exception>

#include "rewrite/match/host_matcher.h"
#include "rewrite/run/applier.h"

namespace roe {

/// Has another thread apply a search's matches while the search goes on.
///
/// A search reads only sealed rows, and applying only appends behind them. Tables are given room
/// before each load of matches is handed over, so they do not move under the search. The applier
/// gets the same matches in the same order, and so the result is that of taking turns.
class Overlap final : private MatchSink {
 public:
  Overlap(Applier& applier, Workers& workers) : applier_(applier), workers_(workers) {}

  /// For a rule that `can_overlap`, and that the applier has begun. However this ends, the other
  /// thread has ended first.
  void search(HostMatcher& matcher, EGraph& graph, const Search& search);

 private:
  bool take(Key words, std::size_t count) override;
  void hand_over();
  void wait();
  void catch_up();

  Applier& applier_;
  Workers& workers_;
  const SharedPoll* poll_ = nullptr;
  std::size_t safe_matches_ = 0;  // That may yet be queued, since they cannot pass the row limit.
  MatchList queued_;
  bool has_handed_over_ = false;

  // The other thread's, until it is done.
  MatchList handed_over_;
  std::exception_ptr failure_;
  std::atomic<bool> is_applying_ = false;
};

}  // namespace roe
