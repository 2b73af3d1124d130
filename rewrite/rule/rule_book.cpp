#include "rewrite/rule/rule_book.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "support/distinct.h"
#include "support/suggestion.h"

namespace roe {
namespace {

void collect_globals(std::span<const Given> givens, std::vector<GlobalId>& globals) {
  for (const Given& given : givens) {
    if (const GlobalId* global = std::get_if<GlobalId>(&given)) {
      globals.push_back(*global);
    }
  }
}

bool can_retract(const Action& action) {
  return std::ranges::any_of(action.code(), [&](const Action::Instruction& instruction) {
    return instruction.op == Action::Op::Remove || instruction.op == Action::Op::Subsume ||
           (instruction.op == Action::Op::Compute &&
            action.primitive(instruction).effect > Effect::Packs);
  });
}

// A callback that reads tables may give a new result for an old match, so the rule must be naive.
bool has_native_reads(const Rule& rule) {
  const auto reads = [](const Primitive& called) {
    return called.native && called.effect >= Effect::Calls;
  };
  return std::ranges::any_of(rule.query.computations, reads, &Query::Computation::primitive) ||
         std::ranges::any_of(rule.action.code(), [&](const Action::Instruction& instruction) {
           return instruction.op == Action::Op::Compute &&
                  reads(rule.action.primitive(instruction));
         });
}

// The table of an action that only adds one row, whose key tells the match from all others.
std::optional<TableId> table_of_distinct_rows(const Rule& rule) {
  const std::span<const Action::Instruction> code = rule.action.code();
  const auto is_input = [](const Action::Instruction& step) {
    return step.op == Action::Op::Input;
  };
  const bool adds_its_inputs =
      code.size() > 1 && code.back().op == Action::Op::Add &&
      std::ranges::all_of(code.first(code.size() - 1), is_input) &&
      std::ranges::all_of(std::views::iota(0U, to_u32(code.size() - 1)), [&](Register input) {
        return std::ranges::count(rule.action.operands(code.back()), input) != 0;
      });
  return adds_its_inputs && !rule.query.has_repeats() ? std::optional(code.back().table())
                                                      : std::nullopt;
}

bool can_overlap(const Rule& rule) {
  const auto only_computes = [](const Primitive& called) {
    return called.is_pure() && !called.definition;
  };
  return std::ranges::all_of(rule.query.computations, only_computes,
                             &Query::Computation::primitive) &&
         std::ranges::all_of(rule.action.code(), [&](const Action::Instruction& instruction) {
           return instruction.op != Action::Op::Compute ||
                  only_computes(rule.action.primitive(instruction));
         });
}

}  // namespace

std::string label_of(const Rule& rule) {
  if (!rule.name.empty() || rule.span.source == nullptr) {
    return rule.name.empty() ? "(unnamed)" : rule.name;
  }
  const SourceLocation place = locate(rule.span);
  return fmt::format("{}:{}", std::filesystem::path(place.file).filename().string(), place.line);
}

RulesetId RuleBook::add_ruleset(std::string name) {
  rulesets_.push_back({std::move(name)});
  return RulesetId{to_u32(rulesets_.size() - 1)};
}

RulesetId RuleBook::add_combined(std::string name, std::vector<std::string> children) {
  rulesets_.push_back({std::move(name), true, std::move(children)});
  return RulesetId{to_u32(rulesets_.size() - 1)};
}

void RuleBook::remove_rule(RuleId rule) {
  Ruleset& set = rulesets_[index_of((*this)[rule].ruleset.value_or(kDefaultRuleset))];
  removed_.push_back(rule);
  std::erase(set.rules, rule);
  set.rule_names.erase((*this)[rule].rule.name);
}

RuleId RuleBook::add_rule(const EGraph& graph, std::optional<RulesetId> ruleset, Rule rule) {
  Ruleset* set = ruleset ? &rulesets_[index_of(*ruleset)] : nullptr;
  if (set != nullptr && set->is_combined) {
    throw Error(
        fmt::format("`{}` is a combined ruleset; add the rule to one of its parts", set->name));
  }
  if (set != nullptr && set->rule_names.contains(rule.name)) {
    throw Error(fmt::format("this ruleset already has a rule named `{}`", abbreviate(rule.name)));
  }
  const auto entry = std::make_shared<Entry>();
  entry->ruleset = ruleset;
  entry->tables.reserve(rule.query.atoms.size());
  for (const Query::Atom& atom : rule.query.atoms) {
    entry->tables.push_back(atom.table);
  }
  collect_globals(rule.query.givens, entry->globals);
  collect_globals(rule.action.givens(), entry->globals);
  keep_distinct(entry->tables);
  keep_distinct(entry->globals);
  entry->observes_pending_rows = rule.action.observes_pending_rows(graph);
  entry->sets_functions =
      std::ranges::count(rule.action.code(), Action::Op::Write, &Action::Instruction::op) != 0;
  entry->can_retract = can_retract(rule.action);
  entry->has_pure_query = rule.query.is_pure();
  entry->distinct_rows = table_of_distinct_rows(rule);
  entry->skips_repeats =
      entry->has_pure_query && rule.action.is_idempotent(graph) && rule.query.has_repeats();
  entry->can_overlap = can_overlap(rule);
  rule.naive = rule.naive || has_native_reads(rule);
  entry->rule = std::move(rule);
  const RuleId id{to_u32(entries_.size())};
  entries_.push_back(entry);
  if (set != nullptr) {
    set->rules.push_back(id);
    if (!entry->rule.name.empty()) {
      set->rule_names.insert(entry->rule.name);
    }
  }
  return id;
}

std::vector<RuleId> RuleBook::rules_of(RulesetId id) const {
  std::vector<RuleId> rules;
  std::vector<bool> seen(rulesets_.size());
  for (std::vector<RulesetId> pending = {id}; !pending.empty();) {
    const std::uint32_t index = index_of(pending.back());
    pending.pop_back();
    if (!seen[index]) {
      seen[index] = true;
      const Ruleset& set = rulesets_[index];
      rules.insert(rules.end(), set.rules.begin(), set.rules.end());
      for (const std::string& name : set.children | std::views::reverse) {
        const auto child = std::ranges::find(rulesets_, name, &Ruleset::name);
        if (child == rulesets_.end()) {
          std::vector<std::string_view> known(rulesets_.size());
          std::ranges::transform(rulesets_, known.begin(), &Ruleset::name);
          throw Error(fmt::format("`{}` combines the unknown ruleset `{}`{}", abbreviate(set.name),
                                  abbreviate(name), suggestion(name, known)));
        }
        pending.push_back(RulesetId{static_cast<std::uint32_t>(child - rulesets_.begin())});
      }
    }
  }
  return rules;
}

void RuleBook::take_back(const Mark& mark) {
  for (; entries_.size() > mark.rules; entries_.pop_back()) {
    if (const std::optional<RulesetId> id = entries_.back()->ruleset) {
      Ruleset& set = rulesets_[index_of(*id)];
      if (!set.rules.empty() && index_of(set.rules.back()) + 1 == entries_.size()) {
        set.rules.pop_back();
        set.rule_names.erase(entries_.back()->rule.name);
      }
    }
  }
  for (; removed_.size() > mark.removals; removed_.pop_back()) {
    if (const RuleId id = removed_.back(); index_of(id) < mark.rules) {
      Ruleset& set = rulesets_[index_of((*this)[id].ruleset.value_or(kDefaultRuleset))];
      set.rules.insert(std::ranges::lower_bound(set.rules, id), id);
      if (!(*this)[id].rule.name.empty()) {
        set.rule_names.insert((*this)[id].rule.name);
      }
    }
  }
  rulesets_.resize(mark.rulesets);
}

}  // namespace roe
