#include "rewrite/run/reporter.h"

namespace roe {

void Reporter::begin(std::string_view ruleset) {
  draft_.report = {ruleset};
  draft_.rules.clear();
}

void Reporter::begin_rules(std::size_t most) {
  draft_.rules.clear();
  draft_.rules.reserve(most);
  firing_.reset();
  last_noted_.reset();
}

std::uint64_t Reporter::matches() const {
  std::uint64_t matches = 0;
  for (const RuleReport& rule : draft_.rules) {
    matches += rule.matches;
  }
  return matches;
}

void Reporter::open_rule(RuleReport& rule, const Applier& applier) {
  const bool follows = draft_.report.placement == Placement::Host;
  firing_ = {&rule, applier.matches(), applier.seconds(), {}, {}};
  if (run_.options.detailed) {
    firing_->effects = run_.graph.effects();
    rule.first_class = rule.end_class = to_u32(run_.graph.classes().size());
  }
  if (times_rules()) {
    // Reading the clock takes as long as a small search, so a rule starts where the last one ended.
    firing_->start = last_noted_ && follows ? *last_noted_ : Clock::now();
  }
}

void Reporter::note_applied(const Applier& applier) {
  if (!firing_) {
    return;
  }
  RuleReport& report = *firing_->report;
  const bool searches = draft_.report.placement == Placement::Host;
  if (searches) {
    report.matches += applier.matches() - std::exchange(firing_->matches, applier.matches());
  }
  if (times_rules()) {
    const double applying =
        applier.seconds() - std::exchange(firing_->apply_seconds, applier.seconds());
    report.apply_seconds += applying;
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double> passed = now - std::exchange(firing_->start, now);
    report.search_seconds += searches ? passed.count() - applying : 0;
    last_noted_ = now;
  }
  if (run_.options.detailed) {
    run_.graph.credit(report.effects, std::exchange(firing_->effects, run_.graph.effects()));
    run_.graph.credit_writes(report.effects);
    report.end_class = to_u32(run_.graph.classes().size());
  }
}

void Reporter::publish(const std::function<void(const IterationReport&)>& listener) {
  if (!listener) {
    return;
  }
  IterationReport& report = draft_.report;
  report.matches = matches();
  report.rows = run_.state().size().rows;
  report.rules = draft_.rules;
  if (run_.options.detailed) {
    report.classes = run_.state().leader_count();
    for (std::uint32_t table = 0; table < run_.graph.table_count(); ++table) {
      if (run_.graph.schema(TableId{table}).kind == TableKind::Relation) {
        report.classes -= run_.state().live_rows(TableId{table});
      }
    }
  }
  listener(report);
}

}  // namespace roe
