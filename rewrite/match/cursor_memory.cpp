// What a `Cursor` remembers of its sub-joins, and how it uses that. None of it is in the hot loop.

#include "rewrite/match/cursor.h"

namespace roe {

void Cursor::forget() {
  memo_.clear();
  answers_.clear();
  remembers_ = false;
  work_saved_ = 0;
  recorded_depth_ = kNoDepth;
}

// For the frame that has just been left.
[[gnu::noinline]] void Cursor::remember(const Frame& frame) {
  const bool is_whole = frame.end != 0 && depth_ >= partial_frames_ && memo_id_ != 0;
  const bool was_recorded = depth_ == recorded_depth_;
  if (was_recorded) {
    record_matches();
    answers_.end_recording(is_whole ? std::optional(conflict_) : std::nullopt);
    recorded_depth_ = kNoDepth;
  }
  if (!is_whole || depth_ == 0) {
    return;
  }
  const Search& search = *setting_.search;
  const PlanNode& node = *frame.edge->from;
  const std::uint64_t work = work_ - frame.work_before;
  remember_outcome(node, work);
  // Where repeats are skipped, only a recording can tell how many of the matches count.
  const std::uint64_t matches =
      search.skips_repeats ? 1
                           : flushed_ + static_cast<std::uint32_t>(count_) - frame.matches_before;
  if ((conflict_ & Plan::kOutputBit) != 0 && !was_recorded &&
      work >= matches * search.least_work_of_an_answer) {
    remembers_ = true;
    answers_.note(search.plan, node, bindings_.data(), work);
  }
}

void Cursor::remember_outcome(const PlanNode& node, std::uint64_t work) {
  const Search& search = *setting_.search;
  if (work >= search.least_remembered_work &&
      (search.skips_repeats || (conflict_ & Plan::kOutputBit) == 0)) {
    remembers_ = true;
    memo_uses_ +=
        memo_.record(search.plan, node, bindings_.data(), {conflict_, work, answers_.recording()})
            ? 1U
            : 0U;
  }
}

// Returns true if that settles the sub-join, and then sets its conflict. Otherwise its frame is
// the next.
[[gnu::noinline]] bool Cursor::recall(const PlanNode& node) {
  using State = SubjoinAnswers::Answers::State;
  const auto spare = [this](const auto& earlier) {
    conflict_ = earlier.conflict;
    work_ += kWorkOfARecall;
    work_saved_ += earlier.work;
    ++memo_uses_;
  };
  if (const auto* outcome = memo_.recall(node, bindings_.data(), answers_.recording())) {
    spare(*outcome);
    return true;
  }
  SubjoinAnswers::Answers* const answers = answers_.find(node, bindings_.data());
  if (answers == nullptr || answers->state == State::TooMany) {
    return false;
  }
  if (answers->state == State::Noted) {
    if (recorded_depth_ == kNoDepth) {
      answers_.begin_recording(*setting_.search, node, *answers);
      recorded_depth_ = depth_;
      recorded_count_ = count_;
    }
    return false;
  }
  spare(*answers);
  answers_.replay(*answers, setting_.query->outputs, bindings_.data(), matches_);
  count_ += answers->count;
  steps_ += answers->count / 4;
  work_ += kWorkOfAMatch * answers->count;
  remember_outcome(node, kWorkOfAMatch * answers->count);
  return true;
}

void Cursor::record_matches() {
  answers_.take(matches_.data() + recorded_count_ * setting_.query->outputs.size(),
                count_ - recorded_count_);
}

}  // namespace roe
