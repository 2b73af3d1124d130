#pragma once

#include <optional>
#include <vector>

#include "rewrite/run/applier.h"
#include "rewrite/run/run_context.h"

namespace roe {

/// Keeps the figures of the iteration in hand, and hands them to the options' listeners.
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

  /// Forgets the rules' figures. The reports of `most` rules can then be added, and do not move.
  void begin_rules(std::size_t most);
  RuleReport& add_rule(RuleId id) { return draft_.rules.emplace_back(RuleReport{id}); }

  /// From `open_rule` to `close_rule`, `note_applied` credits the rule with what the applier has
  /// done.
  void open_rule(RuleReport& rule, const Applier& applier);
  void note_applied(const Applier& applier);
  void note_searched(double seconds);  ///< For a search that was done before `open_rule`.
  void close_rule() { firing_.reset(); }
  const RuleReport* firing() const { return firing_ ? firing_->report : nullptr; }

  /// Calls the listener, if there is one.
  void publish(const std::function<void(const IterationReport&)>& listener);

  /// Puts the figures aside or back. A listener's views of them stay valid.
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
  std::optional<Clock::time_point> last_noted_;  // In this iteration.
};

}  // namespace roe
