#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "rewrite/match/matcher.h"
#include "rewrite/rule/rule_book.h"

namespace roe {

/// Caps the matches that each rule applies in one iteration. Unlike a scheduler, it keeps no list
/// of the others: the search ends at the cap, and they are lost for the rest of the run.
struct Rations {
  static constexpr std::size_t kAll = ~std::size_t{0};

  /// Varies the operands of a sum that are tried first.
  std::uint32_t seed = 0;
  /// Asked just before a rule searches.
  std::function<std::size_t(RuleId)> matches_of;
  /// The rules that may have lost matches. After the run, they search the whole graph again.
  std::vector<RuleId> cut = {};
};

/// Passes on the first matches only.
class RationedSink final : public MatchSink {
 public:
  RationedSink(MatchSink& sink, std::size_t ration) : sink_(sink), left_(ration) {}

  bool take(Key words, std::size_t count) override {
    const std::size_t taken = std::min(count, left_);
    left_ -= taken;
    return taken != 0 && sink_.take(words.first(words.size() / count * taken), taken) && left_ != 0;
  }

  bool is_used_up() const { return left_ == 0; }

 private:
  MatchSink& sink_;
  std::size_t left_;
};

}  // namespace roe
