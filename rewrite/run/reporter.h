#pragma once

#include <optional>
#include <vector>

#include "rewrite/run/applier.h"
#include "rewrite/run/run_context.h"

namespace roe {

/// Collects the statistics of the current iteration, and passes them to the options' listeners.
class Reporter {
 public:
  struct Draft {
    IterationReport report;
    std::vector<RuleReport> rules;
  };

  explicit Reporter(RunContext& run) : run_(run) {}

  void begin(std::string_view ruleset);
  IterationReport& report() { return draft_.report; }
  std::uint64_t matches() const;

  /// Clears the rules' reports, and reserves `most` of them so that references stay valid.
  void begin_rules(std::size_t most);
  RuleReport& add_rule(RuleId id) { return draft_.rules.emplace_back(RuleReport{id}); }

  /// From here until `close_rule`, `note_applied` credits the applier's work to this rule.
  void open_rule(RuleReport& rule, const Applier& applier);
  void note_applied(const Applier& applier);
  void close_rule() { firing_.reset(); }
  const RuleReport* firing() const { return firing_ ? firing_->report : nullptr; }

  void publish(const std::function<void(const IterationReport&)>& listener);

  /// Swaps out the current statistics. A listener's views of them stay valid.
  Draft exchange(Draft draft) { return std::exchange(draft_, std::move(draft)); }

 private:
  // The rule being applied, and the totals that it has been credited up to.
  struct Firing {
    RuleReport* report;
    std::uint64_t matches;
    double apply_seconds;
    EGraph::Effects effects;
    Clock::time_point start;
  };

  bool times_rules() const { return run_.times_rules || run_.options.detailed; }

  RunContext& run_;
  Draft draft_;
  std::optional<Firing> firing_;
  std::optional<Clock::time_point> last_noted_;  // When `note_applied` last ran in this iteration.
};

}  // namespace roe
