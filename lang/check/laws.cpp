#include "lang/check/laws.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace roe {

std::optional<Law> declared_law(const Values& values, const TableDeclaration& table,
                                std::span<const SortId> columns) {
  if (!table.commutes) {
    if (table.associates) {
      throw error_at(
          *table.associates,
          ":associative needs :commutative too; write a rewrite for associativity alone");
    }
    return std::nullopt;
  }
  const std::span<const SortId> arguments = columns.first(columns.size() - 1);
  const auto is_twice = [&](SortId sort) { return std::ranges::count(arguments, sort) == 2; };
  const std::string name = abbreviate(table.name.text);
  SortId sort = columns.back();
  if (!is_twice(sort) && table.associates) {
    throw error_at(
        *table.associates,
        fmt::format("an associative constructor has exactly two arguments of its own sort, "
                    "and `{}` has {} of sort {}",
                    name, std::ranges::count(arguments, sort), abbreviate(values.sort(sort).name)));
  }
  if (!is_twice(sort)) {
    std::vector<SortId> pairs;
    std::ranges::copy_if(arguments, std::back_inserter(pairs), is_twice);
    if (pairs.size() != 2) {
      throw error_at(
          *table.commutes,
          fmt::format("a commutative constructor has exactly two arguments of its own sort, "
                      "or else of one other sort, and `{}` has {}",
                      name, pairs.empty() ? "no such pair" : "several such pairs"));
    }
    sort = pairs.front();
  }
  const auto first = std::ranges::find(arguments, sort);
  const auto second = std::find(first + 1, arguments.end(), sort);
  return Law{.first = static_cast<std::uint32_t>(first - arguments.begin()),
             .second = static_cast<std::uint32_t>(second - arguments.begin()),
             .is_associative = table.associates.has_value(),
             .is_declared = true};
}

// A variable's number is also its column among the outputs, and its register.
std::vector<Rule> rules_of_law(const EGraph& graph, TableId table, Span place) {
  const Schema& schema = graph.schema(table);
  if (!schema.law) {
    return {};
  }
  const Law law = *schema.law;
  const auto rule_over = [&](std::string_view what, std::vector<SortId> sorts) {
    Rule rule{.name = fmt::format("{} is {}", schema.name, what),
              .span = place,
              .query = {},
              .output_sorts = std::move(sorts),
              .action = {}};
    for (Var& var = rule.query.var_count; var < rule.output_sorts.size(); ++var) {
      rule.query.outputs.push_back(rule.action.input(var));
    }
    for (Var var = 0; var < schema.arity(); ++var) {
      const std::string name = var == law.first    ? "a"
                               : var == law.second ? "b"
                                                   : fmt::format("argument{}", var + 1);
      rule.variables.push_back({name, var, schema.columns[var]});
    }
    std::vector<Var>& vars = rule.query.atoms.emplace_back(Query::Atom{table, {}}).vars;
    vars.resize(schema.columns.size());
    std::iota(vars.begin(), vars.end(), 0);
    return rule;
  };
  std::vector<Rule> rules;
  Rule& commutes = rules.emplace_back(rule_over("commutative", schema.columns));
  const std::vector<Var> pair = commutes.query.atoms.front().vars;
  commutes.action.on_table(Action::Op::AddTo, table, law.swapped(pair), place);
  if (law.is_associative) {
    const auto node = [&](Var left, Var right, Var result) {
      std::vector<Var> vars = pair;
      vars[law.first] = left;
      vars[law.second] = right;
      vars.back() = result;
      return vars;
    };
    std::vector<SortId> sorts = schema.columns;
    sorts.insert(sorts.end(), 2, schema.result());
    Rule& associates = rules.emplace_back(rule_over("associative", std::move(sorts)));
    const Var third = pair.back() + 1;
    const Var root = third + 1;
    associates.variables.push_back({"c", third, schema.result()});
    associates.query.atoms.push_back({table, node(pair.back(), third, root)});
    const std::vector<Var> inner = node(law.second, third, 0);
    const Register made = associates.action.on_table(Action::Op::Add, table,
                                                     std::span(inner).first(schema.arity()), place);
    associates.action.on_table(Action::Op::AddTo, table, node(law.first, made, root), place);
  }
  return rules;
}

}  // namespace roe
