#include "support/workers.h"

#include <atomic>
#include <thread>
#include <utility>

#if defined(ROE_PLAIN_THREADS)
#include <future>
#include <vector>
#else
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

namespace roe {
namespace {

#if defined(ROE_SANITIZED)
constexpr double kSecondsToStart = 0;  // The sanitizers should see every parallel call shared.
#else
// Starting and ending threads takes 1.5 ms, and a second thread saves at most half of the work.
constexpr double kSecondsToStart = 3e-3;
#endif

constexpr double kSecondsAwake = 1.5e-3;

}  // namespace

#if defined(ROE_PLAIN_THREADS)

// ThreadSanitizer cannot see the synchronisation inside a oneTBB that was built without it.
class Workers::Arena {
 public:
  explicit Arena(unsigned /*threads*/) {}

  template <class Body>
  void on_each(unsigned threads, const Body& body) {
    std::vector<std::future<void>> running;
    for (unsigned thread = 0; thread < threads; ++thread) {
      running.push_back(std::async(std::launch::async, std::cref(body)));
    }
    for (std::future<void>& thread : running) {
      thread.get();
    }
  }
};

#else

class Workers::Arena {
 public:
  explicit Arena(unsigned threads)
      : arena_(std::min(static_cast<int>(threads), tbb::this_task_arena::max_concurrency())) {}

  template <class Body>
  void on_each(unsigned threads, const Body& body) {
    arena_.execute([&] {
      tbb::parallel_for(0U, threads, [&](unsigned) { body(); }, tbb::simple_partitioner());
    });
  }

 private:
  tbb::task_arena arena_;
};

#endif

Workers::Workers(unsigned threads) { set_threads(threads); }

void Workers::set_threads(unsigned threads) {
  threads = threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
  if (std::exchange(threads_, threads) != threads) {
    arena_.reset();
  }
}

Workers::~Workers() = default;

bool Workers::are_awake() const { return arena_ && seconds_since(last_shared_) < kSecondsAwake; }

void Workers::run(std::size_t tasks, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  while (!arena_ && seconds_alone_ < kSecondsToStart) {
    const Stopwatch stopwatch(seconds_alone_);
    body(next++);
    if (next == tasks) {
      return;
    }
  }
  if (!arena_) {
    arena_ = std::make_unique<Arena>(threads_);
  }
  const Stopwatch stopwatch(seconds_shared_);
  arena_->on_each(static_cast<unsigned>(std::min<std::size_t>(threads_, tasks)), [&] {
    for (std::size_t task = next++; task < tasks; task = next++) {
      body(task);
    }
  });
  last_shared_ = Clock::now();
}

}  // namespace roe
