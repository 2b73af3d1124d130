#pragma once

#include <string>
#include <vector>

#include "rewrite/runner.h"

namespace roe::cli {

/// Collects what `--report` writes.
class Report {
 public:
  void add_iteration(const IterationReport& iteration);

  /// Gives the iterations since the last call to the command at `place`.
  void end_run(Span place, StopReason reason);

  /// `error` is what ended the program, or "".
  std::string to_json(unsigned threads, const std::string& error) const;

 private:
  // Kept as text, which is far smaller than a JSON tree.
  std::string runs_;
  std::string iterations_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace roe::cli
