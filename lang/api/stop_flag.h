#pragma once

#include <atomic>
#include <stop_token>

namespace roe {

/// A stop token as the flag that the engine polls.
class StopFlag {
 public:
  explicit StopFlag(const std::stop_token& token) : callback_(token, Raise{&raised_}) {}

  const std::atomic<bool>* get() const { return &raised_; }

 private:
  struct Raise {
    std::atomic<bool>* flag;

    void operator()() const { flag->store(true); }
  };

  std::atomic<bool> raised_ = false;
  std::stop_callback<Raise> callback_;
};

}  // namespace roe
