#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "rewrite/match/block_join.h"
#include "rewrite/match/scout.h"
#include "rewrite/match/subjoin_answers.h"
#include "rewrite/match/subjoin_memo.h"

namespace roe {

/// A depth-first search through a plan that can be paused, resumed and split.
///
/// It backjumps: a failure carries its conflict, which is the variables that caused it, and every
/// choice that bound none of them is abandoned at once. Branches of a pattern that have nothing to
/// do with a failure therefore do not multiply its cost. Where repeats may be skipped, a match
/// counts as a failure whose conflict is the outputs, so a variable that only has to exist stops
/// at its first value. Where a step has many rows, it hands blocks of them to a `BlockJoin`.
class Cursor {
 public:
  /// A cursor that holds so many matches is full, and they must be taken.
  static constexpr std::size_t kCapacity = 8192;

  /// Takes on a search, whose variants can then be started one after another.
  void prepare(EGraph& graph, const Search& search, IndexLocks* locks = nullptr);

  /// `ranges` has the rows that each atom may use, and must outlive the search. What sub-joins gave
  /// is remembered under `memo_id`, which is new for each start, or 0 to go row by row, without
  /// memory or scouts.
  void start(std::span<const RowRange> ranges, std::uint32_t newest, std::uint64_t memo_id);

  /// Starts in the middle of another cursor's search, with a given edge of a node that branches. It
  /// goes row by row and remembers nothing.
  void start_below(const SearchSetting& setting, Key bindings, Edge& edge);

  /// Searches for about `fuel` steps, or until it is done, full or blocked, and returns the steps
  /// taken. `poll` is called while primitives take long. A cursor that runs `alone` plans nodes and
  /// builds indexes with those threads. Any other only reads what is shared, and is blocked where
  /// it lacks one.
  std::size_t run(std::size_t fuel, const Poll& poll, Workers* alone);

  /// Plans the node or builds the index that blocked `run`, if any. Not safe beside other cursors.
  void unblock(Workers& workers);

  bool is_done() const { return entering_ == nullptr && depth_ == 0; }
  bool is_blocked() const {
    return wants_index_ != nullptr || (entering_ != nullptr && entering_->next == nullptr);
  }
  bool is_empty() const { return count_ == 0; }
  bool is_full() const { return count_ >= kCapacity; }

  /// The variables behind the failure of a search that is done.
  std::uint64_t conflict() const { return conflict_; }

  /// The rows that remembered sub-joins would have looked at again.
  std::uint64_t work_saved() const { return work_saved_; }

  /// Hands on the matches found so far. Returns the sink's answer.
  bool flush(MatchSink& sink);

  /// An estimate of the steps that are left, from the pace of the last `run`; 0 if that is unknown.
  std::size_t steps_ahead() const;

  /// Keeps about the work of one run on `fuel`, or one of `pieces` equal parts if that is less, and
  /// gives `later` all that follows it. Returns false if there is nothing to give. Not for a search
  /// that skips repeats.
  bool split_into(Cursor& later, std::size_t fuel, std::size_t pieces);

 private:
  struct Frame : Candidates {
    Edge* edge;
    std::uint64_t conflict;  // The variables behind the failures of the rows tried so far.
    std::uint64_t work_before;
    std::uint32_t matches_before;  // It may wrap.
    std::uint32_t first;           // The position of its first row.
    std::uint32_t prefetched;      // The position up to which `prefetch` has gone.
    std::uint32_t memo_uses;       // Before the last row.
    bool tries_blocks;
    std::uint8_t scouts;  // That have been asked for.
  };

  // What the last run did with the rows of the outermost open frame.
  struct Pace {
    std::size_t rows = 0;
    std::size_t steps = 0;  // 0 until one has been seen.
    std::size_t matches = 0;
  };

  static constexpr std::size_t kRowsBeyondTheCache = 500'000;
  static constexpr std::size_t kNoDepth = ~std::size_t{0};
  // In rows looked at: applying a match, and recalling a sub-join.
  static constexpr std::uint64_t kWorkOfAMatch = 8;
  static constexpr std::uint64_t kWorkOfARecall = 8;

  enum class Outcome : std::uint8_t { Descend, Fail, Blocked };

  std::size_t outermost_open() const;
  Outcome enter(PlanNode& node);
  Outcome choose(PlanNode& node);
  bool look_up(const Step& step);
  Candidates candidates(const Step& step);
  void backtrack();
  void leave(const Frame& frame);
  void forget();
  void remember(const Frame& frame);
  void remember_outcome(const PlanNode& node, std::uint64_t work);
  bool recall(const PlanNode& node);
  void record_matches();
  bool advance(Frame& frame);
  bool wants_scout(const Frame& frame) const;
  bool is_refuted(Frame& frame);
  bool wants_block(Frame& frame);
  void join_blocks(Frame& frame);
  void prefetch(Frame& frame);
  void emit();
  void emit_all(Frame& frame, std::uint32_t end);

  SearchSetting setting_;
  Workers* alone_ = nullptr;
  std::vector<Word> bindings_;
  std::vector<Frame> frames_;
  std::size_t depth_ = 0;
  Edge* entering_ = nullptr;  // The edge just taken, or null while backtracking.
  Step* wants_index_ = nullptr;
  std::uint64_t conflict_ = 0;
  bool is_paused_ = false;  // The top frame ran out of fuel or room, and did not fail.
  SubjoinMemo memo_;
  SubjoinAnswers answers_;
  bool remembers_ = false;  // One of those two may hold something.
  std::uint64_t memo_id_ = 0;
  std::uint32_t memo_uses_ = 0;  // Changes whenever an outcome is kept or used.
  std::uint64_t work_saved_ = 0;
  std::size_t recorded_depth_ = kNoDepth;  // Of the frame whose matches are being recorded.
  std::size_t recorded_count_ = 0;         // Those of `matches_` that it has, or that came before.
  std::size_t partial_frames_ = 0;         // The outermost, whose other rows are another cursor's.
  // Rows looked at, less the first position of each open frame. Unlike `steps_`, it does not depend
  // on pauses.
  std::uint64_t work_ = 0;
  Scout scout_;
  PlanNode only_choice_{};  // Where `start_below` starts.
  Edge way_in_;
  const Poll* poll_ = nullptr;
  BlockJoin blocks_;
  std::array<BlockHabit, 4> habits_;  // By depth; the last is for all further ones.
  Pace pace_;
  std::size_t steps_ = 0;
  std::size_t fuel_ = 0;
  WorkMeter meter_;
  std::vector<Word> scratch_;
  Buffer<const Word*> visible_;

  Buffer<Word> matches_;
  std::size_t count_ = 0;
  std::uint32_t flushed_ = 0;  // It may wrap.
};

}  // namespace roe
