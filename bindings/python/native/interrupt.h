#pragma once

#include <csignal>
#include <optional>
#include <stop_token>

namespace roe::python {

/// While this lives, its token stops when the caller's does, and on the main thread at Ctrl-C too.
/// Python still hears of the signal.
class Interruptible {
 public:
  explicit Interruptible(const std::stop_token& callers);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Request {
    std::stop_source* source;
    void operator()() const { source->request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Request> on_callers_;
  std::optional<std::stop_callback<Request>> on_signal_;
  bool has_handler_ = false;
};

}  // namespace roe::python
