#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include "egraph/egraph.h"
#include "roe/rewrite/stop_reason.h"
#include "support/machine.h"
#include "support/stopwatch.h"

namespace roe {

struct Rations;

struct Limits {
  std::optional<std::size_t> rows = {};
  std::optional<double> seconds = {};
  /// Bounds the process's resident memory plus an estimate of what extraction will need.
  std::optional<std::size_t> memory_bytes = {};
  /// Cancels when set, which any thread or a signal handler may do.
  const std::atomic<bool>* cancel = nullptr;
  /// If it is not 0, `seconds` also covers the last rebuild and what follows the run, and this much
  /// time is kept for them for each row.
  double seconds_kept_for_a_row = 0;
  Rations* rations = nullptr;
};

/// Thrown to unwind work that has met a limit. A run always catches it.
struct Stop {
  StopReason reason;
};

/// As a clause for a message, such as "the row limit was reached".
std::string_view describe_limit(StopReason reason);

/// Checks work against its limits. Time counts from construction.
class LimitChecker {
 public:
  explicit LimitChecker(const Limits& limits) : limits_(limits) {}

  /// Throws `Stop` if time or memory has run out or the work is cancelled.
  void check(const EGraph& graph);

  /// Like `check`, but allows a little more time, so that a stopped iteration can be rebuilt.
  void check_with_grace(const EGraph& graph);

  /// The check for commands other than runs, which get extra time so that a stopped run can still
  /// print its answer. Throws `Stop` when that time is spent too, or when the commands have made
  /// the graph too large for the memory limit.
  void check_command(const EGraph& graph);

  /// `check_command` for work that takes memory outside the graph, or is about to take `bytes`.
  void check_work(const EGraph& graph, std::size_t bytes = 0);

  /// Call between commands. `check_command` measures the graph's growth from its present size.
  void accept_size(const EGraph& graph) { accepted_bytes_ = reserved_bytes(graph); }

  /// Freezes the memory reserved for extraction at its present amount. For rules that add few rows.
  void fix_reserve(const EGraph& graph) { fixed_reserve_ = reserved_bytes(graph); }

  /// How many more rows there is time to wind up; see `Limits::seconds_kept_for_a_row`.
  std::size_t rows_in_time(const EGraph& graph) const;

  Rations* rations() const { return limits_.rations; }

  /// Time counts from now, and an earlier cancellation is forgotten.
  void restart();
  double seconds() const { return seconds_since(start_); }

  /// A pending write counts as a row already; see `EGraph::most_rows_after_commit`.
  bool limits_rows() const { return limits_.rows.has_value(); }
  std::size_t row_limit() const { return limits_.rows.value_or(~std::size_t{0}); }
  std::size_t excess_rows(std::size_t rows) const { return rows - std::min(rows, row_limit()); }
  std::size_t excess_rows(const EGraph& graph) const {
    return limits_.rows ? excess_rows(rows_of(graph)) : 0;
  }
  bool has_too_many_rows(const EGraph& graph) const { return excess_rows(graph) != 0; }

  /// Leaves `rows` of the transaction's rows out of the count, as known duplicates.
  void overlook_rows(std::size_t rows) { overlooked_rows_ = rows; }

  void check_rows(const EGraph& graph) const {
    if (has_too_many_rows(graph)) {
      throw Stop{StopReason::RowLimit};
    }
  }

  /// Nothing if there are too many rows.
  std::optional<std::size_t> rows_left(const EGraph& graph) const {
    const std::size_t rows = limits_.rows ? rows_of(graph) : 0;
    return rows <= row_limit() ? std::optional(row_limit() - rows) : std::nullopt;
  }

  /// While a device's copy of the graph is ahead, the limits apply to the size of that copy.
  void set_remote_size(std::optional<EGraph::Size> size) { remote_size_ = size; }

 private:
  EGraph::Size size_of(const EGraph& graph) const {
    return remote_size_ ? *remote_size_ : graph.size();
  }
  std::size_t rows_of(const EGraph& graph) const {
    const std::size_t rows = remote_size_ ? remote_size_->rows : graph.most_rows_after_commit();
    return rows - std::min(rows, overlooked_rows_);
  }
  std::size_t reserved_bytes(const EGraph& graph) const;
  void check(const EGraph& graph, bool has_grace);
  double deadline(const EGraph& graph, bool has_grace) const;

  Limits limits_;
  Clock::time_point start_ = Clock::now();
  std::optional<double> cancelled_at_;
  std::optional<double> wind_up_until_;  // The deadline for commands after the time ran out.
  double memory_read_at_ = -1;
  std::size_t accepted_bytes_ = 0;
  std::optional<std::size_t> fixed_reserve_;
  std::size_t overlooked_rows_ = 0;
  std::optional<EGraph::Size> remote_size_;
};

}  // namespace roe
