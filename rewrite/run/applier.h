#pragma once

#include <map>
#include <vector>

#include "rewrite/engine/engine.h"
#include "rewrite/match/matcher.h"
#include "rewrite/run/limit_checker.h"

namespace roe {

/// Runs one rule's action on its matches, a batch and an instruction at a time, so that each
/// instruction is one bulk operation on one table. Batches are cut from the sequence of matches
/// alone, so the result does not depend on how a matcher delivers it.
class Applier final : public MatchSink {
 public:
  /// `poll` is called inside a batch whose primitives take long.
  Applier(Engine& engine, Workers& workers, LimitChecker& limits, const Poll& poll);

  /// With `direct`, the root of a right side goes straight into the matched class, not into a fresh
  /// one that is then united. That needs `observes_pending_rows` to be false for every action. With
  /// a history, a match holds all the query's variables, and is recorded if it has an effect.
  void begin(RuleId id, bool direct);

  /// Call after `begin`, if each match will come once and as it was found.
  void expect_distinct_matches();

  /// Call before each transaction.
  void begin_iteration();

  bool take(Key words, std::size_t count) override;
  void foresee(std::size_t matches) override { foreseen_ = matches_ + matches; }

  /// As of the last batch. Nothing else adds rows in an iteration.
  bool is_past_limit() const { return !rows_left_; }

  /// Applies the matches that are still waiting.
  void finish();

  /// Whether duplicate rows may be merged before the commit. `direct` is as for `begin`.
  bool can_merge_early(bool direct) const {
    return direct && !engine_.history && !graph_.sees_order_of_unions();
  }

  /// Ends a `KnownMatches` pass: like `finish`, but does not count the matches, since the second
  /// pass finds them again. It then merges the duplicate rows made so far.
  void finish_first_pass();

  /// How many more matches it can take with no risk of passing the row limit or of merging
  /// duplicates. Merging changes the tables, so it must not happen beside a search.
  std::size_t matches_within_limit() const;

  /// Reserves the rows that `count` more matches could add, except rows that primitives add.
  void make_room(std::size_t count);

  /// True if an exception left a batch of the last rule with only some of its instructions run.
  bool is_midway() const { return is_midway_; }

  /// Totals over the applier's life.
  std::uint64_t matches() const { return matches_; }
  std::uint64_t appended_rows() const { return appended_rows_; }
  double seconds() const { return seconds_; }

 private:
  std::size_t batch_size() const;
  void forecast_rows();
  void count_rows();
  void apply_and_check(const Word* matches, std::size_t count);
  void drop_duplicates();
  void count_rows_again();
  void apply(const Word* matches, std::size_t count);
  void apply_and_record(History& history, const Word* matches, std::size_t count);
  void run_noting(History& history, History::Batch batch, std::size_t count, Word* results);
  bool may_change_row(const Action::Instruction& instruction) const;
  std::size_t load_operands(std::size_t index, std::size_t count);
  void run_each(const Action::Instruction& instruction, std::size_t count, Word* results);
  bool run_shared(const Action::Instruction& instruction, std::size_t count, Word* results);

  Engine& engine_;
  EGraph& graph_;
  Workers& workers_;
  LimitChecker& limits_;
  const Poll& unlimited_poll_;  // Checks all limits but the one on rows.
  Poll poll_;
  RuleId rule_{};
  const Action* action_ = nullptr;
  std::size_t width_ = 0;
  std::size_t most_rows_a_match_ = 1;
  bool direct_ = false;
  bool appends_ = false;  // The rule's rows must all be new, so they need no hashing.
  bool is_midway_ = false;
  std::optional<std::size_t> rows_left_;
  std::size_t most_pending_ = 0;  // More pending rows and writes trigger `drop_duplicates`.
  unsigned recounts_ = 0;         // Calls of `count_rows_again` in this iteration.

  Buffer<Word> waiting_;
  std::size_t waiting_count_ = 0;
  Buffer<Word> storage_;
  Buffer<Column> registers_;
  Buffer<Column> operands_;
  std::vector<Word> values_;
  std::vector<std::uint8_t> matters_;  // With a history: which matches of the batch had an effect.
  std::uint64_t matches_ = 0;
  std::uint64_t matches_before_rule_ = 0;
  std::uint64_t foreseen_ = 0;      // What `matches_` should come to in this search.
  std::map<TableId, RowId> sizes_;  // Of the rule's tables, before the batch.
  std::uint64_t appended_rows_ = 0;
  double seconds_ = 0;
};

}  // namespace roe
