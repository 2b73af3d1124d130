// Reading expressions and resolving their names. Inference is in inference.cpp.

#include "lang/check/expressions.h"

#include <fmt/core.h>

#include <array>

#include "lang/check/fresh_classes.h"
#include "lang/check/missing_sorts.h"
#include "support/suggestion.h"

namespace roe {
namespace {

constexpr std::size_t kUsualNodes = 16;

}  // namespace

Expressions::Expressions(Context& context) : context_(context) { nodes_.reserve(kUsualNodes); }

NodeId Expressions::push(Node node, SortId sort) {
  if (nodes_.size() == links_.size()) {
    links_.make_sets(kUsualNodes);
  }
  nodes_.push_back(node);
  sorts_.push_back(sort);
  return to_u32(nodes_.size() - 1);
}

NodeId Expressions::add(Form form, Side side) {
  open_.clear();
  done_.clear();
  const auto start = [&](Form next) {
    if (next.size() == 0) {
      done_.push_back(add_atom(next, side));
    } else if (is_fresh(next)) {
      done_.push_back(add_fresh(next, side));
    } else {
      open_.push_back({next, check_callable(next), 1});
    }
  };
  start(form);
  while (!open_.empty()) {
    const auto [call, table, next] = open_.back();
    if (next < call.size()) {
      start(call[open_.back().next++]);
      continue;
    }
    open_.pop_back();
    const NodeId node = add_call(call, table, std::span(done_).last(call.size() - 1));
    done_.resize(done_.size() - (call.size() - 1));
    done_.push_back(node);
  }
  return done_.back();
}

NodeId Expressions::add_atom(Form form, Side side) {
  Values& values = context_.values();
  const auto literal = [&](SortId sort, Word word) {
    return push({.kind = Node::Kind::Constant, .form = form, .constant = word}, sort);
  };
  const std::string_view text = form.span().text();
  switch (form.kind()) {
    case Form::Kind::List:
      return literal(kUnitSort, kUnit);
    case Form::Kind::Bool:
      return literal(kBoolSort, from_bool(text == "true"));
    case Form::Kind::Integer:
      return literal(kI64Sort, values.from_i64(parse_i64(text).value_or(0)));
    case Form::Kind::Float:
      return literal(kF64Sort, values.from_f64(parse_f64(text).value_or(0)));
    case Form::Kind::String:
      return literal(kStringSort, values.from_string(form.string("a string")));
    case Form::Kind::Name:
      break;
  }
  return add_name(form, side);
}

bool Expressions::is_fresh(Form call) const {
  return call.head() == "unstable-fresh!" &&
         context_.scope.names.find<TableId>(call.head()) == nullptr;
}

NodeId Expressions::add_fresh(Form call, Side side) {
  if (side == Side::Query) {
    call.fail("`unstable-fresh!` makes a class, so a query cannot use it");
  }
  return push({Node::Kind::Fresh, call}, read_fresh(context_, call).sort);
}

NodeId Expressions::add_name(Form form, Side side) {
  const std::string_view name = form.span().text();
  const Names& names = context_.scope.names;
  if (const auto found = variables_.empty() ? variables_.end() : variables_.find(name);
      found != variables_.end()) {
    const NodeId use = push({Node::Kind::Alias, form, found->second}, kAnySort);
    links_.unite(use, found->second);
    return use;
  }
  if (const auto* global = names.find<Global>(name)) {
    return push({.kind = Node::Kind::Constant, .form = form, .constant = global->id}, global->sort);
  }
  if (names.find<TableId>(name) != nullptr) {
    form.fail(fmt::format("`{0}` is a function, not a variable; call it as `({0} ...)`",
                          abbreviate(name)));
  }
  if (side == Side::Action) {
    std::vector<std::string_view> known = names.all<Global>();
    for (const auto& variable : variables_) {
      known.push_back(variable.first);
    }
    form.fail(fmt::format("unbound variable `{}`{}", abbreviate(name), suggestion(name, known)));
  }
  const NodeId variable = push({Node::Kind::Variable, form}, kAnySort);
  if (name != "_") {
    bind(form, variable);
  }
  return variable;
}

NodeId Expressions::add_parameter(std::string_view name, Form place, SortId sort) {
  return variables_[name] = push({Node::Kind::Variable, place}, sort);
}

void Expressions::bind(Form name, NodeId value) {
  check_variable_name(name);
  if (!variables_.emplace(name.span().text(), value).second) {
    name.fail(fmt::format("`{}` is already bound in this rule", abbreviate(name.span().text())));
  }
}

void Expressions::check_variable_name(Form name) const {
  const std::string_view text = name.name("a variable's name");
  const Names& names = context_.scope.names;
  if (const auto* sort = names.find<SortId>(text); sort == nullptr || *sort > kRationalSort) {
    names.check_free(text, name.span());
  }
  if (names.find<Global>(std::string("$").append(text)) != nullptr) {
    name.fail(
        fmt::format("the variable `{0}` would shadow the global `${0}`; rename it, or write `${0}`",
                    abbreviate(text)));
  }
  if (context_.strict && text.starts_with('$')) {
    name.fail(fmt::format("`{}` is not a global, so under --strict-mode it may not start with `$`",
                          abbreviate(text)));
  }
}

// Returns the table that it names, or null for a primitive.
const TableId* Expressions::check_callable(Form call) const {
  const Scope& scope = context_.scope;
  const std::string_view name = call[0].name("the name of a function");
  const auto* table = scope.names.find<TableId>(name);
  if (table != nullptr || name == "unstable-fn" || !scope.catalog.overloads(name).empty()) {
    return table;
  }
  if (const std::string_view kind = scope.names.kind_of(name); !kind.empty()) {
    call[0].fail(fmt::format("`{}` is {}, not a function", abbreviate(name), kind));
  }
  if (name == "=") {
    call[0].fail("`=` can only be a whole fact of a query; an action joins classes with `union`");
  }
  std::vector<std::string_view> known = scope.names.all<TableId>();
  std::ranges::copy(scope.catalog.names(), std::back_inserter(known));
  const std::string hint = missing_sort_hint(name);
  call[0].fail(fmt::format("unknown function `{}`{}", abbreviate(name),
                           hint.empty() ? suggestion(name, known) : hint));
}

NodeId Expressions::add_call(Form form, const TableId* table, std::span<const NodeId> arguments) {
  const Node node{Node::Kind::Table, form, 0, to_u32(children_.size()), to_u32(arguments.size())};
  children_.append(arguments);
  return table != nullptr ? add_table_call(node, *table) : add_primitive_call(node);
}

NodeId Expressions::add_table_call(Node node, TableId table) {
  const Schema& schema = context_.graph().schema(table);
  if (node.child_count != schema.arity()) {
    node.form.fail(fmt::format("`{}` takes {} argument{}, but is given {}", schema.name,
                               schema.arity(), schema.arity() == 1 ? "" : "s", node.child_count));
  }
  node.subject = index_of(table);
  const NodeId id = push(node, schema.result());
  for (std::uint32_t i = 0; i < node.child_count; ++i) {
    require_sort(children(id)[i], schema.columns[i]);
  }
  return id;
}

}  // namespace roe
