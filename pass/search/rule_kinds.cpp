#include "pass/search/rule_kinds.h"

#include <algorithm>

#include "support/distinct.h"

namespace roe::search {
namespace {

// A variable stands for a term, so copying one counts for more than adding a node.
constexpr int kSizeOfAVariable = 2;

template <class IsVariable>
int size_of_node(const EGraph& graph, TableId table, const IsVariable& is_variable) {
  const Schema& schema = graph.schema(table);
  int size = 1;
  for (std::uint32_t i = 0; i < schema.arity(); ++i) {
    size +=
        graph.values().holds_classes(schema.columns[i]) && is_variable(i) ? kSizeOfAVariable : 0;
  }
  return schema.holds_nodes() ? size : 0;
}

int size_of(const EGraph& graph, const Query& query) {
  std::vector<bool> is_node(query.var_count);
  for (const Query::Atom& atom : query.atoms) {
    is_node[atom.vars.back()] = is_node[atom.vars.back()] || graph.schema(atom.table).holds_nodes();
  }
  int size = 0;
  for (const Query::Atom& atom : query.atoms) {
    size +=
        size_of_node(graph, atom.table, [&](std::uint32_t i) { return !is_node[atom.vars[i]]; });
  }
  return size;
}

RuleKind kind_of(const EGraph& graph, const Rule& rule) {
  using Op = Action::Op;
  const Action& action = rule.action;
  int size = 0;
  bool unites = false;
  bool is_opaque = false;
  for (const Action::Instruction& step : action.code()) {
    const Effect effect = step.op == Op::Compute ? action.primitive(step).effect : Effect::None;
    if (step.op == Op::Remove || step.op == Op::Subsume || effect == Effect::Writes) {
      return RuleKind::Retracts;
    }
    if (step.op == Op::Add || step.op == Op::AddTo) {
      size += size_of_node(graph, step.table(), [&](std::uint32_t i) {
        return action.code()[action.operands(step)[i]].op == Op::Input;
      });
    }
    unites = unites || step.op == Op::Unite || step.op == Op::AddTo;
    is_opaque = is_opaque || effect == Effect::Calls;
  }
  const int growth = std::max(size, kSizeOfAVariable) - size_of(graph, rule.query);
  return !unites                    ? RuleKind::Essential
         : is_opaque || growth == 0 ? RuleKind::Reorders
         : growth < 0               ? RuleKind::Shrinks
                                    : RuleKind::Grows;
}

// Calls `visit(rule, is_saturated)` for each rule of each step.
template <class Visit>
void for_each_rule(const RuleBook& book, const Schedule& schedule, const Visit& visit) {
  for (std::vector pending = {std::pair(&schedule, false)}; !pending.empty();) {
    const auto [part, is_saturated] = pending.back();
    pending.pop_back();
    if (part->kind == Schedule::Kind::Run) {
      for (const RuleId id : book.rules_of(part->ruleset)) {
        visit(id, is_saturated);
      }
    }
    for (const Schedule& inner : part->parts) {
      pending.emplace_back(&inner, is_saturated || part->passes == Schedule::kForever);
    }
  }
}

// Whether it makes (inner (outer ...) (outer ...)) of (outer ... (inner ...)).
bool distributes(const Rule& rule) {
  const std::vector<Query::Atom>& atoms = rule.query.atoms;
  if (atoms.size() != 2 || atoms[0].table == atoms[1].table ||
      std::ranges::count(atoms[1].vars, atoms[0].vars.back()) == 0) {
    return false;
  }
  std::vector<TableId> made;
  for (const Action::Instruction& step : rule.action.code()) {
    if (step.op == Action::Op::Add || step.op == Action::Op::AddTo) {
      made.push_back(step.table());
    }
  }
  return made == std::vector{atoms[1].table, atoms[1].table, atoms[0].table};
}

}  // namespace

std::vector<RuleKind> classify_rules(const Engine& engine, const Schedule& schedule) {
  std::vector<RuleKind> kinds(engine.rules.rule_count());
  for (std::uint32_t id = 0; id < kinds.size(); ++id) {
    kinds[id] = kind_of(engine.graph, engine.rules[RuleId{id}].rule);
  }
  for_each_rule(engine.rules, schedule, [&](RuleId id, bool is_saturated) {
    kinds[index_of(id)] =
        std::max(kinds[index_of(id)], is_saturated ? RuleKind::Essential : RuleKind::Shrinks);
  });
  return kinds;
}

std::vector<RuleId> rules_run_by(const RuleBook& book, const Schedule& schedule) {
  std::vector<RuleId> rules;
  for_each_rule(book, schedule, [&](RuleId id, bool /*is_saturated*/) { rules.push_back(id); });
  keep_distinct(rules);
  return rules;
}

// Where two operators each distribute over the other, the earlier rule decides.
std::vector<Role> find_roles(const Engine& engine, std::span<const RuleId> rules) {
  std::vector<Role> roles(engine.graph.table_count(), Role::None);
  for (const RuleId id : rules) {
    const Rule& rule = engine.rules[id].rule;
    if (distributes(rule) &&
        engine.graph.schema(rule.query.atoms[1].table).law.value_or(Law()).is_associative) {
      Role& inner = roles[index_of(rule.query.atoms[0].table)];
      Role& outer = roles[index_of(rule.query.atoms[1].table)];
      if (inner != Role::Multiplies && outer != Role::Adds) {
        inner = Role::Adds;
        outer = Role::Multiplies;
      }
    }
  }
  return std::ranges::count(roles, Role::Adds) != 0 ? roles : std::vector<Role>();
}

}  // namespace roe::search
