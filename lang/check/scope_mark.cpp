#include "lang/check/scope_mark.h"

namespace roe {

void ScopeMark::take_back(Context& context) const {
  Scope& scope = context.scope;
  const SortId first_sort{to_u32(graph_.sorts)};
  scope.names.take_back(names_);
  scope.catalog.take_back(primitives_);
  scope.relation_sorts.erase(scope.relation_sorts.lower_bound(first_sort),
                             scope.relation_sorts.end());
  scope.redirections.erase(scope.redirections.lower_bound(first_sort), scope.redirections.end());
  scope.older_constructors.erase(
      scope.older_constructors.lower_bound(TableId{to_u32(graph_.tables)}),
      scope.older_constructors.end());
  if (scope.callees.size() != callees_) {
    std::erase_if(scope.callees, [&](const auto& entry) { return entry.second >= graph_.callees; });
  }
  scope.fresh_tables = fresh_tables_;
  context.graph().take_back(graph_);
  context.engine.rules.take_back(rules_);
  context.journal.resize(journal_);
}

}  // namespace roe
