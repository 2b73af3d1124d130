#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rewrite/match/matcher.h"

namespace roe {

/// A depth-first search through a plan that can be paused, resumed and split.
///
/// It backjumps: a failure carries the variables that caused it, and every choice that bound none
/// of them is abandoned at once. Branches of a pattern that have nothing to do with a failure
/// therefore do not multiply its cost.
class Cursor {
 public:
  /// The most matches that a cursor holds before they must be taken.
  static constexpr std::size_t kCapacity = 8192;

  /// `ranges` has the rows that each atom may use, and must outlive the search.
  void start(EGraph& graph, const Search& search, std::span<const RowRange> ranges,
             std::uint32_t newest);

  /// Searches for about `fuel` steps, or until it is done, full or blocked, and returns the steps
  /// taken. Only reads what is shared, so several cursors can run at once. `poll` is called while
  /// primitives take long.
  std::size_t run(std::size_t fuel, const Poll& poll);

  /// Plans the node or builds the index that blocked `run`, if any. Not safe beside other cursors.
  void unblock(Workers& workers);

  bool is_done() const { return entering_ == nullptr && depth_ == 0; }
  bool is_empty() const { return count_ == 0; }
  bool is_full() const { return count_ == kCapacity; }

  /// Hands on the matches found so far. Returns the sink's answer.
  bool flush(MatchSink& sink);

  /// An estimate of the steps that are left, from the pace of the last `run`; 0 if that is unknown.
  std::size_t steps_ahead() const;

  /// Keeps about the work of one run on `fuel`, or one of `pieces` equal parts if that is less, and
  /// gives `later` all that follows it. Returns false if there is nothing to give.
  bool split_into(Cursor& later, std::size_t fuel, std::size_t pieces);

 private:
  struct Frame {
    Step* step;
    const RowId* rows;  // Null where positions are the rows themselves.
    std::uint32_t next;
    std::uint32_t end;
    std::uint64_t conflict;  // The variables behind the failures of the rows tried so far.
  };

  // What the last run did with the rows of the outermost open frame.
  struct Pace {
    std::size_t rows = 0;
    std::size_t steps = 0;  // 0 until one has been seen.
    std::size_t matches = 0;
  };

  static constexpr std::uint64_t kEverything = ~std::uint64_t{0};

  enum class Outcome : std::uint8_t { Descend, Fail, Blocked };

  std::size_t outermost_open() const;
  Outcome enter(PlanNode& node);
  Outcome choose(PlanNode& node);
  bool look_up(const Step& step);
  Frame candidates(Step& step);
  void backtrack();
  bool advance(Frame& frame);
  void emit();
  void emit_all(Frame& frame, std::uint32_t end);

  EGraph* graph_ = nullptr;
  const Search* search_ = nullptr;
  const Query* query_ = nullptr;
  std::span<const RowRange> ranges_;
  Word hidden_ = 0;

  std::vector<Word> bindings_;
  std::vector<Frame> frames_;
  std::size_t depth_ = 0;
  Step* entering_ = nullptr;  // The step just taken, or null while backtracking.
  Step* wants_index_ = nullptr;
  std::uint64_t conflict_ = 0;
  Pace pace_;
  std::size_t steps_ = 0;
  std::size_t fuel_ = 0;
  WorkMeter meter_;
  std::vector<Word> scratch_;
  Buffer<const Word*> visible_;

  Buffer<Word> matches_;
  std::size_t count_ = 0;
};

}  // namespace roe
