#include "lang/output/run_totals.h"

#include <bit>

namespace roe {

void RunTotals::add(const IterationReport& report, const RuleBook& rules) {
  if (report.ruleset_id) {
    rules_when_run_.resize(std::max(rules_when_run_.size(), rules.ruleset_count()));
    rules_when_run_[index_of(*report.ruleset_id)] = rules.rule_count();
  }
  auto found = totals_.rulesets.find(report.ruleset);
  if (found == totals_.rulesets.end()) {
    found = totals_.rulesets.try_emplace(std::string(report.ruleset)).first;
  }
  ++found->second.iterations;
  found->second.search_seconds += report.search_seconds;
  found->second.apply_seconds += report.apply_seconds;
  found->second.rebuild_seconds += report.rebuild_seconds;
  for (const RuleReport& rule : report.rules) {
    if (index_of(rule.rule) >= tallies_.size()) {
      // The two grow together or not at all.
      visits_.reserve(std::bit_ceil(std::size_t{index_of(rule.rule)} + 1));
      tallies_.resize(index_of(rule.rule) + 1);
      visits_.resize(tallies_.size());
    }
    Visits& visits = visits_[index_of(rule.rule)];
    visits = {visits.searches + 1, rule.is_held_back ? 1U : 0U};
    tallies_[index_of(rule.rule)].matches += rule.matches;
    tallies_[index_of(rule.rule)].seconds += rule.search_seconds + rule.apply_seconds;
  }
}

void RunTotals::retire_rules(const RuleBook& rules, std::size_t kept) {
  constexpr std::size_t kMostRetiredRules = 10'000;
  for (std::size_t id = kept; id < tallies_.size(); ++id) {
    if (tallies_[id].matches == 0) {
      continue;
    }
    printed::Statistics::Rule retired = listed_rule(rules[RuleId{to_u32(id)}].rule, id);
    if (!retired_.contains(retired.name) && retired_.size() >= kMostRetiredRules) {
      retired.name = "(other rules that are gone)";
    }
    const auto [place, is_new] = retired_.try_emplace(retired.name, totals_.rules.size());
    if (is_new) {
      totals_.rules.push_back(std::move(retired));
    } else {
      totals_.rules[place->second].matches += retired.matches;
      totals_.rules[place->second].seconds += retired.seconds;
      totals_.rules[place->second].searches += retired.searches;
    }
  }
  tallies_.resize(std::min(tallies_.size(), kept));
  visits_.resize(tallies_.size());
  for (std::uint64_t& count : rules_when_run_) {
    count = std::min<std::uint64_t>(count, kept);
  }
}

RuleActivity RunTotals::activity_of(const Engine& engine, RuleId id) const {
  const std::size_t index = index_of(id);
  RuleActivity activity{matches_of(id),
                        index < engine.progress.size() && engine.progress[index].has_run,
                        index < visits_.size() && visits_[index].is_held_back != 0};
  const std::size_t rulesets = std::min(rules_when_run_.size(), engine.rules.ruleset_count());
  for (std::uint32_t ruleset = 0; ruleset < rulesets && !activity.has_been_run; ++ruleset) {
    const RulesetId run{ruleset};
    activity.has_been_run =
        index < rules_when_run_[ruleset] &&
        (engine.rules.is_combined(run) ? std::ranges::count(engine.rules.rules_of(run), id) != 0
                                       : engine.rules[id].ruleset == run);
  }
  return activity;
}

printed::Statistics RunTotals::statistics(const Probe& probe, const Journal& journal) const {
  const RuleBook& rules = probe.engine().rules;
  const RuleTexts texts(journal);
  printed::Statistics statistics = totals_;
  for (std::size_t id = 0; id < rules.rule_count(); ++id) {
    statistics.rules.push_back(listed_rule(rules[RuleId{to_u32(id)}].rule, id));
  }
  for (std::size_t at = 0; at < statistics.rules.size(); ++at) {
    printed::Statistics::Rule& rule = statistics.rules[at];
    rule.matches_before_conditions = rule.matches;
    if (at >= totals_.rules.size() && rule.searches != 0) {
      const RuleId id{to_u32(at - totals_.rules.size())};
      rule.matches_before_conditions +=
          count_refused(probe, texts, id, rule.matches, kMostRefusedCounted).value_or(0);
    }
  }
  return statistics;
}

void RunTotals::write(ByteWriter& out) const {
  out.list(tallies_);
  out.number(totals_.rulesets.size());
  for (const auto& [name, ruleset] : totals_.rulesets) {
    out.list(name);
    out.plain(ruleset.iterations);
    out.items(std::array{ruleset.search_seconds, ruleset.apply_seconds, ruleset.rebuild_seconds});
  }
  out.number(totals_.rules.size());
  for (const printed::Statistics::Rule& rule : totals_.rules) {
    out.list(rule.name);
    out.plain(rule.matches);
    out.plain(rule.seconds);
  }
  for (const printed::Statistics::Rule& rule : totals_.rules) {
    out.plain(rule.searches);
  }
  out.list(visits_);
  out.list(rules_when_run_);
}

void RunTotals::read(ByteReader& in, const RuleBook& rules) {
  tallies_ = in.list<Tally>();
  require_well_formed(tallies_.size() <= rules.rule_count(), "it has totals for an unknown rule");
  for (std::uint32_t left = in.number(); left != 0; --left) {
    printed::Statistics::Ruleset& ruleset = totals_.rulesets[in.text()];
    ruleset = {in.plain<std::uint64_t>(), in.plain<double>(), in.plain<double>(),
               in.plain<double>()};
  }
  for (std::uint32_t left = in.number(); left != 0; --left) {
    totals_.rules.push_back({in.text(), in.plain<std::uint64_t>(), in.plain<double>()});
    retired_.try_emplace(totals_.rules.back().name, totals_.rules.size() - 1);
  }
  if (in.left() == 0) {  // Version 1 ends here.
    visits_.resize(tallies_.size());
    for (std::uint32_t ruleset = 0; ruleset < rules.ruleset_count(); ++ruleset) {
      rules_when_run_.push_back(
          totals_.rulesets.contains(rules.name(RulesetId{ruleset})) ? rules.rule_count() : 0);
    }
    return;
  }
  for (printed::Statistics::Rule& rule : totals_.rules) {
    rule.searches = in.plain<std::uint64_t>();
  }
  visits_ = in.list<Visits>();
  rules_when_run_ = in.list<std::uint64_t>();
  require_well_formed(visits_.size() == tallies_.size(), "its totals are for different rules");
}

// As in egglog, a rule with no name goes by its text.
printed::Statistics::Rule RunTotals::listed_rule(const Rule& rule, std::size_t id) const {
  const bool has_text = rule.name.empty() && rule.span.source != nullptr;
  const Tally tally = id < tallies_.size() ? tallies_[id] : Tally{};
  return {has_text ? abbreviate(on_one_line(rule.span.text())) : on_one_line(label_of(rule)),
          tally.matches, tally.seconds, id < visits_.size() ? visits_[id].searches : 0};
}

}  // namespace roe
