#include "rewrite/match/scout.h"

#include "rewrite/match/cursor.h"

namespace roe {
namespace {

constexpr std::uint64_t kMostStepsOfAScout = 1 << 16;
constexpr std::uint32_t kLongestScoutWait = 1 << 12;

// A scout evaluates a primitive for other values than the cursor would. So that it cannot decide
// whether an error is met, it keeps away from those that call others or may outgrow a value's size.
bool may_throw(const Query::Computation& computation) {
  const Primitive& primitive = computation.primitive;
  const SortId result = primitive.result;
  return primitive.effect != Effect::Packs &&
         (primitive.effect != Effect::None || primitive.definition ||
          (result != kUnitSort && result != kBoolSort && result != kI64Sort && result != kF64Sort));
}

}  // namespace

Scout::Scout() = default;
Scout::~Scout() = default;

void Scout::forget() {
  lessons_.clear();
  is_blocked_ = false;
}

// NOLINTBEGIN(misc-no-recursion): the scout's own cursor sends no scout.

void Scout::unblock(Workers& workers) {
  if (std::exchange(is_blocked_, false)) {
    cursor_->unblock(workers);
  }
}

std::optional<std::uint64_t> Scout::refute(const Request& request) {
  const PlanNode& node = *request.taken.from;
  lessons_.resize(std::max<std::size_t>(lessons_.size(), node.number + 1));
  Lesson& lesson = lessons_[node.number];
  if (lesson.wait != 0) {
    --lesson.wait;
    return std::nullopt;
  }
  if (std::ranges::any_of(request.setting.query->computations, may_throw)) {
    lesson.wait = ~0U;
    return std::nullopt;
  }
  const auto move_on = [&] { lesson.rival = (lesson.rival + 1) % to_u32(node.edges.size()); };
  if (&node.edges[lesson.rival] == &request.taken) {
    move_on();
  }
  const std::optional<std::uint64_t> conflict = try_edge(request, node.edges[lesson.rival]);
  if (conflict) {
    lesson.penalty = 1;
  } else if (!is_blocked_) {
    move_on();
    lesson.wait = lesson.penalty;
    lesson.penalty = std::min(2 * lesson.penalty, kLongestScoutWait);
  }
  return conflict;
}

std::optional<std::uint64_t> Scout::try_edge(const Request& request, Edge& edge) {
  constexpr std::size_t kStride = 32;  // Steps between two looks for a match.
  if (cursor_ == nullptr) {
    cursor_ = std::make_unique<Cursor>();
  }
  cursor_->start_below(request.setting, request.bindings, edge);
  is_blocked_ = false;
  for (std::uint64_t left = std::min(request.work_ahead / 4, kMostStepsOfAScout);
       left != 0 && !cursor_->is_done() && cursor_->is_empty() && !is_blocked_;) {
    const std::size_t steps = cursor_->run(std::min(left, kStride), request.poll, request.alone);
    steps_ += steps;
    left -= std::min(left, steps);
    is_blocked_ = request.alone == nullptr && cursor_->is_blocked();
  }
  return cursor_->is_done() && cursor_->is_empty() ? std::optional(cursor_->conflict())
                                                   : std::nullopt;
}

// NOLINTEND(misc-no-recursion)

}  // namespace roe
