#include "rewrite/explain/history_terms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "egraph/values/value_text.h"
#include "rewrite/match/plan.h"

namespace roe {

SortId operand_sort(const EGraph& graph, const Action& action, const Action::Instruction& user,
                    std::size_t position) {
  switch (user.op) {
    case Action::Op::Compute:
      return action.primitive(user).parameters[position];
    case Action::Op::Unite:
      return SortId{user.subject};
    case Action::Op::Panic:
      return kStringSort;
    default:
      return graph.schema(user.table()).columns[position];
  }
}

// Gives each variable the pattern that the rule wrote for it: the first constructor or container
// whose result it is, unless that would be a cycle.
class HistoryTerms::Instantiation {
 public:
  Instantiation(HistoryTerms& terms, const Query& query, Key bindings)
      : terms_(terms),
        graph_(terms.graph_),
        query_(query),
        bindings_(bindings),
        sorts_(variable_sorts(graph_, query)),
        definitions_(query.var_count, kNoAtom),
        is_nested_(query.var_count) {
    for (std::uint32_t item = to_u32(query.atoms.size() + query.computations.size()); item != 0;
         --item) {
      const std::vector<Var>& vars = vars_of(item - 1);
      if (is_pattern(item - 1) && vars.back() >= query.givens.size()) {
        definitions_[vars.back()] = item - 1;
      }
      std::for_each(vars.begin(), vars.end() - 1, [&](Var var) { is_nested_[var] = true; });
    }
    instance_.terms.assign(query.var_count, kNoTerm);
  }

  Instance run() && {
    for (Var var = 0; var < query_.var_count; ++var) {
      define(var);
    }
    for (std::uint32_t item = 0; item < query_.atoms.size() + query_.computations.size(); ++item) {
      add_fact(item);
    }
    return std::move(instance_);
  }

 private:
  const std::vector<Var>& vars_of(std::uint32_t item) const {
    return item < query_.atoms.size() ? query_.atoms[item].vars
                                      : query_.computations[item - query_.atoms.size()].vars;
  }
  const Primitive* primitive_of(std::uint32_t item) const {
    return item < query_.atoms.size() ? nullptr
                                      : &query_.computations[item - query_.atoms.size()].primitive;
  }
  bool is_pattern(std::uint32_t item) const {
    const Primitive* primitive = primitive_of(item);
    return primitive != nullptr ? primitive->effect == Effect::Packs
                                : !graph_.schema(query_.atoms[item].table).is_function();
  }
  Value value_of(Var var) const { return {sorts_[var], bindings_[var]}; }

  void define(Var root) {
    std::vector<bool> is_open(instance_.terms[root] == kNoTerm ? query_.var_count : 0);
    for (std::vector<Var> open = {root}; !open.empty();) {
      const Var var = open.back();
      TermId& term = instance_.terms[var];
      if (term != kNoTerm) {
        open.pop_back();
      } else if (var < query_.givens.size()) {
        term = terms_.of_given(query_.givens[var], value_of(var));
      } else if (definitions_[var] == kNoAtom) {
        term = terms_.of_value(value_of(var));
      } else {
        is_open[var] = true;
        const std::vector<Var>& vars = vars_of(definitions_[var]);
        const auto missing = std::find_if(vars.begin(), vars.end() - 1, [&](Var part) {
          return instance_.terms[part] == kNoTerm;
        });
        if (missing == vars.end() - 1) {
          term = written(definitions_[var]);
        } else {
          definitions_[*missing] = is_open[*missing] ? kNoAtom : definitions_[*missing];
          open.push_back(*missing);
        }
      }
    }
  }

  TermId written(std::uint32_t item) {
    const std::vector<Var>& vars = vars_of(item);
    std::vector<TermId> parts(vars.size() - 1);
    std::transform(vars.begin(), vars.end() - 1, parts.begin(),
                   [&](Var var) { return instance_.terms[var]; });
    const Primitive* primitive = primitive_of(item);
    if (primitive == nullptr) {
      return terms_.call(query_.atoms[item].table, parts);
    }
    return is_pattern(item) ? terms_.container(value_of(vars.back()), parts)
                            : terms_.call(primitive->name, parts);
  }

  void add_fact(std::uint32_t item) {
    const std::vector<Var>& vars = vars_of(item);
    const Var result = vars.back();
    if (const Primitive* primitive = primitive_of(item);
        primitive != nullptr && primitive->function == words_equal) {
      add_equality(instance_.terms[vars[0]], instance_.terms[vars[1]]);
      return;
    }
    const TermId term = written(item);
    if (term == instance_.terms[result] || sorts_[result] == kUnitSort) {
      if (!is_nested_[result] || sorts_[result] == kUnitSort) {
        instance_.facts.push_back(term);
      }
    } else if (is_pattern(item)) {
      add_equality(instance_.terms[result], term);
    } else {
      instance_.facts.push_back(terms_.call("=", std::array{term, instance_.terms[result]}));
    }
  }

  void add_equality(TermId a, TermId b) {
    if (a != b) {
      std::erase(instance_.facts, a);
      instance_.facts.push_back(terms_.call("=", std::array{a, b}));
      instance_.equalities.emplace_back(a, b);
    }
  }

  HistoryTerms& terms_;
  const EGraph& graph_;
  const Query& query_;
  Key bindings_;
  std::vector<SortId> sorts_;
  std::vector<std::uint32_t> definitions_;
  std::vector<bool> is_nested_;
  Instance instance_;
};

HistoryTerms::HistoryTerms(const Engine& engine, const History& history)
    : engine_(engine), graph_(engine.graph), history_(history) {
  define_globals();
}

// A global stands for the term that its `let` wrote, and not for whichever now leads its class.
void HistoryTerms::define_globals() {
  for (const History::Definition& definition : history_.definitions().subspan(definitions_seen_)) {
    ++definitions_seen_;
    globals_[definition.global] =
        registers(history_.firing(engine_.rules, definition.firing), {})[definition.result];
    if (globals_[definition.global] == kNoTerm) {
      globals_.erase(definition.global);
    }
  }
}

std::uint32_t HistoryTerms::label_for(std::string head, SortId sort, bool is_call,
                                      Children children) {
  const auto [entry, is_new] =
      label_ids_.try_emplace({head, sort, is_call}, to_u32(labels_.size()));
  if (is_new) {
    labels_.push_back({std::move(head), is_call, children});
  }
  return entry->second;
}

TermId HistoryTerms::make(std::uint32_t label, std::span<const TermId> children) {
  std::vector<Word> key(children.begin(), children.end());
  key.push_back(label);
  const auto [entry, is_new] = ids_.try_emplace(std::move(key), to_u32(dag_.size()));
  if (is_new) {
    const Label& named = labels_[label];
    named.is_call ? dag_.add_call(named.head, Key(entry->first).first(children.size()))
                  : dag_.add_literal(named.head);
    labels_of_.push_back(label);
  }
  return entry->second;
}

TermId HistoryTerms::call(TableId table, std::span<const TermId> arguments) {
  const auto [entry, is_new] = table_labels_.try_emplace(table, to_u32(labels_.size()));
  if (is_new) {
    labels_.push_back({graph_.schema(table).name, true, Children::Ordered});
  }
  return make(entry->second, arguments);
}

TermId HistoryTerms::call(std::string_view head, std::span<const TermId> children) {
  return make(label_for(std::string(head), kUnitSort, true, Children::Ordered), children);
}

TermId HistoryTerms::with_children(TermId term, std::span<const TermId> children) {
  return make(label(term), children);
}

TermId HistoryTerms::container(Value value, std::span<const TermId> elements) {
  const SortKind kind = graph_.values().sort(value.sort).kind;
  const Children children = kind == SortKind::Set        ? Children::Set
                            : kind == SortKind::MultiSet ? Children::MultiSet
                            : kind == SortKind::Map      ? Children::Map
                                                         : Children::Ordered;
  return make(label_for(container_head(graph_.values(), value.sort, value.word), value.sort, true,
                        children),
              elements);
}

std::vector<Value> HistoryTerms::parts_of(Value value) const {
  std::vector<Value> parts;
  const auto& sort = graph_.values().sort(value.sort);
  if (sort.is_container()) {
    for_each_element(graph_.values(), value.sort, value.word,
                     [&](SortId of, Word word) { parts.push_back({of, word}); });
  } else if (const auto origin = sort.is_class() ? graph_.origin(value.word) : std::nullopt) {
    for (std::size_t i = 0; i < origin->key.size(); ++i) {
      parts.push_back({graph_.schema(origin->table).columns[i], origin->key[i]});
    }
  }
  return parts;
}

TermId HistoryTerms::of_value(Value value) {
  std::vector<TermId> children;
  for (std::vector<Value> open = {value}; !open.empty();) {
    const Value top = open.back();
    if (values_.contains(top.key())) {
      open.pop_back();
      continue;
    }
    const std::size_t waiting = open.size();
    children.clear();
    for (const Value part : parts_of(top)) {
      const auto known = values_.find(part.key());
      known != values_.end() ? children.push_back(known->second) : open.push_back(part);
    }
    if (open.size() != waiting) {
      continue;
    }
    const auto& sort = graph_.values().sort(top.sort);
    if (sort.is_container()) {
      values_[top.key()] = container(top, children);
    } else if (const auto origin = sort.is_class() ? graph_.origin(top.word) : std::nullopt) {
      values_[top.key()] = call(origin->table, children);
    } else {
      std::string text = sort.is_class() ? fmt::format("<{} {}>", sort.name, top.word)
                                         : base_value_text(graph_.values(), top.sort, top.word);
      values_[top.key()] = make(label_for(std::move(text), top.sort, false, Children::Ordered), {});
    }
  }
  return values_[value.key()];
}

TermId HistoryTerms::of_given(const Given& given, Value value) {
  const auto* global = std::get_if<GlobalId>(&given);
  const auto defined = global != nullptr ? globals_.find(*global) : globals_.end();
  return defined != globals_.end() ? defined->second : of_value(value);
}

HistoryTerms::Instance HistoryTerms::instantiate(const Query& query, Key bindings) {
  return Instantiation(*this, query, bindings).run();
}

std::vector<TermId> HistoryTerms::registers(const History::Firing& firing,
                                            const Instance& instance) {
  using Op = Action::Op;
  const Action& action = firing.rule.action;
  std::vector<TermId> terms(action.code().size(), kNoTerm);
  std::vector<TermId> operands;
  for (std::size_t i = 0; i < terms.size() && firing.registers[i] != kNoValue; ++i) {
    const Action::Instruction& instruction = action.code()[i];
    operands.clear();
    for (const Register operand : action.operands(instruction)) {
      if (terms[operand] == kNoTerm) {
        terms[operand] = of_value({operand_sort(graph_, action, instruction, operands.size()),
                                   firing.registers[operand]});
      }
      operands.push_back(terms[operand]);
    }
    if (instruction.op == Op::Input) {
      terms[i] = instance.terms[firing.rule.query.outputs[instruction.subject]];
    } else if (instruction.op == Op::Add) {
      terms[i] = call(instruction.table(), operands);
    } else if (instruction.op == Op::Read) {
      terms[i] = of_value({graph_.schema(instruction.table()).result(), firing.registers[i]});
    } else if (instruction.op == Op::Compute) {
      const Value value{action.primitive(instruction).result, firing.registers[i]};
      terms[i] = action.primitive(instruction).effect == Effect::Packs ? container(value, operands)
                                                                       : of_value(value);
    } else if (instruction.op == Op::Constant) {
      const Given& given = action.givens()[instruction.subject];
      if (const auto* global = std::get_if<GlobalId>(&given)) {
        terms[i] = of_given(given, {graph_.global_sort(*global), firing.registers[i]});
      }
    }
  }
  return terms;
}

}  // namespace roe
