#include "egraph/workers.h"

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

void Workers::run(std::size_t tasks, const std::function<void(std::size_t)>& body) {
  if (!arena_) {
    arena_ = std::make_unique<Arena>(threads_);
  }
  std::atomic<std::size_t> next = 0;
  arena_->on_each(static_cast<unsigned>(std::min<std::size_t>(threads_, tasks)), [&] {
    for (std::size_t task = next++; task < tasks; task = next++) {
      body(task);
    }
  });
}

}  // namespace roe
