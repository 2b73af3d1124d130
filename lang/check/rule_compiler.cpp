#include "lang/check/rule_compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/check/declarations.h"
#include "rewrite/rule/defined_primitive.h"

namespace roe {

using Side = Expressions::Side;

void RuleCompiler::add_fact(Form fact) {
  if (fact.size() == 0) {
    fact.fail_expecting("a fact: `(= a b)` or a call");
  }
  if (fact.head() != "=") {
    add_pattern(fact);
    return;
  }
  fact.require_size(3, kAnySize, "(= a b)");
  if (fact.size() > 3) {
    context_.note_older_form(fact.span(), "write `(= a b c)` as `(= a b) (= a c)`");
  }
  const NodeId first = add_pattern(fact[1]);
  for (std::size_t i = 2; i < fact.size(); ++i) {
    equalities_.emplace_back(first, add_pattern(fact[i]));
    nodes_.require_same_sort(first, equalities_.back().second);
  }
}

NodeId RuleCompiler::add_pattern(Form pattern) {
  const NodeId root = nodes_.add(pattern, Side::Query);
  query_nodes_ = nodes_.size();
  return root;
}

NodeId RuleCompiler::add_value(Form expression, std::optional<SortId> sort) {
  const NodeId root = nodes_.add(expression, Side::Action);
  if (sort) {
    nodes_.require_sort(root, *sort);
  }
  return root;
}

NodeId RuleCompiler::add_parameter(std::string_view name, Span place, SortId sort) {
  return parameters_.emplace_back(nodes_.add_parameter(name, place, sort));
}

void RuleCompiler::add_action(Form action) {
  const std::string_view head = action.head();
  if (head == "let") {
    action.require_size(3, 3, "(let name expression)");
    const NodeId value = add_value(action[2]);
    nodes_.bind(action[1].symbol("a variable's name"), value);
  } else if (head == "set") {
    add_set(action);
  } else if (head == "union") {
    action.require_size(3, 3, "(union a b)");
    const NodeId first = add_value(action[1]);
    unite(first, add_value(action[2]), action.span(), action[1].is_name() || action[2].is_name());
  } else if (head == "delete") {
    action.require_size(2, 2, "(delete (function args...))");
    remove(as_row(add_value(action[1]), head));
  } else if (head == "subsume") {
    action.require_size(2, 2, "(subsume (constructor args...))");
    subsume(as_row(add_value(action[1]), head));
  } else if (head == "panic") {
    action.require_size(2, 2, R"((panic "message"))");
    push(Statement::Kind::Panic, action.span(), add_value(action[1], kStringSort));
  } else if ((head == "set-cost" || head == "unstable-cost") &&
             context_.scope.names.find<TableId>(head) == nullptr) {
    add_set_cost(action);
  } else if (action.size() == 0) {
    action.fail_expecting("an action, in parentheses");
  } else {
    add_value(action);
  }
}

NodeId RuleCompiler::as_row(NodeId call, std::string_view action) {
  if (schema_of(call) == nullptr) {
    nodes_[call].fail(
        fmt::format("`{}` needs a call of a declared function or constructor", action));
  }
  return rows_.emplace_back(call);
}

void RuleCompiler::add_set(Form action) {
  action.require_size(3, 3, "(set (function args...) value)");
  const NodeId row = as_row(add_value(action[1]), "set");
  const Schema& schema = *schema_of(row);
  if (schema.kind == TableKind::Relation) {
    action[1].fail(
        fmt::format("cannot `set` the relation `{}`; call it to add a row", schema.name));
  }
  if (!schema.is_function() &&
      !context_.scope.older_constructors.contains(TableId{nodes_[row].subject})) {
    if (context_.strict) {
      action[1].fail(fmt::format("cannot `set` the constructor `{}`; use `union`", schema.name));
    }
    context_.note_older_form(action.span(), "write `set` on a constructor as `union`");
  }
  set(row, add_value(action[2], schema.result()));
}

void RuleCompiler::add_set_cost(Form action) {
  action.require_size(3, 3, "(set-cost (constructor args...) cost)");
  const NodeId call = add_value(action[1]);
  const Schema* schema = schema_of(call);
  if (action.head() == "unstable-cost") {
    context_.note_older_form(action.span(),
                             "write `unstable-cost` as `set-cost`, and declare its constructor "
                             "inside `with-dynamic-cost`");
    if (schema != nullptr && schema->kind == TableKind::Constructor && !schema->cost_table) {
      declare_cost_table(context_, TableId{nodes_[call].subject}, action.span());
      schema = schema_of(call);
    }
  }
  if (schema == nullptr || !schema->cost_table) {
    action[1].fail("`set-cost` needs a constructor that is declared inside `with-dynamic-cost`");
  }
  if (schema->law && schema->law->is_declared) {
    action[1].fail(fmt::format(
        "`{}` is commutative, so its nodes cannot have costs of their own; give it a :cost",
        abbreviate(schema->name)));
  }
  push(Statement::Kind::SetCost, {}, call, add_value(action[2], kI64Sort));
}

void RuleCompiler::unite(NodeId a, NodeId b, Span place, bool may_write_row) {
  nodes_.require_same_sort(a, b);
  for (const auto& [row, value] : {std::pair(b, a), std::pair(a, b)}) {
    const Schema* schema = may_write_row && row >= query_nodes_ ? schema_of(row) : nullptr;
    if (schema != nullptr && schema->kind == TableKind::Constructor) {
      set(rows_.emplace_back(row), value);
      return;
    }
  }
  push(Statement::Kind::Unite, place, a, b);
}

void RuleCompiler::subsume(NodeId call) {
  if (schema_of(call) == nullptr || schema_of(call)->is_function()) {
    nodes_[call].fail("only a call of a constructor or a relation can be subsumed");
  }
  push(Statement::Kind::Subsume, {}, call);
}

void RuleCompiler::push(Statement::Kind kind, Span place, NodeId first, NodeId second) {
  statements_.push_back({kind, place, first, second, nodes_.size()});
}

const Schema* RuleCompiler::schema_of(NodeId node) const {
  return nodes_[node].kind == Node::Kind::Table
             ? &context_.graph().schema(TableId{nodes_[node].subject})
             : nullptr;
}

void RuleCompiler::solve() {
  nodes_.solve();
  if (context_.on_solved) {
    context_.on_solved(nodes_);
  }
}

Rule RuleCompiler::finish(const std::vector<NodeId>& wanted) {
  solve();
  build_query();
  for (const NodeId node : wanted) {
    outputs_.push_back(vars_[node]);
    rule_.output_sorts.push_back(nodes_.sort(node));
  }
  emit_action();
  finish_query();
  return std::move(rule_);
}

Action RuleCompiler::finish_action() {
  solve();
  emit_action();
  return std::move(rule_.action);
}

void RuleCompiler::emit_action() {
  registers_.assign(nodes_.size(), kUnset);
  operands_.reserve(8);
  rule_.action.reserve(nodes_.size() - query_nodes_ + statements_.size() + 2);
  for (std::uint32_t column = 0; column < parameters_.size(); ++column) {
    registers_[parameters_[column]] = rule_.action.input(column);
  }
  auto statement = statements_.begin();
  auto row = rows_.begin();
  for (NodeId id = to_u32(query_nodes_);; ++id) {
    for (; statement != statements_.end() && statement->after == id; ++statement) {
      emit(*statement);
    }
    if (id == nodes_.size()) {
      break;
    }
    row = std::find_if(row, rows_.end(), [id](NodeId named) { return named >= id; });
    if (row == rows_.end() || *row != id) {
      emit_node(id);
    }
  }
}

// The variables go through as outputs, to learn their final numbers.
void RuleCompiler::finish_query() {
  const std::size_t outputs = outputs_.size();
  for (NodeId id = 0; id < query_nodes_ && context_.engine.history; ++id) {
    if (nodes_[id].kind == Node::Kind::Variable) {
      rule_.variables.push_back({std::string(nodes_[id].place.text()), 0, nodes_.sort(id)});
      outputs_.push_back(vars_[id]);
    }
  }
  rule_.query = std::move(query_).finish(std::move(outputs_));
  for (std::size_t i = 0; i < rule_.variables.size(); ++i) {
    rule_.variables[i].var = rule_.query.outputs[outputs + i];
  }
  rule_.query.outputs.resize(outputs);
}

void RuleCompiler::build_query() {
  constexpr std::size_t kUsualOutputs = 6;
  outputs_.reserve(kUsualOutputs);
  rule_.output_sorts.reserve(kUsualOutputs);
  vars_.reserve(query_nodes_);
  query_.reserve(query_nodes_);
  for (NodeId id = 0; id < query_nodes_; ++id) {
    const Node& node = nodes_[id];
    std::vector<Var> arguments;
    arguments.reserve(node.child_count == 0 ? 0 : node.child_count + 1);
    for (const NodeId child : nodes_.children(id)) {
      arguments.push_back(vars_[child]);
    }
    if (node.kind == Node::Kind::Primitive) {
      Primitive primitive = checked_primitive(id);
      if (primitive.effect == Effect::Writes ||
          (primitive.definition && primitive.definition->adds_terms)) {
        node.fail(
            fmt::format("`{}` changes the e-graph, so a query cannot use it", primitive.name));
      }
      vars_.push_back(query_.compute(std::move(primitive), std::move(arguments), node.place));
    } else if (node.kind == Node::Kind::Table) {
      vars_.push_back(query_.atom(TableId{node.subject}, std::move(arguments), node.place));
    } else if (node.kind == Node::Kind::Constant) {
      vars_.push_back(query_.given(node.constant));
    } else {
      vars_.push_back(node.kind == Node::Kind::Alias ? vars_[node.subject] : query_.fresh());
    }
  }
  for (const auto& [a, b] : equalities_) {
    query_.equate(vars_[a], vars_[b]);
  }
  const std::pmr::vector<std::uint8_t> grounded = query_.grounded();
  for (NodeId id = 0; id < query_nodes_; ++id) {
    if (grounded[vars_[id]] == 0) {
      nodes_[id].fail(fmt::format(
          "nothing gives `{}` a value: it must be an argument or result of a function or "
          "constructor in the query, or equal to something computed from those",
          abbreviate(nodes_[id].place.text())));
    }
  }
}

// A semi-naive rule would not run again when what the primitive reads changes.
Primitive RuleCompiler::checked_primitive(NodeId id) const {
  Primitive primitive = nodes_.primitive(id);
  if (primitive.definition && primitive.definition->reads_graph && !may_read_) {
    nodes_[id].fail(fmt::format(
        "`{}` reads a function, a global or a size, so only a rule marked :naive can use it",
        abbreviate(primitive.name)));
  }
  if (primitive.function == substitute && !may_read_ && id >= query_nodes_) {
    nodes_[id].fail("`unstable-subst` reads the graph, so only a rule marked :naive can use it");
  }
  if (context_.engine.history && primitive.effect == Effect::Writes &&
      (primitive.function == substitute || primitive.native)) {
    nodes_[id].fail(fmt::format(
        "nothing can explain or prove what `{}` adds, so it cannot be used while explanations or "
        "proofs are recorded",
        abbreviate(primitive.name)));
  }
  return primitive;
}

// As in egglog, the first call's options serve all that have its sort.
void RuleCompiler::emit_fresh(NodeId id) {
  const Node& call = nodes_[id];
  if (!allows_fresh_) {
    call.fail("only a rule's actions can use `unstable-fresh!`; declare a constructor here");
  }
  std::vector<SortId> sorts;
  operands_.clear();
  for (NodeId variable = 0; variable < query_nodes_; ++variable) {
    if (nodes_[variable].kind == Node::Kind::Variable) {
      sorts.push_back(nodes_.sort(variable));
      operands_.push_back(value_of(variable));
    }
  }
  operands_.push_back(rule_.action.given(context_.values().from_i64(fresh_calls_++)));
  const auto [table, is_new] = fresh_tables_.try_emplace(nodes_.sort(id));
  if (is_new) {
    table->second = declare_fresh_table(context_, std::move(sorts), nodes_.fresh(id));
  }
  registers_[id] = rule_.action.on_table(Action::Op::Add, table->second, operands_, call.place);
}

void RuleCompiler::emit_node(NodeId id) {
  const Node& node = nodes_[id];
  if (node.kind == Node::Kind::Constant) {
    registers_[id] = rule_.action.given(node.constant, node.place);
  } else if (node.kind == Node::Kind::Fresh) {
    emit_fresh(id);
  } else if (node.kind == Node::Kind::Alias) {
    registers_[id] = value_of(node.subject);
  } else if (node.kind == Node::Kind::Primitive) {
    operands_.clear();
    for (const NodeId child : nodes_.children(id)) {
      operands_.push_back(value_of(child));
    }
    registers_[id] = rule_.action.compute(checked_primitive(id), operands_, node.place);
  } else if (const Schema* schema = schema_of(id)) {
    if (schema->is_function() && !may_read_) {
      node.fail(fmt::format(
          "a rule's action cannot read the function `{}`; bind its value in the query, or mark the "
          "rule :naive",
          schema->name));
    }
    emit_on_row(schema->is_function() ? Action::Op::Read : Action::Op::Add, TableId{node.subject},
                id, {});
    registers_[id] = to_u32(rule_.action.code().size() - 1);
  }
}

void RuleCompiler::emit(const Statement& statement) {
  using Op = Action::Op;
  const TableId table{nodes_[statement.first].subject};
  switch (statement.kind) {
    case Statement::Kind::Set:
      emit_on_row(context_.graph().schema(table).is_function() ? Op::Write : Op::AddTo, table,
                  statement.first, statement.second);
      break;
    case Statement::Kind::SetCost:
      emit_on_row(Op::Write, context_.graph().schema(table).cost_table.value_or(table),
                  statement.first, statement.second);
      break;
    case Statement::Kind::Remove:
    case Statement::Kind::Subsume:
      emit_on_row(statement.kind == Statement::Kind::Remove ? Op::Remove : Op::Subsume, table,
                  statement.first, {});
      break;
    case Statement::Kind::Panic:
      rule_.action.panic(value_of(statement.first), statement.place);
      break;
    case Statement::Kind::Unite: {
      const SortId sort = nodes_.sort(statement.first);
      if (context_.scope.relation_sorts.contains(sort)) {
        throw error_at(statement.place, "the rows of a relation cannot be united");
      }
      if (!context_.values().sort(sort).is_class()) {
        throw error_at(statement.place,
                       fmt::format("values of sort {} cannot be united; only those of a "
                                   "`datatype` or a plain `sort` can",
                                   context_.values().sort(sort).name));
      }
      const Register first = value_of(statement.first);
      rule_.action.unite(sort, first, value_of(statement.second));
    }
  }
}

void RuleCompiler::emit_on_row(Action::Op op, TableId table, NodeId call,
                               std::optional<NodeId> value) {
  operands_.clear();
  for (const NodeId child : nodes_.children(call)) {
    operands_.push_back(value_of(child));
  }
  if (value) {
    operands_.push_back(value_of(*value));
  }
  rule_.action.on_table(op, table, operands_, nodes_[call].place);
}

// A node of the query becomes one of its outputs when the action first needs it.
Register RuleCompiler::value_of(NodeId id) {
  id = id < query_nodes_ && nodes_[id].kind == Node::Kind::Alias ? nodes_[id].subject : id;
  if (registers_[id] == kUnset) {
    registers_[id] = rule_.action.input(to_u32(outputs_.size()));
    outputs_.push_back(vars_[id]);
    rule_.output_sorts.push_back(nodes_.sort(id));
  }
  return registers_[id];
}

}  // namespace roe
