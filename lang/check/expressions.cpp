// Reading expressions and resolving their names. Inference is in inference.cpp.

#include "lang/check/expressions.h"

#include <fmt/core.h>

#include "lang/check/ground_term.h"
#include "lang/check/missing_sorts.h"
#include "support/suggestion.h"

namespace roe {
namespace {

constexpr std::size_t kUsualNodes = 32;

}  // namespace

Expressions::Expressions(Context& context) : context_(context) {
  nodes_.reserve(kUsualNodes);
  children_.reserve(kUsualNodes);
  links_.reserve(kUsualNodes);
}

NodeId Expressions::push(const Node& node, SortId sort) {
  const NodeId id = to_u32(nodes_.size());
  nodes_.push_back(node);
  links_.push_back({id, sort});
  return id;
}

NodeId Expressions::push_call(Node node, std::span<const NodeId> arguments, SortId sort) {
  node.first_child = to_u32(children_.size());
  node.child_count = to_u32(arguments.size());
  for (const NodeId argument : arguments) {
    children_.push_back(argument);
  }
  return push(node, sort);
}

NodeId Expressions::add_constant(SortId sort, Given value, Span place) {
  return push({.kind = Node::Kind::Constant, .place = place, .constant = value}, sort);
}

NodeId Expressions::add(Form form, Side side) {
  open_.clear();
  done_.clear();
  open_.reserve(kUsualNodes);
  done_.reserve(kUsualNodes);
  const auto start = [&](Form next) {
    if (next.size() == 0) {
      done_.push_back(add_atom(next, side));
    } else if (next[0].is("unstable-fresh!") &&
               context_.scope.names.find<TableId>(next.head()) == nullptr) {
      done_.push_back(add_fresh(next, side));
    } else {
      open_.push_back({next, check_callable(next[0].symbol("the name of a function")), 1});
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
    const std::span arguments = std::span(done_).last(call.size() - 1);
    const NodeId node = table != nullptr
                            ? add_table_call(*table, arguments, call.span())
                            : add_primitive_call(call[0].text(), arguments, call.span());
    done_.resize(done_.size() - arguments.size());
    done_.push_back(node);
  }
  return done_.back();
}

NodeId Expressions::add_atom(Form form, Side side) {
  if (form.is_name()) {
    return add_name(form, side);
  }
  const Value literal = literal_value(context_.values(), form);
  return add_constant(literal.sort, literal.word, form.span());
}

NodeId Expressions::add_fresh(Form call, Side side) {
  if (side == Side::Query) {
    call.fail("`unstable-fresh!` makes a class, so a query cannot use it");
  }
  fresh_.push_back(read_fresh(context_, call));
  return push({Node::Kind::Fresh, call.span(), to_u32(fresh_.size() - 1)}, fresh_.back().sort);
}

NodeId Expressions::add_name(Form form, Side side) {
  const std::string_view name = form.text();
  const Names& names = context_.scope.names;
  const bool is_wildcard = side == Side::Query && form.is("_");
  if (const auto found =
          variables_.empty() || is_wildcard ? variables_.end() : variables_.find(name);
      found != variables_.end()) {
    const NodeId use = push({Node::Kind::Alias, form.span(), found->second}, kAnySort);
    links_[use].parent = found->second;
    return use;
  }
  const Meaning* meaning = names.meaning(name);
  if (const auto* global = std::get_if<Global>(meaning)) {
    return add_constant(global->sort, global->id, form.span());
  }
  if (std::get_if<TableId>(meaning) != nullptr) {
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
  const NodeId variable = push({Node::Kind::Variable, form.span()}, kAnySort);
  if (!is_wildcard) {
    bind({name, form.span()}, variable);
  }
  return variable;
}

NodeId Expressions::add_parameter(std::string_view name, Span place, SortId sort) {
  return variables_[name] = push({Node::Kind::Variable, place}, sort);
}

void Expressions::bind(Symbol name, NodeId value) {
  const Names& names = context_.scope.names;
  if (const Meaning* meaning = names.meaning(name.text);
      meaning != nullptr && *meaning > Meaning(kRationalSort)) {
    names.check_free(name);
  }
  if (names.has_had_dollar() && names.find<Global>(std::string("$").append(name.text)) != nullptr) {
    name.fail(
        fmt::format("the variable `{0}` would shadow the global `${0}`; rename it, or write `${0}`",
                    abbreviate(name.text)));
  }
  if (context_.strict && name.text.starts_with('$')) {
    name.fail(fmt::format("`{}` is not a global, so under --strict-mode it may not start with `$`",
                          abbreviate(name.text)));
  }
  if (!variables_.emplace(name.text, value).second) {
    name.fail(fmt::format("`{}` is already bound in this rule", abbreviate(name.text)));
  }
}

// Returns the table that it names, or null for a primitive.
const TableId* Expressions::check_callable(Symbol callee) const {
  const Scope& scope = context_.scope;
  const std::string_view name = callee.text;
  const auto* table = scope.names.find<TableId>(name);
  if (table != nullptr || name == "unstable-fn" || !scope.catalog.overloads(name).empty()) {
    return table;
  }
  if (const std::string_view kind = scope.names.kind_of(name); !kind.empty()) {
    callee.fail(fmt::format("`{}` is {}, not a function", abbreviate(name), kind));
  }
  if (name == "=") {
    callee.fail("`=` can only be a whole fact of a query; an action joins classes with `union`");
  }
  std::vector<std::string_view> known = scope.names.all<TableId>();
  std::ranges::copy(scope.catalog.names(), std::back_inserter(known));
  const std::string hint = missing_sort_hint(name);
  callee.fail(fmt::format("unknown function `{}`{}", abbreviate(name),
                          hint.empty() ? suggestion(name, known) : hint));
}

NodeId Expressions::add_call(Symbol callee, std::span<const NodeId> arguments) {
  const TableId* table = check_callable(callee);
  return table != nullptr ? add_table_call(*table, arguments, callee.place)
                          : add_primitive_call(callee.text, arguments, callee.place);
}

NodeId Expressions::add_table_call(TableId table, std::span<const NodeId> arguments, Span place) {
  const Schema& schema = context_.graph().schema(table);
  if (arguments.size() != schema.arity()) {
    throw error_at(
        place, fmt::format("`{}` takes {} argument{}, but is given {}", schema.name, schema.arity(),
                           schema.arity() == 1 ? "" : "s", arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    require_sort(arguments[i], schema.columns[i]);
  }
  return push_call({Node::Kind::Table, place, index_of(table)}, arguments, schema.result());
}

}  // namespace roe
