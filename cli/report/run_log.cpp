#include "cli/report/run_log.h"

#include "rewrite/match/plan_text.h"

namespace roe::cli {

void RunLog::finish(Interpreter& interpreter) {
  seconds_ = seconds_since(start_);
  threads_ = interpreter.runner().workers().threads();
  seconds_shared_ = interpreter.runner().workers().seconds_shared();
  note_rules(interpreter.engine());
  note_plans(interpreter);
}

std::optional<double> RunLog::serial_share() const {
  return threads_ > 1 ? std::optional(1 - seconds_shared_ / seconds_) : std::nullopt;
}

void RunLog::begin_command(Interpreter& interpreter, Form command) {
  note_rules(interpreter.engine());
  if (command.head() == "pop") {
    note_plans(interpreter);
  }
  command_ = command.span();
  is_run_open_ = false;
}

void RunLog::note_rules(const Engine& engine) {
  positions_.resize(std::min(positions_.size(), engine.rules.rule_count()));
  while (positions_.size() < engine.rules.rule_count()) {
    const Rule& rule = engine.rules[RuleId{to_u32(positions_.size())}].rule;
    LoggedRule logged{label_of(rule), rule.span, !rule.name.empty()};
    if (LoggedRule* last = positions_.empty() ? nullptr : &rules_[positions_.back()];
        last != nullptr && last->name == logged.name && last->span.source == rule.span.source &&
        last->span.offset == rule.span.offset) {
      last->name += "=>";
      logged.name += "<=";
    }
    positions_.push_back(rules_.size());
    rules_.push_back(std::move(logged));
  }
}

// A rule that is still declared after a `pop` keeps the plan from the graph in which it fired.
void RunLog::note_plans(Interpreter& interpreter) {
  const Engine& engine = interpreter.engine();
  const std::vector<std::uint32_t> rows =
      interpreter.runner().state().live_rows_by_table(engine.graph);
  for (std::uint32_t id = 0; id < positions_.size(); ++id) {
    if (LoggedRule& rule = rules_[positions_[id]];
        rule.plan.empty() || rule.has_matched_since_plan) {
      rule.plan = describe_plan(engine.graph, engine.rules[RuleId{id}].rule.query, rows);
      rule.has_matched_since_plan = false;
    }
  }
}

void RunLog::add_iteration(const Engine& engine, const IterationReport& report) {
  note_rules(engine);
  LoggedIteration logged{report,
                         std::string(report.ruleset),
                         std::string(report.backend),
                         std::string(report.placement_reason),
                         {}};
  logged.report.ruleset = logged.report.backend = logged.report.placement_reason = {};
  logged.report.rules = {};
  logged.report.device.start_seconds += std::exchange(start_seconds_, 0);
  for (const RuleReport& rule : report.rules) {
    const std::size_t position = positions_[index_of(rule.rule)];
    const Tally tally{rule.matches, rule.effects.rows, rule.effects.unions, rule.search_seconds,
                      rule.apply_seconds};
    logged.rules.emplace_back(position, tally);
    Tally& total = rules_[position].total;
    total = {total.matches + tally.matches, total.rows_added + tally.rows_added,
             total.unions + tally.unions, total.search_seconds + tally.search_seconds,
             total.apply_seconds + tally.apply_seconds};
    rules_[position].has_matched_since_plan |= rule.matches != 0;
  }
  open_run().iterations.push_back(std::move(logged));
}

void RunLog::add_activity(const DeviceActivity& activity) {
  if (!runs_.empty()) {
    runs_.back().write_back.add(activity);
  } else {
    start_seconds_ += activity.start_seconds;
  }
}

void RunLog::end_run(StopReason reason) {
  open_run().stop_reason = reason;
  is_run_open_ = false;
}

RunLog::LoggedRun& RunLog::open_run() {
  return std::exchange(is_run_open_, true) ? runs_.back() : runs_.emplace_back(LoggedRun{command_});
}

}  // namespace roe::cli
