#pragma once

#include <vector>

#include "egraph/egraph.h"
#include "egraph/merge_forecast.h"
#include "roe/support/error.h"

namespace roe {

/// Two values for one key of a function that has no merge.
class Conflict : public Error {
 public:
  Conflict(const std::string& cause, TableId id, Key arguments)
      : Error(cause), table(id), key(arguments.begin(), arguments.end()) {}

  TableId table;
  std::vector<Word> key;
};

/// The work of one commit: removals, then writes, then congruence closure.
///
/// The closure goes in rounds. Each round finds the rows that hold a newly displaced value, kills
/// them, and inserts their canonical forms. Those may collide, and so displace more values.
class Rebuild {
 public:
  Rebuild(EGraph& graph, Workers& workers, const Poll& poll)
      : graph_(graph),
        workers_(workers),
        poll_(poll),
        older_values_(graph.values().pool().size()),
        scratch_(std::move(graph.rebuild_scratch_)) {}

  void run();

  /// Runs only the rounds, and only on constructors and relations; see `EGraph::merge_early`.
  /// It stops before a round with under `least_unions`, unless that has twice as many as the last.
  void run_early(std::size_t least_unions);

 private:
  void apply_removals();
  void apply_writes();
  void join_in_pairs(std::span<Word> writes);
  void apply_writes(std::span<Word> writes, std::size_t begin, std::size_t end);
  void apply_write(Word* words, MergeForecast::Merge foreseen);
  void write(TableId id, Key key, Word value);
  Word stored_form(const Schema& schema, Word result) const;
  Word merge(TableId id, Key key, Word old_value, Word new_value);

  void list_displaced(std::size_t begin, std::size_t end);
  void run_round(std::size_t begin, std::size_t end);
  bool find_stale_rows(TableId id);
  void choose_rows_to_twin(TableId id);
  void rewrite_stale_rows(TableId id);
  bool prefers_indexes(TableId id, RowId first, std::size_t lookups);
  void find_by_indexes(TableId id);
  void find_by_sweep(TableId id, RowId first_row);
  void rewrite_one_by_one(TableId id, std::span<const RowId> rows);
  void rewrite_in_bulk(TableId id, std::span<const RowId> rows);

  void keep_scratch(std::size_t displaced);
  void shorten_paths();
  void count_work(std::size_t rows);
  void collect_own_values(Key waiting);

  EGraph& graph_;
  Workers& workers_;
  const Poll& poll_;
  bool closing_ = false;  // The first round has begun.
  bool is_early_ = false;
  std::size_t older_values_;
  std::size_t collect_at_ = 0;  // The pool's size at which to collect. 0 until the first write.
  std::size_t shortened_ = 0;

  MergeForecast forecast_;
  RebuildScratch scratch_;
};

}  // namespace roe
