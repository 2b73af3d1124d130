#include "lang/diagnose/why_not.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lang/diagnose/nearest_miss.h"
#include "support/suggestion.h"

namespace roe {
namespace {

using Reason = WhyNot::Reason;

// Among so many matches on one term, it looks for one that has not been applied.
constexpr std::size_t kMostMatchesTried = 64;

bool is_removed(const RuleBook& rules, RuleId id) {
  const std::optional<RulesetId> ruleset = rules[id].ruleset;
  return ruleset && rules.mark().removals != 0 &&
         std::ranges::count(rules.rules_of(*ruleset), id) == 0;
}

class Diagnosis {
 public:
  Diagnosis(Probe probe, RuleId id, RuleText text, RuleActivity activity)
      : probe_(std::move(probe)),
        engine_(probe_.engine()),
        id_(id),
        rule_(engine_.rules[id].rule),
        text_(std::move(text)),
        activity_(activity) {}

  WhyNot answer(std::optional<Value> term) {
    if (term) {
      probe_.pin(root_for(term->sort), term->word);
    }
    if (engine_.laws.has_taken(id_)) {
      return with(Reason::Fired,
                  {head(), "it has been taken as a law, which holds for every term"});
    }
    if (!term && activity_.matches != 0) {
      return with(Reason::Fired, {head(), fmt::format("it has fired {} time{}", activity_.matches,
                                                      activity_.matches == 1 ? "" : "s")});
    }
    if (term && term->word == kNoValue) {
      return with(Reason::NoMatch, {head(), "the term is not in the graph"});
    }
    WhyNot found = by_matches();
    const std::optional<std::string> idleness = why_idle();
    if (!idleness || found.reason == Reason::Fired) {
      return found;
    }
    const std::string rest =
        found.reason == Reason::NotReached ? "it has a match" : "besides, " + found.cause;
    return with(Reason::NeverRun,
                {text_.ruleset ? text_.ruleset->span() : head(), *idleness + "; " + rest});
  }

 private:
  Span head() const { return text_.whole[0].span(); }

  // The result of the first outermost table of that sort; or else a variable.
  Var root_for(SortId sort) const {
    const Query::Atom* root = nullptr;
    for (const Query::Atom& atom : rule_.query.atoms) {
      if (engine_.graph.schema(atom.table).result() == sort &&
          (root == nullptr || atom.span.offset < root->span.offset)) {
        root = &atom;
      }
    }
    const std::vector<SortId> sorts = variable_sorts(engine_.graph, rule_.query);
    const auto variable =
        std::find(sorts.begin() + std::ssize(rule_.query.givens), sorts.end(), sort);
    if (root == nullptr && variable == sorts.end()) {
      throw Error(fmt::format("the left side of `{}` has no part of sort {}",
                              abbreviate(label_of(rule_)), engine_.graph.values().sort(sort).name));
    }
    return root != nullptr ? root->vars.back() : static_cast<Var>(variable - sorts.begin());
  }

  std::optional<std::string> why_idle() const {
    const std::optional<RulesetId> ruleset = engine_.rules[id_].ruleset;
    if (!ruleset) {
      return std::nullopt;
    }
    if (is_removed(engine_.rules, id_)) {
      return "it has been removed";
    }
    if (activity_.has_been_run || activity_.matches != 0) {
      return std::nullopt;
    }
    const std::string& name = engine_.rules.name(*ruleset);
    return fmt::format(
        "no schedule has run {} since this rule was declared",
        name.empty() ? "the rules that name no ruleset" : "the ruleset `" + abbreviate(name) + '`');
  }

  WhyNot by_matches() const {
    const std::vector<Assignment> matches = probe_.matches(rule_.query, kMostMatchesTried);
    if (!matches.empty()) {
      return of_matches(matches);
    }
    Query seeing = rule_.query;
    seeing.sees_subsumed = true;
    if (const std::optional<Assignment> values = probe_.match(seeing)) {
      return of_subsumed(*values);
    }
    const Miss miss = nearest_miss(probe_, rule_.query, text_);
    return with(miss.is_condition ? Reason::ConditionFails : Reason::NoMatch, miss);
  }

  bool has_had_effect(const Assignment& values) const {
    const std::vector<Word> inputs = words_of(rule_.query.outputs, values);
    return activity_.matches != 0 &&
           std::ranges::count(probe_.look_up(rule_.action, inputs), kNoValue) == 0;
  }

  WhyNot of_matches(const std::vector<Assignment>& matches) const {
    for (const auto& [primitive, vars, span] : rule_.query.computations) {
      if (probe_.leaves_out(primitive) && activity_.has_been_run && !activity_.is_held_back) {
        return with(Reason::ConditionFails,
                    {span,
                     "the rest matches, so a callback has refused, or the run ended first",
                     true,
                     {span},
                     matches[0]});
      }
    }
    // A match may have had its effect though a merge or a later rule has undone that.
    const bool has_seen_all =
        activity_.matches != 0 && index_of(id_) < engine_.progress.size() &&
        engine_.progress[index_of(id_)].has_run &&
        probe_.matches(rule_.query, 1, engine_.progress[index_of(id_)].epoch).empty();
    const auto waiting = std::ranges::find_if(matches, [&](const Assignment& values) {
      return !has_seen_all && !has_had_effect(values);
    });
    if (waiting == matches.end()) {
      return with(Reason::Fired, {head(), "it has fired on this term", false, {}, matches[0]});
    }
    return activity_.is_held_back
               ? with(Reason::Banned,
                      {head(),
                       "it has a match, which a scheduler was holding back when the run ended",
                       false,
                       {},
                       *waiting})
               : with(Reason::NotReached,
                      {head(), "it has a match, but the run ended first", false, {}, *waiting});
  }

  WhyNot of_subsumed(const Assignment& values) const {
    if (has_had_effect(values)) {
      return with(Reason::Fired, {head(), "it has fired on this term", false, {}, values});
    }
    Miss miss{
        head(), "only a subsumed row matches here, and rules do not see those", false, {}, values};
    for (const auto& [id, vars, span] : rule_.query.atoms) {
      const Table& table = engine_.graph.table(id);
      const std::vector<Word> key = words_of(std::span(vars).first(table.arity()), values);
      if (table.is_subsumed(table.find(key))) {
        const Schema& schema = engine_.graph.schema(id);
        miss.place = span;
        miss.instead = {probe_.call_text(schema.written_name(), schema.columns, key) +
                        " is subsumed"};
      }
    }
    return with(Reason::Subsumed, miss);
  }

  // The variables by the order in which they first appear.
  std::vector<std::pair<std::string, std::string>> bindings_of(const Assignment& values) const {
    std::map<std::uint32_t, std::pair<Form, Var>> uses;
    const auto note = [&](const auto& item) {
      if (!contains(text_.whole.span(), item.span)) {
        return;
      }
      const Form call = form_around(text_.whole, item.span);
      for (std::size_t i = 1; i < call.size() && call.size() == item.vars.size(); ++i) {
        uses.try_emplace(call[i].span().offset, call[i], item.vars[i - 1]);
      }
      const std::optional<Form> equation = text_.equation_of(item.span);
      for (const Form side : equation ? equation->items(1) : std::vector<Form>()) {
        uses.try_emplace(side.span().offset, side, item.vars.back());
      }
    };
    std::ranges::for_each(rule_.query.atoms, note);
    std::ranges::for_each(rule_.query.computations, note);
    const std::vector<SortId> sorts = variable_sorts(engine_.graph, rule_.query);
    std::vector<std::pair<std::string, std::string>> bindings;
    for (const auto& [offset, use] : uses) {
      const auto& [form, var] = use;
      if (form.is_name() && !form.is("_") && var >= rule_.query.givens.size() &&
          values[var] != kNoValue &&
          std::ranges::count(bindings, form.text(), &decltype(bindings)::value_type::first) == 0) {
        bindings.emplace_back(form.text(), probe_.term_text({sorts[var], values[var]}));
      }
    }
    return bindings;
  }

  WhyNot with(Reason reason, const Miss& miss) const {
    WhyNot answer{reason, label_of(rule_), miss.cause, std::string(miss.place.text()),
                  locate(miss.place)};
    std::string heading(name_of(reason));
    std::ranges::replace(heading, '_', ' ');
    answer.text =
        render(miss.place, heading, fmt::format("`{}`: {}", abbreviate(answer.rule), miss.cause)) +
        '\n';
    if (!miss.values.empty()) {
      answer.matched = text_.without(miss.blanks);
      answer.bindings = bindings_of(miss.values);
    }
    answer.instead = miss.instead;
    if (answer.matched.find_first_not_of("_ ") != std::string::npos) {
      answer.text += fmt::format("  matched  {}\n", answer.matched);
    }
    for (const auto& binding : answer.bindings) {
      answer.text +=
          fmt::format("  {:9}{} = {}\n", &binding == answer.bindings.data() ? "with" : "",
                      abbreviate(binding.first), binding.second);
    }
    for (const std::string& other : answer.instead) {
      answer.text +=
          fmt::format("  {:9}{}\n", &other == answer.instead.data() ? "instead" : "", other);
    }
    return answer;
  }

  Probe probe_;
  Engine& engine_;
  RuleId id_;
  const Rule& rule_;
  RuleText text_;
  RuleActivity activity_;
};

}  // namespace

std::string_view name_of(WhyNot::Reason reason) {
  constexpr std::array kNames = {"no_match", "condition_fails", "never_run", "banned",
                                 "subsumed", "not_reached",     "fired"};
  return kNames.at(static_cast<std::size_t>(reason));
}

// A rule that has been removed or replaced counts only if no other has the name.
std::vector<RuleId> rules_named(const RuleBook& rules, std::string_view name) {
  std::vector<std::string> labels;
  std::vector<RuleId> found;
  std::vector<RuleId> removed;
  for (std::uint32_t index = 0; index < rules.rule_count(); ++index) {
    const RuleId id{index};
    const std::string_view label = labels.emplace_back(label_of(rules[id].rule));
    const bool is_direction = label.ends_with("=>") || label.ends_with("<=");
    if (label == name || (is_direction && label.substr(0, label.size() - 2) == name)) {
      (is_removed(rules, id) ? removed : found).push_back(id);
    }
  }
  if (found.empty() && removed.empty()) {
    throw Error(
        fmt::format("there is no rule named `{}`{}", abbreviate(name),
                    suggestion(name, std::vector<std::string_view>(labels.begin(), labels.end()))));
  }
  return found.empty() ? removed : found;
}

WhyNot why_not(Probe probe, const RuleTexts& texts, RuleId id, RuleActivity activity,
               std::optional<Value> term) {
  const RuleBook& rules = probe.engine().rules;
  std::optional<RuleText> text = texts.of(rules, id);
  if (!text) {
    throw Error(
        fmt::format("the text of `{}` has not been kept", abbreviate(label_of(rules[id].rule))));
  }
  return Diagnosis(std::move(probe), id, *std::move(text), activity).answer(term);
}

std::optional<std::uint64_t> count_refused(const Probe& probe, const RuleTexts& texts, RuleId id,
                                           std::uint64_t matches, std::size_t most) {
  const Query& query = probe.engine().rules[id].rule.query;
  const std::optional<RuleText> text = texts.of(probe.engine().rules, id);
  const Query pattern =
      without_items(query, [&](Span item) { return text && is_condition(query, *text, item); });
  if (pattern.item_count() == query.item_count()) {
    return 0;
  }
  if (most == 0) {
    return std::nullopt;
  }
  // A callback is not asked again: it has refused all that has not fired.
  const bool has_callback = std::ranges::any_of(query.computations, [&](auto& computation) {
    return probe.leaves_out(computation.primitive);
  });
  const std::uint64_t all = probe.count(pattern, most);
  const std::uint64_t passing = has_callback ? matches : probe.count(query, most);
  return all - std::min(all, passing);
}

Poll bounded(Poll poll, std::size_t& calls_left) {
  return [poll = std::move(poll), &calls_left] {
    if (calls_left == 0) {
      throw Stop{StopReason::TimeLimit};
    }
    --calls_left;
    poll();
  };
}

}  // namespace roe
