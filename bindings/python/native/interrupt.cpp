// Python runs its signal handlers only between bytecodes, so a run needs a handler of its own. That
// may not touch a `std::stop_source`, and wakes a thread that does.

#include "interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace roe::python {
namespace {

// Never freed, since its thread never ends. A child of `fork` gets a new one.
struct Watcher {
  pid_t process = getpid();
  sem_t woken{};
  std::atomic<bool> is_signalled = false;
  struct sigaction pythons{};
  unsigned depth = 0;  // A callback may start a run of its own.
  std::mutex mutex;
  std::stop_source source;

  [[noreturn]] void watch() {
    for (;;) {
      sem_wait(&woken);
      const std::scoped_lock lock(mutex);
      if (is_signalled) {
        source.request_stop();
      }
    }
  }
};

std::atomic<Watcher*> watcher = nullptr;

void on_interrupt(int signal) {
  Watcher& self = *watcher;
  self.is_signalled = true;
  sem_post(&self.woken);
  self.pythons.sa_handler(signal);
}

Watcher& started_watcher(pid_t process) {
  if (watcher == nullptr || watcher.load()->process != process) {
    auto* made = new Watcher;
    sem_init(&made->woken, 0, 0);
    std::thread(&Watcher::watch, made).detach();
    watcher = made;
  }
  return *watcher;
}

}  // namespace

Interruptible::Interruptible(const std::stop_token& callers)
    : on_callers_(callers, Request{&source_}) {
  const pid_t process = getpid();
  if (gettid() != process) {
    return;
  }
  Watcher& self = started_watcher(process);
  if (self.depth == 0) {
    sigaction(SIGINT, nullptr, &self.pythons);
    if ((self.pythons.sa_flags & SA_SIGINFO) != 0 || self.pythons.sa_handler == SIG_IGN ||
        self.pythons.sa_handler == SIG_DFL) {
      return;
    }
    if (const std::scoped_lock lock(self.mutex); self.is_signalled.exchange(false)) {
      self.source = {};
    }
    struct sigaction ours = self.pythons;
    ours.sa_handler = on_interrupt;
    sigaction(SIGINT, &ours, nullptr);
  }
  ++self.depth;
  has_handler_ = true;
  on_signal_.emplace(self.source.get_token(), Request{&source_});
}

Interruptible::~Interruptible() {
  if (has_handler_ && --watcher.load()->depth == 0) {
    sigaction(SIGINT, &watcher.load()->pythons, nullptr);
  }
}

}  // namespace roe::python
