#include "lang/check/declarations.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/check/laws.h"
#include "lang/check/overloads.h"
#include "lang/check/rule_compiler.h"
#include "rewrite/rule/defined_primitive.h"

namespace roe {
namespace {

constexpr std::string_view kCostPrefix = "cost_table_";

// A function `cost_table_F` from the constructor F's arguments to i64 gives the costs of F's rows,
// whichever of the two is declared first.
void link_cost_table(Context& context, std::string_view newest) {
  const std::string_view name =
      newest.substr(newest.starts_with(kCostPrefix) ? kCostPrefix.size() : 0);
  const auto* costs = context.scope.names.find<TableId>(std::string(kCostPrefix).append(name));
  const auto* constructor = costs != nullptr ? context.scope.names.find<TableId>(name) : nullptr;
  if (constructor == nullptr) {
    return;
  }
  const Schema& of_rows = context.graph().schema(*constructor);
  const Schema& of_costs = context.graph().schema(*costs);
  if (of_rows.kind == TableKind::Constructor && of_costs.result() == kI64Sort &&
      std::ranges::equal(std::span(of_rows.columns).first(of_rows.arity()),
                         std::span(of_costs.columns).first(of_costs.arity()))) {
    context.graph().set_cost_table(*constructor, *costs);
  }
}

TableId add_named_table(Context& context, Span place, Schema schema) {
  const std::span<const Overload> primitives = context.scope.catalog.overloads(schema.name);
  if (!primitives.empty() && primitives.front().primitive.definition) {
    throw error_at(place,
                   fmt::format("`{}` is already the name of a primitive", abbreviate(schema.name)));
  }
  const std::string name = schema.name;
  if (std::string spelling = spelled(name); spelling != name) {
    schema.spelling = std::move(spelling);
  }
  context.scope.names.declare({name, place}, TableId{to_u32(context.graph().table_count())});
  const TableId table = context.graph().add_table(std::move(schema));
  link_cost_table(context, name);
  return table;
}

void add_cost_table(Context& context, Span place, std::string_view constructor,
                    std::vector<SortId> columns) {
  columns.back() = kI64Sort;
  add_named_table(
      context, place,
      {std::string(kCostPrefix).append(constructor), TableKind::Function, std::move(columns)});
}

std::vector<SortId> sorts_named(const Context& context, std::span<const Symbol> names) {
  std::vector<SortId> sorts;
  sorts.reserve(names.size() + 1);
  for (const Symbol name : names) {
    sorts.push_back(context.scope.names.sort(name));
  }
  return sorts;
}

SortId class_sort(const Context& context, Symbol name) {
  const SortId sort = context.scope.names.sort(name);
  if (!context.values().sort(sort).is_class()) {
    name.fail(fmt::format(
        "a constructor's result must be a `datatype` or a plain `sort`; for {} use `function`",
        name.text));
  }
  return sort;
}

void compile_merge(Context& context, const TableDeclaration& table, Schema& schema) {
  const SortId sort = schema.result();
  const auto* expression = std::get_if<Form>(&table.merge);
  const Span place = expression != nullptr ? expression->span() : Span();
  RuleCompiler compiler(context, true);
  const std::vector both = {compiler.add_parameter("old", place, sort),
                            compiler.add_parameter("new", place, sort)};
  const NodeId merged = expression != nullptr
                            ? compiler.add_value(*expression)
                            : compiler.expressions().add_call(std::get<Symbol>(table.merge), both);
  compiler.expressions().require_sort(merged, sort);
  Action action = compiler.finish_action();
  const Register result = compiler.register_of(merged);
  schema.merge_ignores_repeats = merge_ignores_repeats(action, result);
  schema.merge_is_join =
      schema.merge_ignores_repeats && action.code()[result].op == Action::Op::Compute;
  schema.pure_merge = make_pure_merge(action, result, sort);
  schema.merge = make_merge(std::move(action), result);
}

void refuse_recursion(std::string_view name, Form body) {
  for (std::vector pending = {body}; !pending.empty();) {
    const Form form = pending.back();
    pending.pop_back();
    if (form.callee() == name ||
        (form.head() == "unstable-fn" && form.size() > 1 && form[1].text() == quote(name))) {
      form.fail(fmt::format("the primitive `{}` cannot call itself; rules can compute by recursion",
                            abbreviate(name)));
    }
    for (std::size_t i = form.size(); i > 1; --i) {
      pending.push_back(form[i - 1]);
    }
  }
}

}  // namespace

void declare(Context& context, const SortDeclaration& sort) {
  SortInfo info{std::string(sort.name.text), sort.kind, sorts_named(context, sort.parts)};
  context.scope.names.check_free(sort.name);
  const SortId id = context.values().add_sort(std::move(info));
  context.scope.names.declare(sort.name, id);
  context.scope.catalog.add_sort(context.values(), id);
  if (sort.redirection) {
    context.scope.redirections[id] = sort.redirection->text;
  }
}

void declare(Context& context, const TableDeclaration& table) {
  Schema schema{.name = std::string(table.name.text),
                .kind = table.kind,
                .columns = sorts_named(context, table.parameters),
                .hidden = table.hidden};
  if (table.kind == TableKind::Relation) {
    schema.columns.push_back(context.values().add_sort({'@' + schema.name}));
    context.scope.relation_sorts.insert(schema.result());
  } else {
    schema.columns.push_back(schema.is_function() ? context.scope.names.sort(table.result)
                                                  : class_sort(context, table.result));
  }
  if (table.older_form && context.values().sort(schema.result()).is_class()) {
    context.note_older_form(
        *table.older_form,
        "declare a function with no merge option that builds terms with `constructor`");
    schema.kind = TableKind::Constructor;
  } else if (table.older_form) {
    context.note_older_form(*table.older_form, "give a function with no merge option `:no-merge`");
  }
  const bool is_constructor = schema.kind == TableKind::Constructor;
  if (is_constructor) {
    schema.cost = table.cost;
    schema.extractable = table.extractable;
    schema.law = declared_law(context.values(), table, schema.columns);
    if (table.has_dynamic_cost) {
      add_cost_table(context, table.name.place, schema.name, schema.columns);
    }
  } else if (!std::holds_alternative<std::monostate>(table.merge)) {
    compile_merge(context, table, schema);
  }
  const TableId id = add_named_table(context, table.name.place, std::move(schema));
  if (is_constructor && table.older_form) {
    context.scope.older_constructors.insert(id);
  }
}

void declare(Context& context, const RulesetDeclaration& ruleset) {
  Names& names = context.scope.names;
  std::string name(ruleset.name.text);
  if (!ruleset.parts) {
    names.declare(ruleset.name, context.engine.rules.add_ruleset(std::move(name)));
    return;
  }
  std::vector<std::string> children;
  for (const Symbol part : *ruleset.parts) {
    // As in egglog, a name that is still free may be declared later.
    if (names.kind_of(children.emplace_back(part.text)).empty() &&
        context.combines_later_rulesets && !ruleset.has_dynamic_cost) {
      context.journal.back().kind = Declaration::Kind::EarlyCombination;
    } else {
      names.ruleset(part);
    }
  }
  names.declare(ruleset.name,
                context.engine.rules.add_combined(std::move(name), std::move(children)));
}

void declare(Context& context, const PrimitiveDeclaration& primitive) {
  const std::string_view name = primitive.name.text;
  context.scope.names.check_free(primitive.name);
  std::vector<SortId> parameters = sorts_named(context, primitive.parameters);
  check_new_overload(context.scope.catalog, primitive.name, {{name, nullptr, parameters}});
  if (context.scope.catalog.overloads(name).empty()) {
    refuse_recursion(name, primitive.body);
  }
  std::vector<std::string> parameter_names(parameters.size());
  RuleCompiler compiler(context, true);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameter_names[i] = fmt::format("_{}", i);
    compiler.add_parameter(parameter_names[i], primitive.body.span(), parameters[i]);
  }
  const SortId result_sort = context.scope.names.sort(primitive.result);
  const NodeId result = compiler.add_value(primitive.body, result_sort);
  Action body = compiler.finish_action();
  context.scope.catalog.add(define_primitive(std::string(name), std::move(parameters), result_sort,
                                             std::move(body), compiler.register_of(result)));
}

void declare_cost_table(Context& context, TableId constructor, Span place) {
  const Schema& schema = context.graph().schema(constructor);
  add_cost_table(context, place, schema.name, schema.columns);
}

void declare_opaque_constructor(Context& context, const std::string& name, SortId sort) {
  context.journal.push_back({Declaration::Kind::Opaque, {}, {sort}, name});
  add_named_table(context, {}, {.name = name, .columns = {kI64Sort, sort}});
}

GlobalId declare_global(Context& context, Form name, Value value) {
  const std::string text(name.name("a name"));
  context.journal.push_back({Declaration::Kind::Global, name, {value.sort}});
  const GlobalId id = context.graph().add_global(value.sort, value.word, text);
  context.scope.names.declare({text, name.span()}, Global{id, value.sort});
  return id;
}

void declare_class_global(Context& context, const std::string& name, Value value) {
  context.journal.push_back({Declaration::Kind::ClassGlobal, {}, {value.sort}, name});
  context.scope.names.declare(
      {name}, Global{context.graph().add_global(value.sort, value.word), value.sort});
}

TableId declare_anonymous_constant(Context& context, Symbol name, Symbol sort) {
  return context.graph().add_table(
      {.name = std::string(name.text), .columns = {class_sort(context, sort)}});
}

}  // namespace roe
