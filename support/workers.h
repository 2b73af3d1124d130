#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "support/stopwatch.h"

namespace roe {

/// The sizes from which work is shared among threads, and in what pieces. None affects a result.
namespace grain {
/// Keys that one task looks up or adds; fewer than `4 * kKeys` stay on one thread.
inline constexpr std::size_t kKeys = 1024;
/// Rows that one task scans.
inline constexpr std::size_t kRows = 16384;
/// Bytes that one task copies from a device.
inline constexpr std::size_t kCopiedBytes = std::size_t{1} << 20;
/// Matches that another thread is given to apply while their search goes on.
inline constexpr std::size_t kOverlappedMatches = 32768;
}  // namespace grain

/// Called every so often during long work, if set. It ends the work by throwing.
using Poll = std::function<void()>;

/// Lets several threads use one poll. A thread that finds it busy skips the call.
class SharedPoll {
 public:
  explicit SharedPoll(const Poll& poll)
      : poll_([this, &poll] {
          if (const std::unique_lock lock(busy_, std::try_to_lock); lock && poll) {
            poll();
          }
        }) {}

  const Poll& poll() const { return poll_; }

  /// Keeps all threads from polling, for work that changes what the poll reads.
  std::unique_lock<std::mutex> hold() const { return std::unique_lock(busy_); }

 private:
  mutable std::mutex busy_;
  Poll poll_;
};

/// The threads that one caller lends to roe. They start only after there has been enough parallel
/// work to repay starting them, so a short run loses little by being given threads.
class Workers {
 public:
  /// 0 asks for one thread a core.
  explicit Workers(unsigned threads = 1);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  unsigned threads() const { return threads_; }
  void set_threads(unsigned threads);

  /// Whether the threads have just had work, and so will take more at once. Only a hint for speed.
  bool are_awake() const;

  /// Whether a thread is free to take tasks, so that a parallel algorithm can pay off.
  bool can_share() const { return threads_ > 2 || (threads_ == 2 && !are_two_at_work()); }

  /// The wall time so far in which several threads had tasks.
  double seconds_shared() const;

  /// Has another thread run `work`, which must not throw, while the caller goes on. Both may call
  /// `parallel_for`. A `join` must follow, and `work` may not run until then.
  void start_beside(std::function<void()> work);
  void join();

  /// Calls `body(task)` for each task below `tasks`, in any order. An exception comes out here.
  template <class Body>
  void parallel_for(std::size_t tasks, const Body& body) {
    if (threads_ > 1 && tasks > 1) {
      run(tasks, std::cref(body));
      return;
    }
    for (std::size_t task = 0; task < tasks; ++task) {
      body(task);
    }
  }

  /// Cuts `[0, size)` into pieces of `piece` items and calls `body(begin, end)` for each.
  template <class Body>
  void for_pieces(std::size_t size, std::size_t piece, const Body& body) {
    parallel_for((size + piece - 1) / piece,
                 [&](std::size_t task) { body(task * piece, std::min(size, (task + 1) * piece)); });
  }

 private:
  class Arena;

  bool are_two_at_work() const;
  bool has_started();
  void run(std::size_t tasks, const std::function<void(std::size_t)>& body);

  unsigned threads_ = 1;
  std::unique_ptr<Arena> arena_;
  double seconds_alone_ = 0;   // Spent in parallel calls before the threads started.
  double seconds_shared_ = 0;  // The shared time of earlier arenas.
};

}  // namespace roe
