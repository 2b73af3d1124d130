#include "cli/report/egglog_report.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

namespace roe::cli {
namespace {

using EgglogJson = nlohmann::json;

// As serde writes Rust's `Duration`.
EgglogJson duration_json(double seconds) {
  constexpr std::uint64_t kNanosInASecond = 1'000'000'000;
  const auto nanos = static_cast<std::uint64_t>(std::llround(std::max(0.0, seconds) * 1e9));
  return {{"secs", nanos / kNanosInASecond}, {"nanos", nanos % kNanosInASecond}};
}

EgglogJson durations_json(const std::map<std::string, double>& seconds) {
  EgglogJson object = EgglogJson::object();
  for (const auto& [name, total] : seconds) {
    object[name] = duration_json(total);
  }
  return object;
}

// Each stage is what it does, its figures, and the stages that follow it.
EgglogJson plan_json(const std::vector<std::string>& steps) {
  EgglogJson stages = EgglogJson::array();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::vector<std::size_t> next(i + 1 < steps.size() ? 1 : 0, i + 1);
    stages.push_back(EgglogJson::array({EgglogJson{{"Step", steps[i]}}, nullptr, next}));
  }
  return {{"stages", std::move(stages)}};
}

// egglog names a rule by its text if it has no name.
std::string egglog_name(const RunLog::LoggedRule& rule) {
  return rule.is_named || rule.span.source == nullptr ? rule.name : on_one_line(rule.span.text());
}

}  // namespace

std::string egglog_report_json(const RunLog& log, bool with_plans) {
  std::vector<std::string> names;
  std::map<std::string, double> rule_seconds;
  std::map<std::string, std::uint64_t> matches;
  for (const RunLog::LoggedRule& rule : log.rules()) {
    rule_seconds[names.emplace_back(egglog_name(rule))] += rule.total.seconds();
    matches[names.back()] += rule.total.matches;
  }
  std::map<std::string, double> ruleset_seconds;
  std::map<std::string, double> merge_seconds;
  std::map<std::string, double> rebuild_seconds;
  EgglogJson iterations = EgglogJson::array();
  bool updated = false;
  for (const RunLog::LoggedRun& run : log.runs()) {
    for (const RunLog::LoggedIteration& iteration : run.iterations) {
      EgglogJson rules = EgglogJson::object();
      for (const auto& [position, tally] : iteration.rules) {
        rules[names[position]].push_back(
            {{"plan", with_plans ? plan_json(log.rules()[position].plan) : EgglogJson()},
             {"search_and_apply_time", duration_json(tally.seconds())},
             {"num_matches", tally.matches}});
      }
      const IterationReport& report = iteration.report;
      const double seconds = report.search_seconds + report.apply_seconds;
      iterations.push_back({{"rule_set_report",
                             {{"changed", report.changed},
                              {"rule_reports", std::move(rules)},
                              {"search_and_apply_time", duration_json(seconds)},
                              {"merge_time", duration_json(0)}}},
                            {"rebuild_time", duration_json(report.rebuild_seconds)}});
      ruleset_seconds[iteration.ruleset] += seconds;
      merge_seconds[iteration.ruleset] = 0;  // Merging is part of rebuilding here.
      rebuild_seconds[iteration.ruleset] += report.rebuild_seconds;
      updated = updated || report.changed;
    }
  }
  const EgglogJson report = {{"iterations", std::move(iterations)},
                             {"updated", updated},
                             {"can_stop", !updated},
                             {"search_and_apply_time_per_rule", durations_json(rule_seconds)},
                             {"num_matches_per_rule", matches},
                             {"search_and_apply_time_per_ruleset", durations_json(ruleset_seconds)},
                             {"merge_time_per_ruleset", durations_json(merge_seconds)},
                             {"rebuild_time_per_ruleset", durations_json(rebuild_seconds)}};
  return report.dump(-1, ' ', false, EgglogJson::error_handler_t::replace) + '\n';
}

}  // namespace roe::cli
