#include "lang/output/plan_text.h"

#include <fmt/format.h>

#include "egraph/values/value_text.h"
#include "rewrite/engine/history.h"
#include "rewrite/match/plan.h"

namespace roe {
namespace {

// A compiled query has no names, so variables get letters in the order in which they appear.
class VariableNames {
 public:
  VariableNames(const EGraph& graph, const Query& query) : names_(query.var_count) {
    const std::vector<SortId> sorts = variable_sorts(graph, query);
    for (Var var = 0; var < query.givens.size(); ++var) {
      const Word* literal = std::get_if<Word>(&query.givens[var]);
      names_[var] = literal != nullptr ? describe(graph.values(), sorts[var], *literal) : "$global";
    }
  }

  std::string of(std::span<const Var> vars) {
    constexpr std::size_t kLetters = 26;
    std::string text;
    for (const Var var : vars) {
      if (names_[var].empty()) {
        names_[var] = fmt::format("{:c}{}", static_cast<char>('a' + named_ % kLetters),
                                  named_ < kLetters ? "" : std::to_string(named_ / kLetters));
        ++named_;
      }
      text += ' ' + names_[var];
    }
    return text;
  }

  std::string call(std::string_view head, std::span<const Var> vars, bool shows_result) {
    const std::string arguments = of(vars.first(vars.size() - 1));
    return fmt::format("({}{}){}", head, arguments, shows_result ? " =" + of(vars.last(1)) : "");
  }

 private:
  std::vector<std::string> names_;
  std::size_t named_ = 0;
};

std::string describe_step(const EGraph& graph, const Query& query, const Step& step,
                          std::span<const std::uint32_t> live_rows, VariableNames& names) {
  if (step.computes()) {
    const auto& [primitive, vars, span] = query.computations[step.item];
    return (step.kind == Step::Kind::Compute ? "compute " : "unpack ") +
           names.call(primitive.name, vars, primitive.result != kUnitSort);
  }
  const Schema& schema = graph.schema(step.table);
  const std::string atom =
      names.call(schema.name, query.atoms[step.item].vars, schema.kind != TableKind::Relation);
  if (step.kind == Step::Kind::Lookup) {
    return "look up " + atom;
  }
  const std::uint32_t rows = live_rows[index_of(step.table)];
  return step.kind == Step::Kind::Scan
             ? fmt::format("scan {}, {} rows", atom, rows)
             : fmt::format("probe {} by{}, among {} rows", atom, names.of(step.key_vars), rows);
}

}  // namespace

std::vector<std::string> describe_plan(const EGraph& graph, const Query& query,
                                       std::span<const std::uint32_t> live_rows) {
  Plan plan(query);
  plan.refresh(graph, live_rows);
  VariableNames names(graph, query);
  std::vector<std::string> lines;
  for (PlanNode* node = &plan.follow(plan.start(kNoAtom)); !node->edges.empty();
       node = &plan.follow(node->edges.front())) {
    lines.push_back(describe_step(graph, query, *node->edges.front().step, live_rows, names));
    if (node->edges.size() > 1) {
      lines.back() += fmt::format(" (or whichever of {} atoms has the fewest)", node->edges.size());
    }
  }
  return lines;
}

}  // namespace roe
