#include "cli/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/report/text_table.h"
#include "support/json_writer.h"
#include "support/source.h"

namespace roe::cli {
namespace {

// Tells the directions of a `birewrite` apart.
std::string distinct_name(const RuleInfo& rule) {
  return rule.is_named ? rule.name : rule.name + rule.arrow;
}

auto tally_fields(const RunReport::Tally& tally, JsonWriter& json) {
  return [&] {
    json.field({"matches", tally.matches});
    json.field({"rows_added", tally.rows_added});
    json.field({"unions", tally.unions});
    json.field({"search_seconds", tally.search_seconds});
    json.field({"apply_seconds", tally.apply_seconds});
  };
}

auto device_json(const DeviceActivity& device, JsonWriter& json) {
  return [&] {
    json.object({{"launches", device.launches},
                 {"synchronisations", device.synchronisations},
                 {"bytes_uploaded", device.bytes_uploaded},
                 {"bytes_downloaded", device.bytes_downloaded},
                 {"images", device.images},
                 {"matches_downloaded", device.matches_downloaded},
                 {"pool_bytes", device.pool_bytes},
                 {"start_seconds", device.start_seconds},
                 {"pack_seconds", device.pack_seconds},
                 {"upload_seconds", device.upload_seconds},
                 {"download_seconds", device.download_seconds}});
  };
}

auto why_not_json(const WhyNot& answer, JsonWriter& json) {
  return [&] {
    json.object(
        {{"reason", name_of(answer.reason)}, {"cause", answer.cause}, {"text", answer.text}});
  };
}

std::string cycle_text(const RunReport& log, const std::vector<std::size_t>& cycle) {
  std::string text;
  for (const std::size_t rule : cycle) {
    text += abbreviate(distinct_name(log.rules[rule])) + " feeds ";
  }
  return text +
         (cycle.size() == 1 ? "itself" : abbreviate(distinct_name(log.rules[cycle.front()]))) +
         '\n';
}

std::string advice_on(const RunReport& log, const RunReport::Run& run) {
  std::string advice = run.advice.empty() ? "" : run.advice + '\n';
  for (const std::vector<std::size_t>& cycle : run.cycles) {
    advice += cycle_text(log, cycle);
  }
  return advice;
}

void write_iteration(const RunReport::Iteration& iteration, JsonWriter& json) {
  constexpr std::array<std::string_view, 3> kPlacements = {"host", "device_matching", "resident"};
  const bool used_device =
      iteration.placement != Placement::Host || iteration.device.synchronisations != 0;
  const auto rules = json.each(iteration.rules, [&](const auto& rule) {
    json.object({{"rule", rule.first}}, tally_fields(rule.second, json));
  });
  json.break_line();
  json.object({{"ruleset", iteration.ruleset},
               {"backend", iteration.backend},
               {"placement", kPlacements.at(static_cast<std::size_t>(iteration.placement))},
               {"placement_reason", iteration.placement_reason},
               {"matches", iteration.matches},
               {"rows", iteration.rows},
               {"classes", iteration.classes},
               {"changed", iteration.changed},
               {"search_seconds", iteration.search_seconds},
               {"apply_seconds", iteration.apply_seconds},
               {"rebuild_seconds", iteration.rebuild_seconds},
               {"device", device_json(iteration.device, json), used_device},
               {"rules", rules}});
}

void write_report(const RunReport& log, const std::string& error, JsonWriter& json) {
  const auto rules = json.each(log.rules, [&](const RunReport::Rule& rule) {
    json.break_line();
    json.object({{"name", distinct_name(rule)},
                 {"place", rule.place},
                 {"text", rule.text},
                 {"plan", rule.plan},
                 {"searches", rule.searches},
                 {"matches_before_conditions", rule.matches_before_conditions},
                 {"why_not", why_not_json(rule.why_not.value_or(WhyNot()), json),
                  rule.why_not.has_value()}},
                tally_fields(rule.total, json));
  });
  const auto runs = json.each(log.runs, [&](const RunReport::Run& run) {
    json.break_line();
    json.object(
        {{"place", run.place},
         {"stop_reason", run.stop_reason ? name_of(*run.stop_reason) : "error"},
         {"advice", run.advice, !run.advice.empty()},
         {"cycles", run.cycles, !run.cycles.empty()},
         {"write_back", device_json(run.write_back, json), run.write_back.synchronisations != 0},
         {"iterations",
          json.each(run.iterations, [&](const auto& one) { write_iteration(one, json); })}});
  });
  json.object({{"format", "roe-report"},
               {"version", 1},
               {"threads", log.threads},
               {"seconds", log.seconds},
               {"serial_share", log.serial_share},
               {"error", unless_empty(error)},
               {"rules", rules},
               {"runs", runs}});
}

}  // namespace

std::string report_json(const RunReport& log, const std::string& error) {
  return json_text([&](JsonWriter& json) { write_report(log, error, json); }) + '\n';
}

std::string profile_table(const RunReport& log) {
  constexpr std::size_t kMostRules = 10;
  std::vector<const RunReport::Rule*> rules;
  rules.reserve(log.rules.size());
  for (const RunReport::Rule& rule : log.rules) {
    rules.push_back(&rule);
  }
  // A device does not time rules apart, so there the matches decide.
  std::ranges::sort(rules, std::greater{}, [](const RunReport::Rule* rule) {
    return std::pair(rule->total.seconds(), rule->total.matches);
  });
  TextTable table({"search ms", "apply ms", "matches", "rows added", "unions", "rule", ""},
                  {true, true, true, true, true, false, false});
  for (const RunReport::Rule* rule : std::span(rules).first(std::min(kMostRules, rules.size()))) {
    const RunReport::Tally& total = rule->total;
    table.add({fmt::format("{:.1f}", 1e3 * total.search_seconds),
               fmt::format("{:.1f}", 1e3 * total.apply_seconds), std::to_string(total.matches),
               std::to_string(total.rows_added), std::to_string(total.unions),
               abbreviate(distinct_name(*rule)), abbreviate(on_one_line(rule->text))});
  }
  double rebuild_seconds = 0;
  std::size_t iterations = 0;
  for (const RunReport::Run& run : log.runs) {
    iterations += run.iterations.size();
    for (const RunReport::Iteration& iteration : run.iterations) {
      rebuild_seconds += iteration.rebuild_seconds;
    }
  }
  const auto never_fired = std::ranges::count(
      log.rules, 0U, [](const RunReport::Rule& rule) { return rule.total.matches; });
  const std::optional<double> serial = log.serial_share;
  const std::string advice = log.runs.empty() ? "" : advice_on(log, log.runs.back());
  return table.to_text() + advice +
         fmt::format(
             "{} rules, of which {} never fired; {} iterations; {:.1f} ms "
             "rebuilding, of {:.1f} ms in all{}",
             rules.size(), never_fired, iterations, 1e3 * rebuild_seconds, 1e3 * log.seconds,
             serial ? fmt::format(", {:.0f}% of it serial", 100 * *serial) : "");
}

}  // namespace roe::cli
