#pragma once

#include <atomic>
#include <exception>

#include "rewrite/match/host_matcher.h"
#include "rewrite/run/applier.h"

namespace roe {

/// Has another thread apply a search's matches while the search goes on.
///
/// A search reads only sealed rows, and applying only appends after them. Tables reserve room
/// before matches are handed over, so they are not reallocated during the search. The applier gets
/// the same matches in the same order, so the result is the same as on one thread.
class Overlap final : private MatchSink {
 public:
  Overlap(Applier& applier, Workers& workers) : applier_(applier), workers_(workers) {}

  /// The rule must have `can_overlap`, and the applier must have begun it. The other thread has
  /// finished by the time that this returns or throws.
  void search(HostMatcher& matcher, EGraph& graph, const Search& search);

 private:
  bool take(Key words, std::size_t count) override;
  void foresee(std::size_t matches) override { foreseen_ = matches; }
  void hand_over();
  void wait();
  void catch_up();

  Applier& applier_;
  Workers& workers_;
  const SharedPoll* poll_ = nullptr;
  std::size_t safe_matches_ = 0;  // How many more can be queued without passing the row limit.
  std::size_t foreseen_ = 0;
  MatchList queued_;
  bool has_handed_over_ = false;

  // These belong to the applying thread until it is done.
  MatchList handed_over_;
  std::exception_ptr failure_;
  std::atomic<bool> is_applying_ = false;
};

}  // namespace roe
