#include "rewrite/match/cursor.h"

#include <algorithm>

#include "rewrite/match/step_evaluation.h"

namespace roe {

void Cursor::prepare(EGraph& graph, const Search& search) {
  graph_ = &graph;
  search_ = &search;
  query_ = &search.plan.query();
  hidden_ = query_->sees_subsumed ? kDead : kDead | kSubsumed;
  prefetches_ = graph.sealed_rows() >= kRowsBeyondTheCache;
  match_conflict_ = search.skips_repeats ? search.plan.output_bits() : kEverything;
  bindings_.resize(std::max<std::size_t>(bindings_.size(), query_->var_count));
  std::ranges::copy(search.givens, bindings_.begin());
  frames_.resize(std::max(frames_.size(), query_->item_count()));
}

void Cursor::start(std::span<const RowRange> ranges, std::uint32_t newest, std::uint64_t memo_id) {
  ranges_ = ranges;
  depth_ = partial_frames_ = 0;
  is_paused_ = false;
  memo_id_ = memo_id;
  if (!memo_.is_empty()) {
    memo_.clear();
  }
  pace_ = {};
  entering_ = &search_->plan.start(newest);
  wants_index_ = nullptr;
  matches_.clear();
  count_ = 0;
}

// Flattened, because compilers otherwise leave calls in the innermost loop.
[[gnu::flatten]] std::size_t Cursor::run(std::size_t fuel, const Poll& poll) {
  const WorkMeter::Polling polling(meter_, poll);
  steps_ = 0;
  fuel_ = fuel;
  const std::size_t outermost = outermost_open();
  const Frame before = outermost < depth_ ? frames_[outermost] : Frame{};
  const std::size_t matches = count_;
  bool is_blocked = false;
  while (steps_ < fuel && !is_full() && !is_done() && !is_blocked) {
    ++steps_;
    if (entering_ == nullptr) {
      backtrack();
      continue;
    }
    const Outcome outcome = entering_->next == nullptr ? Outcome::Blocked : enter(*entering_->next);
    is_blocked = outcome == Outcome::Blocked;
    if (outcome == Outcome::Fail) {
      entering_ = nullptr;
    }
  }
  if (outermost < depth_ && frames_[outermost].step == before.step && !is_blocked) {
    pace_ = {frames_[outermost].next - before.next, steps_, count_ - matches};
  }
  return steps_;
}

std::size_t Cursor::steps_ahead() const {
  const std::size_t outermost = outermost_open();
  return outermost == depth_
             ? 0
             : (frames_[outermost].end - frames_[outermost].next) * pace_.steps / (pace_.rows + 1);
}

std::size_t Cursor::outermost_open() const {
  std::size_t depth = 0;
  while (depth < depth_ && frames_[depth].next == frames_[depth].end) {
    ++depth;
  }
  return depth;
}

void Cursor::unblock(Workers& workers, IndexLocks* locks) {
  if (wants_index_ != nullptr) {
    Step& step = *std::exchange(wants_index_, nullptr);
    const auto lock = locks != nullptr
                          ? std::unique_lock((*locks)[index_of(step.table) % locks->size()])
                          : std::unique_lock<std::mutex>();
    step.index = &graph_->index(step.table, step.key_columns, workers, search_->poll);
    step.index_version = graph_->version();
  } else if (entering_ != nullptr) {
    search_->plan.follow(*entering_);
  }
}

inline void Cursor::emit() {
  Word* out = matches_.extend(query_->outputs.size());
  for (const Var var : query_->outputs) {
    *out++ = bindings_[var];
  }
  ++count_;
  work_ += kWorkOfAMatch;
}

inline bool Cursor::look_up(const Step& step) {
  const Table& table = graph_->table(step.table);
  const RowId row = table.find_by([&](std::uint32_t i) { return bindings_[step.key_vars[i]]; });
  return ranges_[step.item].contains(row) && (table.row(row)[table.arity()] & hidden_) == 0 &&
         bind_fields(step, table.row(row), bindings_.data());
}

inline Cursor::Frame Cursor::candidates(Step& step) {
  const RowRange range = ranges_[step.item];
  if (step.kind == Step::Kind::Scan) {
    return {&step, nullptr, range.begin, range.end, step.reads, 0};
  }
  const std::span<const RowId> rows =
      step.key_vars.size() == 1 ? step.index->find(bindings_[step.key_vars[0]])
                                : step.index->find(graph_->table(step.table),
                                                   gather_key(step, bindings_.data(), scratch_));
  const auto below = [&](RowId bound) {
    if (rows.empty() || bound == 0) {
      return 0U;
    }
    return rows.back() < bound
               ? to_u32(rows.size())
               : static_cast<std::uint32_t>(std::ranges::lower_bound(rows, bound) - rows.begin());
  };
  return {&step, rows.data(), below(range.begin), below(range.end), step.reads, 0};
}

// Starts the loads that the frame's next few rows lead to, so that their cache misses overlap.
// Overwrites the frame's own variables.
[[gnu::noinline]] void Cursor::prefetch(Frame& frame) {
  constexpr std::uint32_t kRows = 16;
  const Step& step = *frame.step;
  const Table& table = graph_->table(step.table);
  const auto row_at = [&](std::uint32_t at) {
    return table.row(frame.rows != nullptr ? frame.rows[at] : at);
  };
  frame.prefetched = std::min(frame.end, frame.next + kRows);
  for (std::uint32_t at = frame.next; at < std::min(frame.end, frame.prefetched + kRows); ++at) {
    __builtin_prefetch(row_at(at));
  }
  for (std::uint32_t at = frame.next; at < frame.prefetched && step.next != nullptr; ++at) {
    if ((row_at(at)[table.arity()] & hidden_) != 0 ||
        !bind_fields(step, row_at(at), bindings_.data())) {
      continue;
    }
    for (const Step& next : step.next->steps) {
      if (next.kind == Step::Kind::Lookup) {
        graph_->table(next.table).prefetch(gather_key(next, bindings_.data(), scratch_));
      } else if (next.kind == Step::Kind::Probe && next.index_version == graph_->version()) {
        next.index->prefetch(gather_key(next, bindings_.data(), scratch_));
      }
    }
  }
}

// Moves to the frame's next row that fits. Where the step is the plan's last and all such rows are
// wanted, reports them as matches and goes on. Returns false if it ran out of rows, fuel or room.
inline bool Cursor::advance(Frame& frame) {
  const Step& step = *frame.step;
  const bool is_last =
      step.next != nullptr && step.next->steps.empty() && blames(match_conflict_, step);
  const std::size_t most = is_last ? kCapacity - count_ : fuel_;
  const std::uint32_t end = to_u32(std::min<std::size_t>(frame.end, frame.next + most));
  if (is_last && step.checks.empty() && end - frame.next >= 4) {
    emit_all(frame, end);
    return false;
  }
  if (prefetches_ && frame.next >= frame.prefetched && frame.end - frame.next > 1) {
    prefetch(frame);
  }
  const Table& table = graph_->table(step.table);
  const Word* const words = table.row(0);
  const std::size_t arity = table.arity();
  const Word hidden = hidden_;
  const RowId* const rows = frame.rows;
  for (std::uint32_t at = frame.next; at < end;) {
    const Word* row = words + (rows != nullptr ? rows[at] : at) * (arity + 1);
    ++at;
    if ((row[arity] & hidden) == 0 && bind_fields(step, row, bindings_.data())) {
      if (!is_last) {
        steps_ += at - std::exchange(frame.next, at);
        return true;
      }
      emit();
      frame.conflict |= match_conflict_;
    }
  }
  steps_ += end - std::exchange(frame.next, end);
  return false;
}

// The same for a last step that checks nothing, a column at a time and without branches.
[[gnu::noinline]] void Cursor::emit_all(Frame& frame, std::uint32_t end) {
  const Table& table = graph_->table(frame.step->table);
  const std::size_t arity = table.arity();
  const Word* const words = table.row(0);
  const Word hidden = hidden_;
  visible_.resize(end - frame.next);
  const Word** const visible = visible_.data();
  std::size_t count = 0;
  for (std::uint32_t at = frame.next; at < end; ++at) {
    const Word* row = words + (frame.rows != nullptr ? frame.rows[at] : at) * (arity + 1);
    visible[count] = row;
    count += (row[arity] & hidden) == 0 ? 1 : 0;
  }
  const std::size_t width = query_->outputs.size();
  Word* out = matches_.extend(count * width);
  for (const Var var : query_->outputs) {
    const auto bind = std::ranges::find(frame.step->binds, var, &Step::Field::var);
    if (bind == frame.step->binds.end()) {
      for (std::size_t i = 0, value = bindings_[var]; i < count; ++i) {
        out[i * width] = static_cast<Word>(value);
      }
    } else {
      for (std::size_t i = 0, column = bind->position; i < count; ++i) {
        out[i * width] = visible[i][column] & kValueMask;
      }
    }
    out += count != 0 ? 1 : 0;
  }
  count_ += count;
  work_ += kWorkOfAMatch * count;
  frame.conflict |= count != 0 ? match_conflict_ : 0;
  steps_ += (end - std::exchange(frame.next, end)) / 4;
}

// Ends the top frame, whose sub-join has given `conflict_`.
inline void Cursor::leave(const Frame& frame) {
  --depth_;
  work_ += frame.next;
  if (work_ - frame.work_before >= search_->least_remembered_work) [[unlikely]] {
    const bool is_wanted = search_->skips_repeats || (conflict_ & Plan::kOutputBit) == 0;
    if (is_wanted && frame.end != 0 && depth_ >= partial_frames_ && memo_id_ != 0) {
      memo_.record(search_->plan, *frame.step->from, bindings_.data(), conflict_,
                   work_ - frame.work_before);
    }
  }
}

// The frame is built in its place, field by field: copying one that was just written stalls.
inline Cursor::Outcome Cursor::choose(PlanNode& node) {
  Frame& best = frames_[depth_];
  std::uint64_t fewest = kEverything;
  for (Step& step : node.steps) {
    if (step.kind == Step::Kind::Probe && step.index_version != graph_->version()) {
      wants_index_ = &step;
      return Outcome::Blocked;
    }
    const Frame frame = candidates(step);
    if (frame.end - frame.next < fewest) {
      fewest = frame.end - frame.next;
      best.step = &step;
      best.rows = frame.rows;
      best.next = frame.next;
      best.end = frame.end;
      best.conflict = frame.conflict;
      if (fewest <= 1) {
        break;
      }
    }
  }
  if (fewest == 0) {
    conflict_ = best.conflict;
    return Outcome::Fail;
  }
  if (!memo_.is_empty()) [[unlikely]] {
    if (const std::optional<std::uint64_t> conflict = memo_.recall(node, bindings_.data())) {
      conflict_ = *conflict;
      work_ += kWorkOfARecall;
      return Outcome::Fail;
    }
  }
  best.work_before = work_;
  best.prefetched = 0;
  work_ -= best.next;
  ++depth_;
  if (advance(best)) {
    entering_ = best.step;
    return Outcome::Descend;
  }
  is_paused_ = best.next != best.end;
  if (!is_paused_) {
    conflict_ = best.conflict;
    leave(best);
  }
  return Outcome::Fail;
}

inline Cursor::Outcome Cursor::enter(PlanNode& node) {
  if (node.steps.empty()) {
    emit();
    conflict_ = match_conflict_;
    return Outcome::Fail;
  }
  Step& step = node.steps.front();
  bool holds = false;
  if (step.kind == Step::Kind::Lookup) {
    holds = look_up(step);
  } else if (step.kind == Step::Kind::Compute || step.kind == Step::Kind::Unpack) {
    holds = run_computation(*graph_, meter_, *query_, step, bindings_.data(), scratch_);
  } else {
    return choose(node);
  }
  if (!holds) {
    conflict_ = step.reads;
    return Outcome::Fail;
  }
  if (step.writes != 0) {
    frames_[depth_++] = {&step, nullptr, 0, 0, step.reads, work_};
  }
  entering_ = &step;
  return Outcome::Descend;
}

inline void Cursor::backtrack() {
  while (depth_ != 0) {
    Frame& frame = frames_[depth_ - 1];
    if (const bool was_paused = std::exchange(is_paused_, false);
        was_paused || blames(conflict_, *frame.step)) {
      frame.conflict |= was_paused ? 0 : conflict_;
      if (frame.next != frame.end && advance(frame)) {
        entering_ = frame.step;
        return;
      }
      if (frame.next != frame.end) {
        is_paused_ = true;
        return;
      }
      conflict_ = frame.conflict;
    }
    leave(frame);
  }
}

bool Cursor::flush(MatchSink& sink) {
  const bool wants_more = count_ == 0 || sink.take(matches_, count_);
  matches_.clear();
  count_ = 0;
  return wants_more;
}

bool Cursor::split_into(Cursor& later, std::size_t fuel, std::size_t pieces) {
  if (outermost_open() == depth_) {
    return false;
  }
  Frame& frame = frames_[outermost_open()];
  const bool is_inside_row = entering_ != nullptr || outermost_open() + 1 < depth_;
  const std::size_t least_kept = is_inside_row ? 0 : 1;
  if (frame.end - frame.next == least_kept) {
    return false;
  }
  later.graph_ = graph_;
  later.search_ = search_;
  later.query_ = query_;
  later.ranges_ = ranges_;
  later.hidden_ = hidden_;
  later.prefetches_ = prefetches_;
  later.bindings_ = bindings_;
  later.frames_.resize(frames_.size());
  later.frames_[0] = frame;
  later.pace_ = pace_;
  later.depth_ = 1;
  later.entering_ = later.wants_index_ = nullptr;
  later.match_conflict_ = match_conflict_;
  later.is_paused_ = true;
  if (std::exchange(later.memo_id_, memo_id_) != memo_id_) {
    later.memo_.clear();
  }
  later.partial_frames_ = 1;
  partial_frames_ = outermost_open() + 1;
  later.matches_.clear();
  later.count_ = 0;
  std::size_t kept = (frame.end - frame.next) / pieces;
  if (pace_.steps != 0) {
    const std::size_t fitting =
        std::min(pace_.rows * fuel / pace_.steps, pace_.rows * kCapacity / (pace_.matches + 1));
    kept = std::min(kept, fitting - fitting / 3);
  }
  frame.end = later.frames_[0].next = frame.next + to_u32(std::max(kept, least_kept));
  return true;
}

}  // namespace roe
