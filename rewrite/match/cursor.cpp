#include "rewrite/match/cursor.h"

#include <algorithm>

#include "rewrite/match/step_evaluation.h"

namespace roe {

void Cursor::prepare(EGraph& graph, const Search& search, IndexLocks* locks) {
  const Query& query = search.plan.query();
  setting_ = {.graph = &graph,
              .search = &search,
              .query = &query,
              .ranges = {},
              .hidden = query.sees_subsumed ? kDead : kDead | kSubsumed,
              .prefetches = graph.sealed_rows() >= kRowsBeyondTheCache,
              .match_conflict = search.skips_repeats ? search.plan.output_bits() : kEverything,
              .locks = locks};
  bindings_.resize(std::max<std::size_t>(bindings_.size(), setting_.query->var_count));
  std::ranges::copy(search.givens, bindings_.begin());
  frames_.resize(std::max(frames_.size(), setting_.query->item_count()));
}

void Cursor::start(std::span<const RowRange> ranges, std::uint32_t newest, std::uint64_t memo_id) {
  setting_.ranges = ranges;
  depth_ = partial_frames_ = 0;
  is_paused_ = false;
  memo_id_ = memo_id;
  if (remembers_) {
    forget();
  }
  scout_.forget();
  pace_ = {};
  habits_ = {};
  entering_ = &setting_.search->plan.start(newest);
  wants_index_ = nullptr;
  matches_.clear();
  count_ = 0;
}

void Cursor::start_below(const SearchSetting& setting, Key bindings, Edge& edge) {
  setting_ = setting;
  bindings_.assign(bindings.begin(), bindings.begin() + setting.query->var_count);
  frames_.resize(std::max(frames_.size(), setting.query->item_count()));
  start(setting.ranges, kNoAtom, 0);
  only_choice_.edges = {&edge, 1};
  way_in_.next = &only_choice_;
  entering_ = &way_in_;
}

// NOLINTBEGIN(misc-no-recursion): a scout has a cursor of its own, but that sends no scout.

// Flattened, because compilers otherwise leave calls in the innermost loop.
[[gnu::flatten]] std::size_t Cursor::run(std::size_t fuel, const Poll& poll, Workers* alone) {
  const WorkMeter::Polling polling(meter_, poll);
  steps_ = 0;
  fuel_ = fuel;
  alone_ = alone;
  poll_ = &poll;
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
    const Outcome outcome = entering_->next == nullptr && alone == nullptr
                                ? Outcome::Blocked
                                : enter(setting_.search->plan.follow(*entering_));
    is_blocked = outcome == Outcome::Blocked;
    if (outcome == Outcome::Fail) {
      entering_ = nullptr;
    }
  }
  if (outermost < depth_ && frames_[outermost].edge == before.edge && !is_blocked) {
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

void Cursor::unblock(Workers& workers) {
  scout_.unblock(workers);
  if (wants_index_ != nullptr) {
    setting_.fetch_index(*std::exchange(wants_index_, nullptr), workers);
  } else if (entering_ != nullptr) {
    setting_.search->plan.follow(*entering_);
  }
}

inline void Cursor::emit() {
  Word* out = matches_.extend(setting_.query->outputs.size());
  for (const Var var : setting_.query->outputs) {
    *out++ = bindings_[var];
  }
  ++count_;
  work_ += kWorkOfAMatch;
}

inline bool Cursor::look_up(const Step& step) {
  const Table& table = setting_.graph->table(step.table);
  const RowId row =
      table.find_sealed_by([&](std::uint32_t i) { return bindings_[step.key_vars[i]]; });
  return setting_.ranges[step.item].contains(row) &&
         (table.row(row)[table.arity()] & setting_.hidden) == 0 &&
         bind_fields(step, table.row(row), bindings_.data());
}

inline Candidates Cursor::candidates(const Step& step) {
  const RowRange range = setting_.ranges[step.item];
  if (step.kind == Step::Kind::Scan) {
    return {nullptr, range.begin, range.end};
  }
  return Candidates::within(step.key_vars.size() == 1
                                ? step.index->find(bindings_[step.key_vars[0]])
                                : step.index->find(setting_.graph->table(step.table),
                                                   gather_key(step, bindings_.data(), scratch_)),
                            range);
}

// Starts the loads that the frame's next few rows lead to, so that their cache misses overlap.
// Overwrites the frame's own variables.
[[gnu::noinline]] void Cursor::prefetch(Frame& frame) {
  constexpr std::uint32_t kRows = 16;
  const Step& step = *frame.edge->step;
  const Table& table = setting_.graph->table(step.table);
  const auto row_at = [&](std::uint32_t at) { return table.row(frame[at]); };
  frame.prefetched = std::min(frame.end, frame.next + kRows);
  for (std::uint32_t at = frame.next; at < std::min(frame.end, frame.prefetched + kRows); ++at) {
    __builtin_prefetch(row_at(at));
  }
  for (std::uint32_t at = frame.next; at < frame.prefetched && frame.edge->next != nullptr; ++at) {
    if ((row_at(at)[table.arity()] & setting_.hidden) != 0 ||
        !bind_fields(step, row_at(at), bindings_.data())) {
      continue;
    }
    for (const Edge& edge : frame.edge->next->edges) {
      const Step& next = *edge.step;
      if (next.kind == Step::Kind::Lookup) {
        setting_.graph->table(next.table).prefetch(gather_key(next, bindings_.data(), scratch_));
      } else if (next.kind == Step::Kind::Probe &&
                 next.index_version == setting_.graph->version()) {
        next.index->prefetch(gather_key(next, bindings_.data(), scratch_));
      }
    }
  }
}

// Moves to the frame's next row that fits. Where the step is the plan's last and all such rows are
// wanted, reports them as matches and goes on. Returns false if it ran out of rows, fuel or room.
inline bool Cursor::advance(Frame& frame) {
  const Step& step = *frame.edge->step;
  const bool is_last = frame.edge->next != nullptr && frame.edge->next->edges.empty() &&
                       blames(setting_.match_conflict, step);
  const std::size_t most = is_last ? kCapacity - std::min(count_, kCapacity) : fuel_;
  const std::uint32_t end = to_u32(std::min<std::size_t>(frame.end, frame.next + most));
  if (is_last && step.checks.empty() && end - frame.next >= 4) {
    emit_all(frame, end);
    return false;
  }
  if (setting_.prefetches && frame.next >= frame.prefetched && frame.size() > 1) {
    prefetch(frame);
  }
  const Table& table = setting_.graph->table(step.table);
  const Word* const words = table.row(0);
  const std::size_t arity = table.arity();
  const Word hidden = setting_.hidden;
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
      frame.conflict |= setting_.match_conflict;
    }
  }
  steps_ += end - std::exchange(frame.next, end);
  return false;
}

// The same for a last step that checks nothing, a column at a time and without branches.
[[gnu::noinline]] void Cursor::emit_all(Frame& frame, std::uint32_t end) {
  const Table& table = setting_.graph->table(frame.edge->step->table);
  const std::size_t arity = table.arity();
  const Word* const words = table.row(0);
  const Word hidden = setting_.hidden;
  visible_.resize(end - frame.next);
  const Word** const visible = visible_.data();
  std::size_t count = 0;
  for (std::uint32_t at = frame.next; at < end; ++at) {
    const Word* row = words + frame[at] * (arity + 1);
    visible[count] = row;
    count += (row[arity] & hidden) == 0 ? 1 : 0;
  }
  const std::size_t width = setting_.query->outputs.size();
  Word* out = matches_.extend(count * width);
  for (const Var var : setting_.query->outputs) {
    const auto bind = std::ranges::find(frame.edge->step->binds, var, &Step::Field::var);
    if (bind == frame.edge->step->binds.end()) {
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
  frame.conflict |= count != 0 ? setting_.match_conflict : 0;
  steps_ += (end - std::exchange(frame.next, end)) / 4;
}

// Ends the top frame, whose sub-join has given `conflict_`.
inline void Cursor::leave(const Frame& frame) {
  --depth_;
  work_ += frame.next;
  if (work_ - frame.work_before >= setting_.search->least_remembered_work ||
      depth_ == recorded_depth_) [[unlikely]] {
    remember(frame);
  }
}

// The frame is built in its place, field by field: copying one that was just written stalls.
inline Cursor::Outcome Cursor::choose(PlanNode& node) {
  Frame& best = frames_[depth_];
  std::uint64_t fewest = kEverything;
  for (Edge& edge : node.edges) {
    Step& step = *edge.step;
    if (setting_.lacks_index(step)) [[unlikely]] {
      if (alone_ == nullptr) {
        wants_index_ = &step;
        return Outcome::Blocked;
      }
      setting_.fetch_index(step, *alone_);
    }
    const Candidates rows = candidates(step);
    if (rows.size() < fewest) {
      fewest = rows.size();
      best.edge = &edge;
      best.rows = rows.rows;
      best.next = rows.next;
      best.end = rows.end;
      best.conflict = step.reads;
      if (fewest <= 1) {
        break;
      }
    }
  }
  if (fewest == 0) {
    conflict_ = best.conflict;
    return Outcome::Fail;
  }
  if (remembers_ && recall(node)) [[unlikely]] {
    return Outcome::Fail;
  }
  best.matches_before = flushed_ + static_cast<std::uint32_t>(count_);
  best.work_before = work_;
  best.first = best.next;
  best.scouts = 0;
  best.memo_uses = memo_uses_;
  best.prefetched = 0;
  best.tries_blocks = false;
  work_ -= best.next;
  ++depth_;
  if (advance(best)) {
    entering_ = best.edge;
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
  if (node.edges.empty()) {
    emit();
    conflict_ = setting_.match_conflict;
    return Outcome::Fail;
  }
  Edge& edge = node.edges.front();
  const Step& step = *edge.step;
  bool holds = false;
  if (step.kind == Step::Kind::Lookup) {
    holds = look_up(step);
  } else if (step.computes()) {
    holds =
        run_computation(*setting_.graph, meter_, *setting_.query, step, bindings_.data(), scratch_);
  } else {
    return choose(node);
  }
  if (!holds) {
    conflict_ = step.reads;
    return Outcome::Fail;
  }
  if (step.writes != 0) {
    frames_[depth_++] = {{}, &edge, step.reads, work_, 0, 0, 0, 0, false, 0};
  }
  entering_ = &edge;
  return Outcome::Descend;
}

// The work that a frame must have done grows fourfold with each time that it asks.
inline bool Cursor::wants_scout(const Frame& frame) const {
  return frame.next != frame.end && (frame.conflict & Plan::kOutputBit) == 0 &&
         (work_ + frame.next - frame.work_before) >> (2 * frame.scouts) >=
             setting_.search->least_scouted_work / 8 + 1;
}

// Asks the scout about the top frame, whose rows so far have given no match.
[[gnu::noinline]] bool Cursor::is_refuted(Frame& frame) {
  ++frame.scouts;
  const std::uint64_t done = work_ + frame.next - frame.work_before;
  const std::uint64_t ahead = done * frame.size() / std::max(1U, frame.next - frame.first);
  if (ahead < setting_.search->least_scouted_work || frame.edge->from->edges.size() == 1 ||
      memo_id_ == 0) {
    return false;
  }
  const std::optional<std::uint64_t> conflict =
      scout_.refute({setting_, bindings_, *frame.edge, ahead, *poll_, alone_});
  steps_ += scout_.take_steps();
  conflict_ = conflict.value_or(conflict_);
  return conflict.has_value();
}

// Asked after each row that the frame has been through on its own. A block cannot use the memo,
// so it does not follow a row that did.
inline bool Cursor::wants_block(Frame& frame) {
  return frame.size() >= setting_.search->least_block_rows && memo_id_ != 0 &&
         std::exchange(frame.memo_uses, memo_uses_) == memo_uses_ &&
         habits_[std::min(depth_, habits_.size()) - 1].is_due();
}

// Joins blocks of the top frame's rows for as long as that pays, or until the cursor must pause.
[[gnu::noinline]] void Cursor::join_blocks(Frame& frame) {
  BlockHabit& habit = habits_[std::min(depth_, habits_.size()) - 1];
  do {
    const std::uint32_t rows = std::min(habit.rows(), frame.size());
    const BlockJoin::Result done =
        blocks_.run({&setting_, bindings_.data(), &meter_, alone_,
                     depth_ > 1 || setting_.search->skips_repeats},
                    *frame.edge, {frame.rows, frame.next, frame.next + rows}, matches_);
    frame.next += done.rows;
    frame.conflict = done.conflict | (done.backjumps ? 0 : frame.conflict);
    count_ += done.matches;
    work_ += done.work + kWorkOfAMatch * done.matches;
    steps_ += rows + done.work;
    if (done.backjumps) {
      work_ -= frame.size();
      frame.next = frame.end;
    }
    const bool pays = habit.note(rows, done);
    frame.tries_blocks =
        pays && done.rows == rows && frame.size() >= setting_.search->least_block_rows;
  } while (frame.tries_blocks && steps_ < fuel_ && !is_full());
}

inline void Cursor::backtrack() {
  while (depth_ != 0) {
    Frame& frame = frames_[depth_ - 1];
    if (const bool was_paused = std::exchange(is_paused_, false);
        was_paused || blames(conflict_, *frame.edge->step)) {
      if (!was_paused) {
        frame.conflict |= conflict_;
        if (wants_scout(frame) && is_refuted(frame)) [[unlikely]] {
          leave(frame);
          continue;
        }
        frame.tries_blocks = wants_block(frame);
      }
      if (frame.tries_blocks) {
        join_blocks(frame);
        if (frame.tries_blocks) {
          is_paused_ = true;
          return;
        }
      }
      if (frame.next != frame.end && advance(frame)) {
        entering_ = frame.edge;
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

// NOLINTEND(misc-no-recursion)

bool Cursor::flush(MatchSink& sink) {
  if (recorded_depth_ != kNoDepth) {
    record_matches();
    recorded_count_ = 0;
  }
  flushed_ += static_cast<std::uint32_t>(count_);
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
  if (frame.size() == least_kept) {
    return false;
  }
  later.setting_ = setting_;
  later.habits_ = habits_;
  later.bindings_ = bindings_;
  later.frames_.resize(frames_.size());
  later.frames_[0] = frame;
  later.pace_ = pace_;
  later.depth_ = 1;
  later.entering_ = nullptr;
  later.wants_index_ = nullptr;
  later.is_paused_ = true;
  if (std::exchange(later.memo_id_, memo_id_) != memo_id_) {
    later.forget();
    later.scout_.forget();
  }
  later.partial_frames_ = 1;
  partial_frames_ = outermost_open() + 1;
  later.matches_.clear();
  later.count_ = 0;
  std::size_t kept = frame.size() / pieces;
  if (pace_.steps != 0) {
    const std::size_t fitting =
        std::min(pace_.rows * fuel / pace_.steps, pace_.rows * kCapacity / (pace_.matches + 1));
    kept = std::min(kept, fitting - fitting / 3);
  }
  frame.end = frame.next + to_u32(std::max(kept, least_kept));
  later.frames_[0].first = later.frames_[0].next = frame.end;
  later.frames_[0].work_before = later.work_ + frame.end;
  return true;
}

}  // namespace roe
