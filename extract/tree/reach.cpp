#include "extract/tree/reach.h"

#include <array>
#include <limits>
#include <map>

#include "support/distinct.h"

namespace roe {
namespace {

class ReachWalk {
 public:
  explicit ReachWalk(EGraph& graph) : graph_(graph) {}

  std::optional<Reach> run(std::span<const Value> roots, std::size_t most_steps,
                           const OnlyRow& only_row) {
    for (const Value root : roots) {
      meet(root);
    }
    const std::size_t root_count = met_.size();
    for (std::size_t next = 0; next < met_.size(); ++next) {
      const Value value = met_[next];
      if (value.word >= kPooled) {
        take_elements(value);
      } else if (const auto row =
                     only_row && next >= root_count ? only_row(value.word) : std::nullopt) {
        take(*row);
      } else {
        take_rows(value, most_steps);
      }
      if (reach_.steps > most_steps) {
        return std::nullopt;
      }
    }
    return std::move(reach_);
  }

 private:
  struct Maker {
    TableId table;
    const ColumnIndex* by_result;
  };

  void meet(Value value) {
    if (graph_.values().holds_classes(value.sort) && seen_.find({&value.word, 1}) == kNoRow) {
      seen_.append({&value.word, 1}, kUnit);
      met_.push_back(value);
    }
  }

  void take(LiveGraph::Row row) {
    reach_.rows.push_back(row);
    const Table& table = graph_.table(row.table);
    for (std::uint32_t column = 0; column < table.arity(); ++column) {
      meet({graph_.schema(row.table).columns[column], table.value(row.row, column)});
    }
    ++reach_.steps;
  }

  void take_elements(Value container) {
    const Key words = graph_.values().words(container.word);
    for (std::size_t i = 0; i < words.size(); ++i) {
      meet({graph_.values().element_sort(container.sort, words, i), words[i]});
    }
    reach_.steps += words.size();
  }

  void take_rows(Value a_class, std::size_t most_steps) {
    const std::vector<Maker>& makers = makers_of(a_class);
    reach_.steps += makers.size() / 8;
    for (const auto [id, by_result] : makers) {
      const Table& table = graph_.table(id);
      for (const RowId row : by_result->find(a_class.word)) {
        if (reach_.steps <= most_steps && row < table.sealed() && !table.is_dead(row) &&
            !table.is_subsumed(row)) {
          take({id, row});
        }
      }
    }
  }

  const std::vector<Maker>& makers_of(Value a_class) {
    const std::span<const TableId> users = graph_.tables_using(a_class.sort);
    if (users.size() >= TableUses::kLeastTables &&
        graph_.table_uses().catch_up(graph_, users.size() / 16)) {
      tables_.clear();
      graph_.table_uses().list_makers(a_class.word, tables_);
      keep_distinct(tables_);
      few_makers_.clear();
      list_makers(a_class.sort, tables_, few_makers_);
      return few_makers_;
    }
    const auto [entry, is_new] = makers_.try_emplace(a_class.sort);
    if (is_new) {
      list_makers(a_class.sort, users, entry->second);
    }
    return entry->second;
  }

  void list_makers(SortId sort, std::span<const TableId> tables, std::vector<Maker>& makers) {
    for (const TableId id : tables) {
      if (index_of(id) >= graph_.table_count() || graph_.table(id).sealed() == 0) {
        continue;
      }
      if (const Schema& schema = graph_.schema(id);
          schema.makes_terms() && schema.result() == sort) {
        Workers alone;
        makers.push_back({id, &graph_.index(id, std::array{schema.arity()}, alone, {})});
      }
    }
  }

  EGraph& graph_;
  Reach reach_;
  Table seen_{1};
  std::vector<Value> met_;
  std::map<SortId, std::vector<Maker>> makers_;
  std::vector<TableId> tables_;
  std::vector<Maker> few_makers_;  // Those of one class.
};

}  // namespace

std::optional<Reach> find_reach(EGraph& graph, std::span<const Value> roots, std::size_t most_steps,
                                const OnlyRow& only_row) {
  return roots.size() > most_steps ? std::nullopt
                                   : ReachWalk(graph).run(roots, most_steps, only_row);
}

std::size_t steps_worth_taking(const EGraph& graph) {
  constexpr std::size_t kFewRows = 512;
  const std::size_t scanned = graph.sealed_rows() + graph.table_count() / 4;
  return scanned <= kFewRows ? 0 : scanned / 8;
}

LiveGraph reached_part(EGraph& graph, std::span<const Value> roots, bool is_exact) {
  const std::optional<Reach> reach = find_reach(
      graph, roots, is_exact ? std::numeric_limits<std::size_t>::max() : steps_worth_taking(graph));
  return reach ? LiveGraph(graph, roots, reach->rows) : LiveGraph(graph, roots);
}

}  // namespace roe
