#include "extract/negative_costs.h"

#include <fmt/core.h>

#include "extract/best_terms.h"
#include "extract/tree/reach.h"
#include "support/source.h"

namespace roe {
namespace {

// The constructor's call, with each argument's best term.
std::string call_text(EGraph& graph, const Schema& schema, Key key) {
  constexpr std::uint64_t kMostShownBytes = 1 << 16;
  std::vector<Value> arguments(key.size());
  std::ranges::transform(schema.columns, key, arguments.begin(),
                         [](SortId sort, Word word) { return Value{sort, word}; });
  BestTerms terms(reached_part(graph, arguments));
  std::string text = "(" + schema.name;
  for (const Value argument : arguments) {
    const std::optional<BestTerms::Term> term = terms.best(argument);
    const bool is_shown = term && terms.dag().text_bytes(term->id) <= kMostShownBytes;
    text += " " + (is_shown ? abbreviate(terms.dag().to_string(term->id)) : "...");
  }
  return text + ")";
}

}  // namespace

const std::string& NegativeCosts::warning(EGraph& graph) {
  if (graph.has_unfinished_costs()) {
    version_ = 0;
    return warning_ =
               "a run ended before `set-cost` had reached every row; those that it has not "
               "reached are passed over, or have their declared cost if they are the input's";
  }
  if (version_ == graph.version()) {
    return warning_;
  }
  std::string warning;
  std::size_t count = 0;
  const std::size_t tables = graph.has_cost_tables() ? graph.table_count() : 0;
  for (std::uint32_t index = 0; index < tables; ++index) {
    const Schema& schema = graph.schema(TableId{index});
    if (!schema.cost_table) {
      continue;
    }
    const Table& costs = graph.table(*schema.cost_table);
    for (RowId row = costs.first_after(read_up_to_); row < costs.sealed(); ++row) {
      const std::int64_t cost = costs.is_dead(row) ? 0 : graph.values().to_i64(costs.result(row));
      if (cost < 0 && count++ == 0) {
        warning = fmt::format("`set-cost` gave {} the cost {}, which is ignored: it is negative",
                              call_text(graph, schema, costs.key(row)), cost);
      }
    }
  }
  warning_ = count > 1 ? fmt::format("{} ({} rows have such a cost)", warning, count) : warning;
  version_ = graph.version();
  read_up_to_ = count == 0 ? graph.epoch() : 0;
  return warning_;
}

}  // namespace roe
