#include "lang/output/report_writer.h"

#include "lang/output/plan_text.h"
#include "rewrite/laws/law_rules.h"

namespace roe {

// The two directions of a `birewrite` are neighbours with one text.
RuleInfo rule_info(const RuleBook& rules, RuleId id) {
  const Rule& rule = rules[id].rule;
  const auto is_twin = [&](std::uint32_t other) {
    if (other >= rules.rule_count()) {
      return false;
    }
    const Span span = rules[RuleId{other}].rule.span;
    return span.source == rule.span.source && span.offset == rule.span.offset;
  };
  return {label_of(rule),
          !rule.name.empty(),
          is_twin(index_of(id) - 1)   ? "<="
          : is_twin(index_of(id) + 1) ? "=>"
                                      : "",
          rules.name(rules[id].ruleset.value_or(kDefaultRuleset)),
          locate(rule.span),
          std::string(rule.span.text())};
}

// A `pop` discards the graph that the rules' plans and reasons depend on.
void ReportWriter::begin(const std::optional<Form>& command) {
  catch_up();
  if (command && command->head() == "pop") {
    note_plans();
    note_reasons();
  }
  command_ = command;
  is_run_open_ = false;
}

// Takes in the rules that have come or gone, and what a device has done outside any iteration.
void ReportWriter::catch_up() {
  const std::size_t known = listings_.size();
  listings_.resize(engine_.rules.rule_count());
  const bool lists_all = is_detailed_ || findings_ == RunReport::Findings::All;
  for (std::size_t id = known; lists_all && id < listings_.size(); ++id) {
    position_of(RuleId{to_u32(id)});
  }
  if (Accelerator* device = runner_.options().accelerator) {
    const DeviceActivity activity = device->take_activity();
    report_.runs.empty() ? void(start_seconds_ += activity.start_seconds)
                         : report_.runs.back().write_back.add(activity);
  }
}

std::size_t ReportWriter::position_of(RuleId id) {
  listings_.resize(engine_.rules.rule_count());
  std::size_t& position = listings_[index_of(id)].position;
  if (position == kUnlisted) {
    position = report_.rules.size();
    report_.rules.push_back({rule_info(engine_.rules, id)});
  }
  return position;
}

// A rule keeps the plan from the last graph in which it matched.
void ReportWriter::note_plans() {
  if (!is_detailed_) {
    return;
  }
  const std::vector<std::uint32_t> rows = runner_.state().live_rows_by_table(engine_.graph);
  for (std::uint32_t id = 0; id < listings_.size(); ++id) {
    if (std::exchange(listings_[id].lacks_plan, false)) {
      const std::size_t position = position_of(RuleId{id});
      report_.rules[position].plan =
          describe_plan(engine_.graph, engine_.rules[RuleId{id}].rule.query, rows);
    }
  }
}

void ReportWriter::within_bounds(const std::function<void(const Probe&)>& ask) {
  constexpr std::size_t kMostPollsAtOnce = 2048;
  std::size_t polls = std::min(polls_left_, kMostPollsAtOnce);
  polls_left_ -= polls;
  try {
    ask(Probe(engine_, runner_, bounded(runner_.work_poll(), polls), false));
  } catch (const Stop&) {   // NOLINT(bugprone-empty-catch): the report does without this answer.
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  polls_left_ += polls;
}

// A rule is asked about again only if it has searched since, or has only now been run.
void ReportWriter::note_reasons() {
  for (std::uint32_t index = 0; findings_ == RunReport::Findings::All && index < listings_.size();
       ++index) {
    const RuleId id{index};
    RunReport::Rule& rule = report_.rules[position_of(id)];
    const bool was_idle = rule.why_not && rule.why_not->reason == WhyNot::Reason::NeverRun;
    if (!std::exchange(listings_[index].lacks_reasons, false) &&
        !(was_idle && totals_.activity_of(engine_, id).has_been_run)) {
      continue;
    }
    const std::uint64_t matches = rule.total.matches;
    rule.why_not.reset();
    rule.matches_before_conditions = rule.searches == 0 ? std::optional(matches) : std::nullopt;
    within_bounds([&](const Probe& probe) {
      if (is_detailed_ && matches == 0) {
        rule.why_not = why_not(probe, texts_, id, totals_.activity_of(engine_, id));
      }
      const std::size_t most = is_detailed_ || matches == 0 ? kMostRefusedCounted : 0;
      if (const auto refused =
              rule.searches != 0 ? count_refused(probe, texts_, id, matches, most) : std::nullopt) {
        rule.matches_before_conditions = matches + *refused;
      }
    });
  }
}

void ReportWriter::note_cycles() {
  within_bounds([&](const Probe& probe) {
    for (const std::vector<RuleId>& cycle : feeding_.cycles(probe)) {
      std::ranges::transform(cycle, std::back_inserter(open_run().cycles.emplace_back()),
                             [this](RuleId id) { return position_of(id); });
    }
  });
}

void ReportWriter::add_iteration(const IterationReport& iteration, double analysis_seconds) {
  RunReport::Iteration& logged = open_run().iterations.emplace_back(RunReport::Iteration{
      std::string(iteration.ruleset), std::string(iteration.backend), iteration.placement,
      std::string(iteration.placement_reason), iteration.matches, iteration.rows, iteration.classes,
      iteration.changed, iteration.search_seconds, iteration.apply_seconds,
      iteration.rebuild_seconds + analysis_seconds, iteration.device});
  logged.device.start_seconds += std::exchange(start_seconds_, 0);
  for (const RuleReport& rule : iteration.rules) {
    const auto& [position, tally] = logged.rules.emplace_back(
        position_of(rule.rule),
        RunReport::Tally{rule.matches, rule.effects.rows, rule.effects.unions, rule.search_seconds,
                         rule.apply_seconds});
    RunReport::Tally& total = report_.rules[position].total;
    total = {total.matches + tally.matches, total.rows_added + tally.rows_added,
             total.unions + tally.unions, total.search_seconds + tally.search_seconds,
             total.apply_seconds + tally.apply_seconds};
    ++report_.rules[position].searches;
    listings_[index_of(rule.rule)].lacks_plan |= rule.matches != 0;
    listings_[index_of(rule.rule)].lacks_reasons = true;
  }
  if (is_detailed_ && findings_ != RunReport::Findings::None) {
    feeding_.add(iteration, runner_.state().epoch());
  }
}

void ReportWriter::end_run(StopReason reason) {
  constexpr std::size_t kLargeGraph = 10'000;
  open_run().stop_reason = reason;
  if (is_cut_short(reason) || runner_.state().size().rows >= kLargeGraph) {
    open_run().advice = blame_laws(engine_.graph, engine_.rules, [this](RuleId id) {
      const std::size_t position =
          index_of(id) < listings_.size() ? listings_[index_of(id)].position : kUnlisted;
      return position == kUnlisted ? 0 : report_.rules[position].total.matches;
    });
    if (reason != StopReason::Saturated && reason != StopReason::Goal &&
        reason != StopReason::Cancelled) {
      note_cycles();
    }
  }
  is_run_open_ = false;
}

RunReport::Run& ReportWriter::open_run() {
  if (!std::exchange(is_run_open_, true)) {
    feeding_ = {};
    report_.runs.push_back({command_ ? std::optional(locate(command_->span())) : std::nullopt});
  }
  return report_.runs.back();
}

RunReport ReportWriter::finish() && {
  report_.seconds = seconds_since(start_);
  report_.threads = runner_.workers().threads();
  if (report_.threads > 1) {
    report_.serial_share =
        1 - (runner_.workers().seconds_shared() - seconds_shared_) / report_.seconds;
  }
  catch_up();
  note_plans();
  note_reasons();
  return std::move(report_);
}

}  // namespace roe
