#include "extract/tree/reach.h"

#include <array>
#include <limits>
#include <map>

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
    const std::vector<Maker>& makers = makers_of(a_class.sort);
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

  const std::vector<Maker>& makers_of(SortId sort) {
    const auto [entry, is_new] = makers_.try_emplace(sort);
    for (const TableId id : is_new ? graph_.tables_using(sort) : std::span<const TableId>()) {
      const Schema& schema = graph_.schema(id);
      if (schema.makes_terms() && schema.result() == sort && graph_.table(id).sealed() != 0) {
        Workers alone;
        entry->second.push_back({id, &graph_.index(id, std::array{schema.arity()}, alone, {})});
      }
    }
    return entry->second;
  }

  EGraph& graph_;
  Reach reach_;
  Table seen_{1};
  std::vector<Value> met_;
  std::map<SortId, std::vector<Maker>> makers_;
};

}  // namespace

std::optional<Reach> find_reach(EGraph& graph, std::span<const Value> roots, std::size_t most_steps,
                                const OnlyRow& only_row) {
  return roots.size() > most_steps ? std::nullopt
                                   : ReachWalk(graph).run(roots, most_steps, only_row);
}

std::size_t steps_worth_taking(const EGraph& graph) {
  constexpr std::size_t kFewRows = 512;
  return graph.sealed_rows() <= kFewRows ? 0 : graph.sealed_rows() / 8;
}

LiveGraph reached_part(EGraph& graph, std::span<const Value> roots, bool is_exact) {
  const std::optional<Reach> reach = find_reach(
      graph, roots, is_exact ? std::numeric_limits<std::size_t>::max() : steps_worth_taking(graph));
  return reach ? LiveGraph(graph, roots, reach->rows) : LiveGraph(graph, roots);
}

}  // namespace roe
