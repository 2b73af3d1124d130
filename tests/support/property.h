#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <vector>

namespace roe::test {

/// A tape of random choices. RapidCheck shrinks a failing tape towards zeros, so a generator should
/// give its simplest answer for 0.
class Choices {
 public:
  explicit Choices(std::span<const std::uint16_t> tape) : tape_(tape) {}

  std::uint32_t below(std::size_t bound) {
    // Later laps of the tape mix it with itself, so they are as random as the first, and shrink
    // too.
    const std::size_t lap = next_ / tape_.size();
    const std::size_t mixed = lap == 0 ? 0 : (2 * lap + 1) * tape_[(next_ + lap) % tape_.size()];
    return static_cast<std::uint32_t>((tape_[next_++ % tape_.size()] + mixed) % 65536 % bound);
  }
  bool one_in(std::size_t odds) { return below(odds) == odds - 1; }

  template <class T>
  T pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }

 private:
  std::span<const std::uint16_t> tape_;
  std::size_t next_ = 0;
};

/// Runs `property` on `cases` tapes from a fixed seed. If an assertion in it fails, shrinks the
/// tape and reports the failures of the smallest one.
void check_property(int cases, const std::function<void(Choices&)>& property);

}  // namespace roe::test
