#pragma once

#include "rewrite/run/runner.h"

namespace roe::cli {

/// One line on a terminal's standard error that follows a long run. Whatever else is printed wipes
/// it.
class Progress {
 public:
  static bool has_terminal();

  /// `report` is detailed, and is of an iteration that is finished or still going.
  void show(const Engine& engine, const IterationReport& report, bool is_finished);

 private:
  std::size_t finished_ = 0;
  Clock::time_point next_showing_ = Clock::now() + std::chrono::milliseconds(500);
};

}  // namespace roe::cli
