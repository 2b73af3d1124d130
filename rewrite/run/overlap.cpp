#include "rewrite/run/overlap.h"

#include "roe/support/error.h"

namespace roe {

void Overlap::search(HostMatcher& matcher, EGraph& graph, const Search& search) {
  // The applier does the polling while it runs, since the limits read what it changes.
  const Poll unless_failed = [&] { failure_ ? std::rethrow_exception(failure_) : search.poll(); };
  const SharedPoll shared(unless_failed);
  poll_ = &shared;
  safe_matches_ = foreseen_ = 0;
  queued_.clear();
  try {
    matcher.search(graph, search.with_poll(shared.poll()), *this);
  } catch (const Error&) {
    catch_up();  // An earlier match may have an error of its own.
    throw;
  } catch (...) {
    wait();
    throw;
  }
  catch_up();
}

bool Overlap::take(Key words, std::size_t count) {
  if (count > safe_matches_) {
    catch_up();
    const bool wants_more = applier_.take(words, count);
    safe_matches_ = applier_.matches_within_limit();
    return wants_more;
  }
  safe_matches_ -= count;
  queued_.take(words, count);
  if (queued_.count >= (is_applying_ ? 2 : 1) * grain::kOverlappedMatches) {
    hand_over();
  }
  return true;
}

void Overlap::hand_over() {
  wait();
  poll_->poll()();
  std::swap(queued_, handed_over_);
  queued_.clear();
  applier_.make_room(handed_over_.count);
  has_handed_over_ = is_applying_ = true;
  workers_.start_beside([this] {
    const std::unique_lock no_polls = poll_->hold();
    try {
      applier_.take(handed_over_.words, handed_over_.count);
    } catch (...) {
      failure_ = std::current_exception();
    }
    is_applying_ = false;
  });
}

void Overlap::wait() {
  if (std::exchange(has_handed_over_, false)) {
    workers_.join();
  }
  applier_.foresee(foreseen_);
  if (failure_) {
    queued_.clear();
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void Overlap::catch_up() {
  wait();
  const std::size_t count = std::exchange(queued_.count, 0);
  applier_.take(queued_.words, count);
  queued_.clear();
}

}  // namespace roe
