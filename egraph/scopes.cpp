// Going back to an earlier graph: by undoing what a scope has changed, or from a copy.

#include <ranges>

#include "egraph/egraph.h"

namespace roe {

// The rows from before a scope are not compacted within it, so that is done first.
void EGraph::open_scope(Workers& workers) {
  compact(workers);
  scopes_.push_back({.declared = declared(),
                     .classes = classes_.size(),
                     .values = values_.pool().size(),
                     .merges = recorded_merges().size(),
                     .input_rows = {},
                     .epoch = epoch_,
                     .sealed_size = sealed_size_,
                     .sealed_nodes = sealed_nodes_,
                     .retired_classes = retired_classes_,
                     .collect_at = collect_at_,
                     .laws_version = laws_version_,
                     .has_cost_tables = has_cost_tables_,
                     .sees_order_of_unions = sees_order_of_unions_,
                     .renews_subsumed_rows = renews_subsumed_rows_,
                     .most_rows_per_class = most_rows_per_class_,
                     .united = united_,
                     .unfinished_costs = unfinished_costs_});
  scopes_.back().input_rows = input_rows_.push_mark();
}

// Call before a table changes. One that was declared in the scope just goes with it.
void EGraph::mark(TableId id) {
  std::size_t& marked = states_[index_of(id)].scopes;
  if (marked != scopes_.size() && index_of(id) < scopes_.back().declared.tables) {
    std::vector<std::pair<TableId, std::size_t>>& tables = scopes_.back().tables;
    if (tables.size() == tables.capacity()) {
      tables.reserve(2 * tables.size() + 4);
    }
    tables_[index_of(id)].push_mark();
    tables.emplace_back(id, std::exchange(marked, scopes_.size()));
  }
}

void EGraph::close_scope(Workers& workers) {
  if (scopes_.back().start) {
    restore(EGraph(*scopes_.back().start));
    return;
  }
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  sealed_size_ = scope.sealed_size;
  if (!scope.schemas.empty() || !scope.unfinished_costs.empty() || !unfinished_costs_.empty()) {
    changed_classes_.stop();
  }
  for (std::size_t index = scope.declared.tables; index < tables_.size(); ++index) {
    note_changed_classes(TableId{to_u32(index)}, {}, 0);
  }
  for (const auto& [id, marked] : scope.tables) {
    note_changed_classes(id, table(id).marked_flaggings(), table(id).marked_rows());
    tables_[index_of(id)].pop_mark(workers);
    states_[index_of(id)].scopes = marked;
  }
  for (const Word word : scope.displaced) {
    word < kPooled ? classes_.unsettle(word) : containers_.restore(word);
  }
  classes_.truncate(committed_classes_ = scope.classes);
  containers_.truncate(values_.pool(), scope.values);
  values_.pool().truncate(scope.values);
  if (origins_) {
    origins_->truncate(scope.classes);
    origins_->truncate_merges(scope.merges);
  }

  for (const auto& [name, id] : scope.cleared_globals) {
    cleared_globals_.erase(id);
    named_globals_.emplace(name, id);
  }
  for (const std::string& name : scope.named_globals) {
    named_globals_.erase(name);
  }
  for (auto& [id, earlier] : scope.schemas | std::views::reverse) {
    if (index_of(id) < schemas_.size()) {
      schemas_[index_of(id)] = std::move(earlier);
    }
  }
  take_back(scope.declared);
  if (laws_version_ != scope.laws_version) {
    list_laws();
  }

  input_rows_.pop_mark(scope.input_rows);
  commit_log_.truncate(scope.epoch);
  table_uses_.truncate(scope.epoch);
  epoch_ = scope.epoch;
  sealed_nodes_ = scope.sealed_nodes;
  retired_classes_ = scope.retired_classes;
  collect_at_ = scope.collect_at;
  laws_version_ = scope.laws_version;
  has_cost_tables_ = scope.has_cost_tables;
  sees_order_of_unions_ = scope.sees_order_of_unions;
  renews_subsumed_rows_ = scope.renews_subsumed_rows;
  most_rows_per_class_ = scope.most_rows_per_class;
  united_ = std::move(scope.united);
  unfinished_costs_ = std::move(scope.unfinished_costs);
  index_version_ = ++version_;
  flag_log_.stop();
}

void EGraph::set_scope_start(EGraph earlier) {
  scopes_.back().start = std::make_shared<const EGraph>(std::move(earlier));
}

RowId EGraph::rows_before_scope(TableId id) const {
  if (scopes_.empty() || index_of(id) >= scopes_.back().declared.tables) {
    return 0;
  }
  return states_[index_of(id)].scopes == scopes_.size() ? table(id).marked_rows()
                                                        : table(id).sealed();
}

void EGraph::set_rows_before_scope(TableId id, RowId rows) {
  if (!scopes_.empty() && index_of(id) < scopes_.back().declared.tables) {
    tables_[index_of(id)].fix_rows(rows);
    states_[index_of(id)].scopes = scopes_.size();
  }
}

// Call before a change that cannot be undone piece by piece.
void EGraph::keep_scope_start(Workers& workers) {
  if (!scopes_.empty() && !scopes_.back().start) {
    EGraph earlier(*this);
    earlier.close_scope(workers);
    set_scope_start(std::move(earlier));
  }
}

void EGraph::restore(EGraph&& earlier) {
  earlier.index_version_ = earlier.version_ = version_ + 1;
  earlier.embedder_ = embedder_;
  earlier.flag_log_ = std::move(flag_log_);
  earlier.flag_log_.stop();
  earlier.changed_classes_.stop();
  *this = std::move(earlier);
}

void EGraph::rewind(const EGraph& earlier) {
  constexpr std::size_t kMostKeptWords = 4096;
  if (classes_.size() > kMostKeptWords || sealed_size_.words > kMostKeptWords) {
    restore(EGraph(earlier));
    return;
  }
  const std::uint64_t version = version_;
  Embedder* const embedder = embedder_;
  FlagLog flag_log = std::move(flag_log_);
  *this = earlier;
  index_version_ = version_ = version + 1;
  embedder_ = embedder;
  flag_log_ = std::move(flag_log);
  flag_log_.stop();
  changed_classes_.stop();
}

}  // namespace roe
