#include "rewrite/laws/law_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/distinct.h"

namespace roe {
namespace {

// A row of a rewrite whose sides use one table: its arguments and then its result, as variables.
// The right side's inner node has the variable after the query's last.
using Node = std::vector<Var>;

struct Sides {
  TableId table;
  std::vector<Node> left = {};  // The root last.
  std::vector<Node> right = {};
};

std::optional<Sides> sides_of(const Rule& rule) {
  const Query& query = rule.query;
  if (query.atoms.empty() || query.atoms.size() > 2 || !query.computations.empty() ||
      !query.givens.empty()) {
    return std::nullopt;
  }
  Sides sides{query.atoms.front().table};
  for (const Query::Atom& atom : query.atoms) {
    if (atom.table != sides.table) {
      return std::nullopt;
    }
    sides.left.push_back(atom.vars);
  }
  const std::span<const Action::Instruction> code = rule.action.code();
  for (const Action::Instruction& step : code) {
    if (step.op == Action::Op::Input) {
      continue;
    }
    if (step.op != (&step == &code.back() ? Action::Op::AddTo : Action::Op::Add) ||
        step.table() != sides.table) {
      return std::nullopt;
    }
    Node& node = sides.right.emplace_back();
    for (const Register operand : rule.action.operands(step)) {
      node.push_back(code[operand].op == Action::Op::Input ? query.outputs[code[operand].subject]
                                                           : query.var_count);
    }
    node.resize(sides.left.front().size(), query.var_count);
  }
  const bool fits = sides.right.size() == sides.left.size() &&
                    sides.right.back().back() == sides.left.back().back();
  return fits ? std::optional(sides) : std::nullopt;
}

std::optional<Law> commutativity_in(const Sides& sides, std::uint32_t var_count) {
  const Node& left = sides.left.front();
  std::vector<std::uint32_t> moved;
  for (std::uint32_t column = 0; column < left.size(); ++column) {
    if (left[column] != sides.right.front()[column]) {
      moved.push_back(column);
    }
  }
  if (sides.left.size() != 1 || var_count != left.size() || moved.size() != 2) {
    return std::nullopt;
  }
  const Law law{moved[0], moved[1]};
  return law.swapped(left) == sides.right.front() ? std::optional(law) : std::nullopt;
}

// The operand that stands outside the inner node, and then all three in order. Empty unless the
// side is two nested nodes with the attributes of `model`.
std::vector<Var> grouping_of(const std::vector<Node>& side, const Law& law, const Node& model) {
  const Node& inner = side.front();
  const Node& root = side.back();
  for (std::size_t column = 0; column + 1 < model.size(); ++column) {
    if (!law.is_operand(column) &&
        (inner[column] != model[column] || root[column] != model[column])) {
      return {};
    }
  }
  if ((root[law.first] == inner.back()) == (root[law.second] == inner.back())) {
    return {};
  }
  const Var outside = root[root[law.first] == inner.back() ? law.second : law.first];
  std::vector<Var> grouping = {outside, outside, inner[law.first], inner[law.second]};
  std::sort(grouping.begin() + 1, grouping.end());
  return grouping;
}

// Beside commutativity, any rule that moves a third operand into a pair gives associativity.
bool is_associativity(const Sides& sides, std::uint32_t var_count, const Law& law) {
  const Node& root = sides.left.back();
  if (sides.left.size() != 2 || var_count != root.size() + 2) {
    return false;
  }
  const std::vector<Var> before = grouping_of(sides.left, law, root);
  const std::vector<Var> after = grouping_of(sides.right, law, root);
  return !before.empty() && !after.empty() && before.front() != after.front() &&
         std::equal(before.begin() + 1, before.end(), after.begin() + 1);
}

// The laws make a node's orders and groupings alike, so nothing may single one out.
std::string obstacle_to(const EGraph& graph, const RuleBook& book, std::span<const RuleId> rules,
                        TableId table) {
  const std::optional<TableId> costs = graph.schema(table).cost_table;
  if (costs && graph.table(*costs).live() != 0) {
    return "some of its nodes have costs of their own";
  }
  for (const RuleId id : rules) {
    for (const Action::Instruction& step : book[id].rule.action.code()) {
      const bool retracts = step.op == Action::Op::Remove || step.op == Action::Op::Subsume;
      if ((retracts && step.table() == table) ||
          (step.op == Action::Op::Write && step.table() == costs)) {
        return fmt::format("the rule {} {} its nodes", abbreviate(label_of(book[id].rule)),
                           retracts ? "deletes or subsumes" : "sets the costs of");
      }
    }
  }
  return "";
}

}  // namespace

std::vector<StatedLaw> find_stated_laws(const EGraph& graph, const RuleBook& book,
                                        std::span<const RuleId> rules,
                                        const std::function<bool(RuleId)>& counts) {
  std::vector<StatedLaw> stated;
  std::vector<std::pair<RuleId, Sides>> others;
  for (const RuleId id : rules) {
    const std::optional<Sides> sides = sides_of(book[id].rule);
    if (!sides || graph.schema(sides->table).law.value_or(Law()).is_declared || !counts(id)) {
      continue;
    }
    const std::optional<Law> law = commutativity_in(*sides, book[id].rule.query.var_count);
    const auto known = std::ranges::find(stated, sides->table, &StatedLaw::table);
    if (!law) {
      others.emplace_back(id, *sides);
    } else if (known == stated.end()) {
      stated.push_back(
          {sides->table, *law, {id}, {}, obstacle_to(graph, book, rules, sides->table)});
    } else if (known->law == *law) {
      known->commuting.push_back(id);
    }
  }
  for (const auto& [id, sides] : others) {
    const auto known = std::ranges::find(stated, sides.table, &StatedLaw::table);
    if (known != stated.end() &&
        is_associativity(sides, book[id].rule.query.var_count, known->law)) {
      known->law.is_associative = true;
      known->associating.push_back(id);
    }
  }
  return stated;
}

std::string describe(const EGraph& graph, const RuleBook& book, const StatedLaw& stated) {
  std::vector<std::string> labels;
  for (const std::vector<RuleId>* rules : {&stated.commuting, &stated.associating}) {
    for (const RuleId id : *rules) {
      labels.push_back(on_one_line(abbreviate(label_of(book[id].rule))));
    }
  }
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return fmt::format("`{}` is commutative{}, by {}", abbreviate(graph.schema(stated.table).name),
                     stated.law.is_associative ? " and associative" : "", fmt::join(labels, ", "));
}

std::string blame_laws(const EGraph& graph, const RuleBook& book,
                       const std::function<std::uint64_t(RuleId)>& matches_of) {
  constexpr double kLargeShare = 0.25;
  const auto total = [&](std::span<const RuleId> rules) {
    double matches = 0;
    std::ranges::for_each(rules,
                          [&](RuleId id) { matches += static_cast<double>(matches_of(id)); });
    return matches;
  };
  const std::vector<RuleId> rules = rules_in_rulesets(book);
  double by_laws = 0;
  std::vector<std::string> names;
  for (const StatedLaw& stated :
       find_stated_laws(graph, book, rules, [](RuleId /*id*/) { return true; })) {
    if (total(stated.associating) != 0 && stated.obstacle.empty() &&
        !graph.schema(stated.table).law) {
      by_laws += total(stated.commuting) + total(stated.associating);
      names.push_back(fmt::format("`{}`", abbreviate(graph.schema(stated.table).name)));
    }
  }
  return by_laws > kLargeShare * total(rules)
             ? fmt::format(
                   "{:.0f}% of the matches only reorder or regroup {}, which --modulo-ac avoids",
                   100 * by_laws / total(rules), fmt::join(names, ", "))
             : "";
}

std::vector<RuleId> rules_in_rulesets(const RuleBook& book) {
  std::vector<RuleId> rules;
  for (std::uint32_t index = 0; index < book.ruleset_count(); ++index) {
    if (!book.is_combined(RulesetId{index})) {
      std::ranges::copy(book.rules_of(RulesetId{index}), std::back_inserter(rules));
    }
  }
  keep_distinct(rules);
  return rules;
}

bool states_unit(const Rule& rule, TableId table, const Law& law) {
  const Query& query = rule.query;
  if (query.atoms.empty() || query.atoms.back().table != table || query.outputs.size() != 2 ||
      rule.action.code().size() != 3 || rule.action.code().back().op != Action::Op::Unite) {
    return false;
  }
  const std::vector<Var>& root = query.atoms.back().vars;
  const auto keeps = [&](Var operand, Var other) {
    const bool is_leaf = query.atoms.size() == 1
                             ? other < query.givens.size()
                             : query.atoms.size() == 2 && query.atoms[0].table != table &&
                                   query.atoms[0].vars.back() == other;
    return is_leaf &&
           std::ranges::is_permutation(query.outputs, std::array{operand, root.back()}) &&
           (query.atoms.size() == 1 || std::ranges::count(query.atoms[0].vars, operand) == 0);
  };
  return keeps(root[law.first], root[law.second]) || keeps(root[law.second], root[law.first]);
}

bool is_unit_of(EGraph& graph, const Rule& rule, Word id) {
  const Query& query = rule.query;
  const Query::Atom& leaf = query.atoms.front();
  const auto is_given = [&](Var var) { return var < query.givens.size(); };
  if (query.atoms.size() == 1) {
    return std::ranges::any_of(leaf.vars, [&](Var var) {
      return is_given(var) && value_of(graph, query.givens[var]) == id;
    });
  }
  const Table& table = graph.table(leaf.table);
  Workers alone;
  return std::ranges::any_of(
      graph.index(leaf.table, std::array{table.arity()}, alone, {}).find(id), [&](RowId row) {
        for (std::uint32_t column = 0; column < table.arity(); ++column) {
          const Var var = leaf.vars[column];
          if (is_given(var) && value_of(graph, query.givens[var]) != table.value(row, column)) {
            return false;
          }
        }
        return true;
      });
}

bool needs_cycles(const Rule& rule, TableId table, const Law& law) {
  const auto is_cycle = [&](const auto& row) {
    return row.back() == row[law.first] || row.back() == row[law.second];
  };
  const auto looks_for = [&](const Query::Atom& atom) {
    return atom.table == table && is_cycle(atom.vars);
  };
  // Two inputs may be one variable of the query.
  const auto makes = [&](const Action::Instruction& step) {
    if (step.op != Action::Op::AddTo || step.table() != table) {
      return false;
    }
    std::vector<std::uint32_t> row;
    for (const Register operand : rule.action.operands(step)) {
      const Action::Instruction& source = rule.action.code()[operand];
      row.push_back(source.op == Action::Op::Input ? rule.query.outputs[source.subject] : ~operand);
    }
    return is_cycle(row);
  };
  return std::ranges::any_of(rule.query.atoms, looks_for) ||
         std::ranges::any_of(rule.action.code(), makes);
}

}  // namespace roe
