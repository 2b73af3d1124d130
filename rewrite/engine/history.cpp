#include "rewrite/engine/history.h"

#include <algorithm>
#include <numeric>

namespace roe {
namespace {

// Whether a write that waits for the commit could unite two classes, or meet another value.
bool has_pending_effect(const EGraph& graph, const Action& action, Key registers) {
  return std::ranges::any_of(action.code(), [&](const Action::Instruction& instruction) {
    if (instruction.op != Action::Op::AddTo && instruction.op != Action::Op::Write) {
      return false;
    }
    const Schema& schema = graph.schema(instruction.table());
    if (schema.merge) {
      return false;
    }
    const std::span<const Register> operands = action.operands(instruction);
    const Table& table = graph.table(instruction.table());
    const RowId row = table.find_by([&](std::uint32_t i) { return registers[operands[i]]; });
    return row == kNoRow || graph.canonical(schema.result(), table.result(row)) !=
                                graph.canonical(schema.result(), registers[operands.back()]);
  });
}

}  // namespace

History::Firing History::firing(const RuleBook& rules, std::size_t index) const {
  const Entry entry = entries_[index];
  const Rule& rule =
      entry.is_top_level ? *actions_[entry.subject] : rules[RuleId{entry.subject}].rule;
  const Word* words = words_.data() + entry.first_word;
  return {rule,
          entry.is_top_level,
          {words, rule.query.var_count},
          {words + rule.query.var_count, rule.action.code().size()}};
}

void History::fire(EGraph& graph, const RuleBook& rules, RuleId id, Key bindings) {
  const Rule& rule = rules[id].rule;
  inputs_.clear();
  for (const Var var : rule.query.outputs) {
    inputs_.push_back(bindings[var]);
  }
  registers_.resize(rule.action.code().size());
  run(graph, rule.action, {words_.size(), index_of(id), false}, bindings, registers_);
}

void History::perform(EGraph& graph, const Action& action, std::span<Word> registers) {
  auto rule = std::make_shared<Rule>();
  rule->action = action;
  rule->span = place_;
  actions_.push_back(std::move(rule));
  run(graph, action, {words_.size(), to_u32(actions_.size() - 1), true}, {}, registers);
}

void History::run(EGraph& graph, const Action& action, Entry entry, Key bindings,
                  std::span<Word> registers) {
  const auto record = [&] {
    words_.append(bindings);
    words_.append(registers);
    entries_.push_back(entry);
  };
  const std::size_t leaders = graph.leader_count();
  const std::size_t classes = graph.classes().size();
  std::ranges::fill(registers, kNoValue);
  try {
    action.run(graph, inputs_, registers);
  } catch (const Error&) {
    record();
    failed_ = true;
    throw;
  }
  const bool united = graph.leader_count() != leaders + (graph.classes().size() - classes);
  if (entry.is_top_level || united || has_pending_effect(graph, action, registers)) {
    record();
  }
}

void History::begin() {
  if (committed_ < entries_.size()) {
    words_.resize(entries_[committed_].first_word);
    entries_.resize(committed_);
    words_.release_spare();
    entries_.release_spare();
  }
  failed_ = false;
}

void History::commit() { committed_ = entries_.size(); }

Query with_all_outputs(Query query) {
  query.outputs.resize(query.var_count);
  std::iota(query.outputs.begin(), query.outputs.end(), 0);
  return query;
}

std::vector<SortId> variable_sorts(const EGraph& graph, const Query& query) {
  std::vector<SortId> sorts(query.var_count, kUnitSort);
  for (Var var = 0; var < query.givens.size(); ++var) {
    if (const auto* global = std::get_if<GlobalId>(&query.givens[var])) {
      sorts[var] = graph.global_sort(*global);
    }
  }
  for (const Query::Computation& computation : query.computations) {
    const std::vector<SortId>& parameters = computation.primitive.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      sorts[computation.vars[i]] = parameters[i];
    }
    sorts[computation.vars.back()] = computation.primitive.result;
  }
  for (const Query::Atom& atom : query.atoms) {
    for (std::size_t i = 0; i < atom.vars.size(); ++i) {
      sorts[atom.vars[i]] = graph.schema(atom.table).columns[i];
    }
  }
  return sorts;
}

}  // namespace roe
