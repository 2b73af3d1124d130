#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include "egraph/egraph.h"
#include "roe/rewrite/stop_reason.h"
#include "support/stopwatch.h"

namespace roe {

struct Limits {
  std::optional<std::size_t> rows = {};
  std::optional<double> seconds = {};
  /// Of the whole process's resident memory, with room left to extract from the graph.
  std::optional<std::size_t> memory_bytes = {};
  /// Cancels when set, which any thread or a signal handler may do.
  const std::atomic<bool>* cancel = nullptr;
};

/// Unwinds from inside an iteration to the runner, which never lets it out.
struct Stop {
  StopReason reason;
};

/// Holds work to its limits. Time counts from construction.
class LimitChecker {
 public:
  explicit LimitChecker(const Limits& limits) : limits_(limits) {}

  /// Throws `Stop` if time or memory has run out or the work is cancelled.
  void check(const EGraph& graph);

  /// The same for work that is being wound up, which gets a little more time.
  void check_with_grace(const EGraph& graph);

  /// Rows count from when they are promised; see `EGraph::promised_rows`.
  bool limits_rows() const { return limits_.rows.has_value(); }
  std::size_t excess_rows(const EGraph& graph) const {
    return limits_.rows ? std::max(*limits_.rows, rows_of(graph)) - *limits_.rows : 0;
  }
  bool has_too_many_rows(const EGraph& graph) const { return excess_rows(graph) != 0; }
  void check_rows(const EGraph& graph) const {
    if (has_too_many_rows(graph)) {
      throw Stop{StopReason::RowLimit};
    }
  }

  std::size_t rows_left(const EGraph& graph) const {
    return limits_.rows ? *limits_.rows - std::min(*limits_.rows, rows_of(graph)) : ~std::size_t{0};
  }

  /// While a device's copy of the graph is ahead, limits apply to that.
  void set_remote_size(std::optional<EGraph::Size> size) { remote_size_ = size; }

 private:
  EGraph::Size size_of(const EGraph& graph) const {
    return remote_size_ ? *remote_size_ : graph.size();
  }
  std::size_t rows_of(const EGraph& graph) const {
    return size_of(graph).rows + graph.promised_rows();
  }
  std::size_t reserved_bytes(const EGraph& graph) const;
  void check(const EGraph& graph, double grace);

  Limits limits_;
  Clock::time_point start_ = Clock::now();
  std::optional<double> cancelled_at_;
  double memory_read_at_ = -1;
  std::optional<EGraph::Size> remote_size_;
};

/// What the process has in memory now.
std::size_t resident_bytes();

/// A limit for runs that are given none: most of what the machine, or the container, has free.
std::size_t default_memory_limit();

}  // namespace roe
