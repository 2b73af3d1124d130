#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "roe/pass/optimizer.h"
#include "rules/rule_files.h"

namespace roe::test {
namespace {

constexpr int kNull = -1;

using Record = std::map<std::string, int>;

// What a term of any sort means. An operand gives its value, and a predicate 0 for false, 1 for
// unknown and 2 for true.
struct Meant {
  std::set<std::string> columns = {};
  std::multiset<Record> rows = {};
  std::function<int(const Record&)> on_row = {};
  bool is_well_formed = true;
};

bool has_columns(const Meant& whole, const Meant& part) {
  return std::ranges::includes(whole.columns, part.columns);
}

// The same contents for the same name, with repeats and nulls.
std::multiset<Record> table_rows(const Term& name, const std::set<std::string>& columns) {
  std::minstd_rand random(name.hash());
  std::multiset<Record> rows;
  for (int i = 0; i < 3; ++i) {
    Record row;
    for (const std::string& column : columns) {
      row[column] = static_cast<int>(random() % 7 + 1) / 2 - 1;
    }
    rows.insert(row);
  }
  rows.insert(*rows.rbegin());
  return rows;
}

std::function<int(const Record&)> row_function(const Term& call, const std::vector<Meant>& in) {
  const std::string op = call.op().name();
  if (in.empty()) {
    return [op, call](const Record& row) {
      if (op == "Column" || op == "Literal") {
        return op == "Column" ? row.at(call[0].as_string()) : static_cast<int>(call[0].as_i64());
      }
      return op == "Always" ? 2 : 0;
    };
  }
  return [op, left = in[0].on_row, right = in[1].on_row](const Record& row) {
    const int a = left(row);
    const int b = right(row);
    if (op == "Both" || op == "Either") {
      return op == "Both" ? std::min(a, b) : std::max(a, b);
    }
    return a == kNull || b == kNull ? 1 : 2 * static_cast<int>(op == "Equal" ? a == b : a < b);
  };
}

// `out` comes with the columns of all arguments.
void evaluate_relation(const Term& call, const std::vector<Meant>& in, Meant& out) {
  const std::string& op = call.op().name();
  out.rows = op == "Table" ? table_rows(call[0], out.columns) : in.back().rows;
  if (op == "Distinct") {
    const std::set distinct(out.rows.begin(), out.rows.end());
    out.rows = {distinct.begin(), distinct.end()};
  } else if (op == "UnionAll") {
    out.is_well_formed = in[0].columns == in[1].columns;
    out.rows.insert(in[0].rows.begin(), in[0].rows.end());
  } else if (op == "Project") {
    out.is_well_formed = has_columns(in[1], in[0]);
    out.columns = in[0].columns;
    for (Record row : std::exchange(out.rows, {})) {
      std::erase_if(row, [&](const auto& field) { return !out.columns.contains(field.first); });
      out.rows.insert(row);
    }
  } else if (op == "Join") {
    Meant sides = in[1];
    sides.columns.insert(in[2].columns.begin(), in[2].columns.end());
    out.is_well_formed = has_columns(sides, in[0]) &&
                         sides.columns.size() == in[1].columns.size() + in[2].columns.size();
    for (const Record& right : std::exchange(out.rows, {})) {
      for (Record row : in[1].rows) {
        row.insert(right.begin(), right.end());
        out.rows.insert(row);
      }
    }
  } else if (op == "Filter") {
    out.is_well_formed = has_columns(in[1], in[0]);
  }
  if ((op == "Filter" || op == "Join") && out.is_well_formed) {
    std::erase_if(out.rows, [&](const Record& row) { return in[0].on_row(row) != 2; });
  }
}

Meant meaning_of(const Term& term) {
  return fold<Meant>(term, [](const Term& call, const std::vector<Meant>& in) {
    Meant out;
    for (const Meant& argument : in) {
      out.columns.insert(argument.columns.begin(), argument.columns.end());
      out.is_well_formed = out.is_well_formed && argument.is_well_formed;
    }
    const std::string sort = call.sort().value_or(Sort::unit()).name();
    if (sort == "Relation" && out.is_well_formed) {
      evaluate_relation(call, in, out);
    } else if (sort != "Relation") {
      for (const Term& argument : call.args()) {
        if (argument.kind() == Term::Kind::String) {
          out.columns.insert(argument.as_string());
        }
      }
      out.on_row = row_function(call, in);
    }
    return out;
  });
}

bool mean_the_same(const Term& left, const Term& right) {
  const Meant a = meaning_of(left);
  const Meant b = meaning_of(right);
  if (!b.is_well_formed || a.columns != b.columns || a.rows != b.rows) {
    return false;
  }
  return !a.on_row || std::ranges::all_of(table_rows(left, a.columns), [&](const Record& row) {
    return a.on_row(row) == b.on_row(row);
  });
}

// Whether random parts fit together is left to chance, so each instance draws on few columns.
class RandomQueries {
 public:
  explicit RandomQueries(const Rules& rules) : rules_(rules) {}

  std::vector<Term> instances(const Term& left) {
    std::vector<Term> found;
    for (int tries = 0; tries < 3000 && found.size() < 25; ++tries) {
      const Term instance = random_instances(left, 1, [this](const Term&, const Sort& sort) {
        return rules_.parse(part(sort.name()));
      })[0];
      if (meaning_of(instance).is_well_formed) {
        found.push_back(instance);
      }
    }
    return found;
  }

 private:
  std::string pick(const std::vector<std::string>& texts) {
    return texts[random_() % texts.size()];
  }
  std::string column() { return pick({"\"a\"", "\"b\"", "\"c\""}); }
  std::string number() { return pick({"0", "1", "2"}); }
  std::string columns() { return "(set-of " + column() + pick({"", "", " " + column()}) + ")"; }
  std::string operand() {
    return pick({"(Column " + column() + ")", "(Literal " + number() + ")"});
  }

  std::string part(const std::string& sort) {
    if (sort == "Relation") {
      return "(Table " + pick({"\"r\" ", "\"s\" ", "\"t\" "}) + columns() + ")";
    }
    if (sort == "Predicate") {
      return pick({"(Equal", "(Less"}) + " (Column " + column() + ") " + operand() + ")";
    }
    return sort == "Columns" ? columns() : sort == "Operand" ? operand() : number();
  }

  const Rules& rules_;
  std::minstd_rand random_;
};

TEST(RelationalRules, BothSidesOfEveryRuleGiveTheSameBag) {
  const RuleFile file("relational", "(rewrite (UnionAll r r) r)");
  RandomQueries queries(file.without_rewrites);
  const auto instances = [&](const Term& left) { return queries.instances(left); };
  EXPECT_THAT(faulty_rewrites(file, instances, mean_the_same),
              testing::ElementsAre(testing::StartsWith("(rewrite (UnionAll r r) r) takes")));
}

TEST(RelationalRules, PushAFilterBelowAJoinAndAProjection) {
  const Rules rules = Rules::shipped("relational");
  const Op table = rules.op("Table");
  const Op filter = rules.op("Filter");
  // A filter is cheap only on a table, where an index can serve it.
  const auto cost = [&](const Graph& graph, const Term& node) {
    const auto is_table = [&](const Term& input) { return input.is(table); };
    if (node.is(filter)) {
      return std::ranges::any_of(graph.nodes(node[1]), is_table) ? 0.0 : 100.0;
    }
    return 1.0;
  };
  const Term query = rules.parse(R"(
      (Filter (Less (Column "a") (Literal 1))
              (Project (set-of "a" "c")
                       (Join (Equal (Column "b") (Column "c"))
                             (Table "r" (set-of "a" "b")) (Table "s" (set-of "c"))))))");
  const Result best = Optimizer(rules, {.cost = cost}).optimize(query);
  EXPECT_THAT(best.term.to_string(),
              testing::HasSubstr(R"((Filter (Less (Column "a") (Literal 1)) (Table "r")"));
  EXPECT_TRUE(mean_the_same(query, best.term));
}

}  // namespace
}  // namespace roe::test
