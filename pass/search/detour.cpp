#include "pass/search/detour.h"

namespace roe::search {
namespace {

// These were tuned on long sums, on polynomial identities and on random terms.
constexpr std::size_t kRoomModuloLaws = 20;
constexpr std::size_t kRoomForARow = 2;
constexpr std::size_t kStepsModuloLaws = 4;
constexpr std::size_t kClosingSteps = 2;

// Two sides meet only if both are multiplied out in full. A cheaper term seldom needs that.
constexpr std::size_t kPatienceForAGoal = 3;

}  // namespace

Detour::Detour(const Position& start, bool may_expand, bool has_goal)
    : current_{start.found, start.merit},
      may_expand_(may_expand),
      has_goal_(has_goal),
      best_(start.merit) {}

Growth Detour::growth(std::size_t nodes) const {
  return {.room = (kRoomModuloLaws + kRoomForARow * nodes) * (1 + stuck_),
          .steps = kStepsModuloLaws,
          .closing_steps = kClosingSteps,
          .lets_terms_grow = stage_ == Stage::Expanding,
          .expands = stage_ == Stage::Expanding};
}

void Detour::advance(Position next, bool has_saturated) {
  const bool gains = next.merit.beats(best_);
  best_ = gains ? next.merit : best_;
  stuck_ = gains ? 0 : stuck_ + 1;
  current_ = std::move(next);
  if (has_saturated ||
      stuck_ == (has_goal_ && stage_ == Stage::Expanding ? kPatienceForAGoal : 1)) {
    stage_ = may_expand_ ? static_cast<Stage>(static_cast<int>(stage_) + 1) : Stage::Over;
    best_ = {};
    stuck_ = 0;
  }
}

}  // namespace roe::search
