#pragma once

// The output folder makes the values that commands print and that reports hold.

#include <vector>

#include "lang/diagnose/feeding.h"
#include "lang/output/run_totals.h"
#include "roe/lang/run_report.h"
#include "syntax/reader.h"

namespace roe {

RuleInfo rule_info(const RuleBook& rules, RuleId id);

/// Fills a `RunReport` from what an engine's runner does.
class ReportWriter {
 public:
  /// All that it is given must outlive it.
  ReportWriter(Engine& engine, Runner& runner, const Journal& journal, const RunTotals& totals,
               bool is_detailed, RunReport::Findings findings)
      : engine_(engine),
        runner_(runner),
        texts_(journal),
        totals_(totals),
        is_detailed_(is_detailed),
        findings_(findings) {}

  bool is_detailed() const { return is_detailed_; }

  /// Call before each command, and before a run that is none.
  void begin(const std::optional<Form>& command);
  void add_iteration(const IterationReport& iteration, double analysis_seconds);
  void end_run(StopReason reason);

  RunReport finish() &&;

 private:
  static constexpr std::size_t kUnlisted = ~std::size_t{0};

  // Where a rule in scope is in the report.
  struct Listing {
    std::size_t position = kUnlisted;
    bool lacks_plan = true;
    bool lacks_reasons = true;
  };

  void catch_up();
  std::size_t position_of(RuleId id);
  void note_plans();
  void note_reasons();
  void note_cycles();
  /// Gives `ask` a probe of bounded work, and goes on if that or a limit runs out.
  void within_bounds(const std::function<void(const Probe&)>& ask);
  RunReport::Run& open_run();

  Engine& engine_;
  Runner& runner_;
  RuleTexts texts_;
  const RunTotals& totals_;
  bool is_detailed_;
  RunReport::Findings findings_;
  Feeding feeding_;  // Of the open run.
  std::size_t polls_left_ = std::size_t{1} << 18U;
  RunReport report_;
  std::vector<Listing> listings_;  // By rule.
  std::optional<KeptForm> command_;
  bool is_run_open_ = false;
  double start_seconds_ = 0;  // Of a device that started before any run; for the first iteration.
  Clock::time_point start_ = Clock::now();
  double seconds_shared_ = runner_.workers().seconds_shared();
};

}  // namespace roe
