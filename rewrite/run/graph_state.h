#pragma once

#include "rewrite/rule/query.h"

namespace roe {

/// What scheduling needs to know of a graph's committed state, wherever its rows are.
class GraphState {
 public:
  virtual ~GraphState() = default;

  virtual Epoch epoch() const = 0;
  virtual EGraph::Size size() const = 0;
  virtual std::size_t leader_count() const = 0;
  virtual std::uint32_t live_rows(TableId id) const = 0;
  virtual Epoch newest_epoch(TableId id) const = 0;
  virtual Word global(GlobalId id) = 0;

  std::vector<std::uint32_t> live_rows_by_table(const EGraph& graph) const {
    std::vector<std::uint32_t> rows(graph.table_count());
    for (std::uint32_t table = 0; table < rows.size(); ++table) {
      rows[table] = live_rows(TableId{table});
    }
    return rows;
  }

  Word value_of(const Given& given) {
    const Word* literal = std::get_if<Word>(&given);
    return literal != nullptr ? *literal : global(std::get<GlobalId>(given));
  }

  std::vector<Word> values_of(std::span<const Given> givens) {
    std::vector<Word> values;
    values.reserve(givens.size());
    for (const Given& given : givens) {
      values.push_back(value_of(given));
    }
    return values;
  }
};

class HostState final : public GraphState {
 public:
  explicit HostState(EGraph& graph) : graph_(graph) {}

  Epoch epoch() const override { return graph_.epoch(); }
  EGraph::Size size() const override { return graph_.size(); }
  std::size_t leader_count() const override { return graph_.leader_count(); }
  std::uint32_t live_rows(TableId id) const override { return graph_.table(id).live_when_sealed(); }
  Epoch newest_epoch(TableId id) const override { return graph_.table(id).newest_epoch(); }
  Word global(GlobalId id) override { return graph_.global(id); }

 private:
  EGraph& graph_;
};

}  // namespace roe
