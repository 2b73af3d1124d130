#pragma once

#include <array>
#include <exception>
#include <span>
#include <vector>

#include "rewrite/match/matcher.h"

namespace roe {

class PartCache;

/// The rows with which one partial match may go on.
struct Choice {
  const RowId* rows;  ///< If null, the positions are themselves the rows.
  std::uint32_t next;
  std::uint32_t end;
  std::uint16_t item;  ///< The partial match, in its block.
  std::uint16_t edge;

  std::uint32_t size() const { return end - next; }
};

/// What stays the same throughout one variant of a search.
struct JoinSetting {
  EGraph* graph = nullptr;
  const Search* search = nullptr;
  std::span<const RowRange> ranges;  ///< The rows that each atom may use.
  Key constants;  ///< By variable: the givens, and the results of the ground atoms.
  PartCache* cache = nullptr;
};

/// Follows a plan depth first, with a block of partial matches at a time. It can be paused, resumed
/// and split, none of which changes its blocks, and so none changes the order of its matches.
///
/// A block holds only the row that each partial match took in one step, and that match's place in
/// the block before. A variable is read when a step needs it, since most partial matches fail.
class Join {
 public:
  /// What a running join may change beside itself.
  enum class Right : std::uint8_t {
    None,      ///< Others are running.
    Planning,  ///< It may plan nodes and build indexes.
    Caching,   ///< It may also use the cache, since no unfinished join comes before it.
  };

  /// Sets up a search, whose variants can then be started one after another.
  void prepare(const JoinSetting& setting);
  void start(Edge& start);

  /// Starts a join of one part of the query, whose key has the values `key`. It is the part's
  /// `nth` join.
  void start(Part& part, Key key, std::size_t nth);

  /// Goes on until it has done `fuel` work, is done or full, or lacks a right. Returns the work.
  /// A primitive's error ends the join, and is thrown by `flush` after the matches before it.
  std::size_t run(std::size_t fuel, Right right, const Poll& poll, Workers& workers);

  bool is_done() const { return depth_ == 0; }
  std::size_t held() const { return count_; }
  bool is_full() const { return count_ >= setting_.search->thresholds.held_matches; }
  bool is_spent() const { return is_done() && count_ == 0 && !failure_; }

  /// The right for want of which the last `run` ended, if any.
  Right wanted() const { return wanted_; }

  /// How many rows its first step has left for each that has been taken, or 0.
  double rows_to_come() const;

  /// Hands on the matches found so far. Returns the sink's answer.
  bool flush(MatchSink& sink);

  /// Keeps the block that it is at and a few more, and moves the rest of its work to `later`.
  /// Returns false if there is no rest.
  bool split_into(Join& later);

 private:
  static constexpr std::uint32_t kMostRows = MatchThresholds::kMostBlockRows;
  static constexpr std::size_t kAllBlocks = ~std::size_t{0};
  static constexpr unsigned kCachedEdge = 31;

  using Place = std::uint16_t;
  using Places = std::span<const Place>;

  struct Block {
    Block() {}  // NOLINT(modernize-use-equals-default): this leaves the arrays unset.

    const Word* words() const { return (store != nullptr ? store : &own)->data(); }

    std::uint32_t size = 0;
    std::size_t width = 0;
    const Buffer<Word>* store = nullptr;  // The words of its rows, unless they are `own`.
    Buffer<Word> own;
    bool is_in_step = false;  // Each item is at the same place as its parent.
    double peers = 1;         // A forecast of how many such blocks the search has.
    Edge* way = nullptr;      // The edge that it is about to follow, until it has.

    // Where the plan branches.
    PlanNode* node = nullptr;
    Part* part = nullptr;          // The part whose answers `kCachedEdge` stands for.
    std::uint32_t open_edges = 0;  // A bit for each edge that has rows left.
    std::uint32_t choice_count = 0;
    std::uint32_t next_choice = 0;
    double forecast = 0;          // Of all the rows that the search will take at this depth.
    std::size_t blocks_left = 0;  // How many more this join may take; the rest are another's.
    std::size_t blocks_taken = 0;
    std::size_t work_before = 0;
    std::size_t matches_before = 0;

    std::array<Place, kMostRows> parents;
    std::array<RowId, kMostRows> rows;
    std::array<Choice, kMostRows> choices;

    // While variables are read: each item's forebear in this block.
    const Place* forebears = nullptr;
    std::array<Place, kMostRows> forebear_room;
  };

  // Where a variable is bound.
  struct Source {
    std::uint32_t depth;
    std::uint32_t position;
  };

  // In join.cpp.
  void follow(Block& block);
  void enter(Block& block, Edge& edge);
  template <class Take>
  std::uint32_t take_rows(Block& block, const Take& take) const;
  void expand(Block& block);
  bool scan_at_once(Block& first, PlanNode& node);
  bool consult_cache(Block& block);

  // In join_steps.cpp.
  void emit(const Block& block);
  void look_up(const Block& block, const Step& step, Block& next);
  void compute(const Block& block, const Step& step, Block& next);
  void unpack(const Block& block, const Step& step, Block& next);
  void check(Block& block, const Step& step);
  static void keep_parents(Block& block, const Block& next);
  bool choose(Block& block, PlanNode& node);
  bool has_index(Step& step);
  std::uint64_t keep_first_rows(Block& block) const;
  Word hidden() const { return query_->sees_subsumed ? kDead : kDead | kSubsumed; }
  static Places all(const Block& block);
  const Word* read(Places items, std::span<const Var> vars);
  void read(Places items, std::span<const Var> vars, Word* values);

  JoinSetting setting_;
  const Query* query_ = nullptr;
  std::span<const Var> outputs_;
  std::vector<Block> blocks_;  // The first has one item, with the constants and a part's key.
  std::uint32_t depth_ = 0;
  std::vector<Source> sources_;  // By variable.
  double first_forecast_ = 0;
  bool is_of_part_ = false;

  Right right_ = Right::None;
  Right wanted_ = Right::None;
  Workers* workers_ = nullptr;
  const Poll* poll_ = nullptr;
  WorkMeter meter_;
  std::size_t work_ = 0;
  Buffer<Word> values_;

  Buffer<Word> matches_;
  std::size_t count_ = 0;
  std::size_t flushed_ = 0;
  std::exception_ptr failure_;
};

}  // namespace roe
