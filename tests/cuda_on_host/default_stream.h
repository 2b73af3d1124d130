#pragma once

// The stream behind cuda_runtime.h. Work is done as late as CUDA allows, which is when the host
// waits for it, so that a missing wait shows.

#include <functional>
#include <utility>
#include <vector>

namespace cuda_on_host {

class Stream {
 public:
  /// Returns null, or an error.
  using Work = std::function<const char*()>;

  void add(Work work) { pending_.push_back(std::move(work)); }
  bool is_idle() const { return pending_.empty(); }

  /// Does the work up to the first error, which this and every later wait returns.
  const char* wait() {
    for (const Work& work : std::exchange(pending_, {})) {
      error_ = error_ != nullptr ? error_ : work();
    }
    return error_;
  }

 private:
  std::vector<Work> pending_;
  const char* error_ = nullptr;
};

inline Stream default_stream;

}  // namespace cuda_on_host
