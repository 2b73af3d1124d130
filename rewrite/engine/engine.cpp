#include "rewrite/engine/engine.h"

namespace roe {

void Engine::open_scope(Workers& workers) {
  scopes.push_back(
      {{}, progress.size(), history ? std::optional(history->mark()) : std::nullopt, laws});
  try {
    graph.open_scope(workers);
  } catch (...) {
    scopes.pop_back();
    throw;
  }
}

void Engine::close_scope(Workers& workers) {
  graph.close_scope(workers);
  Scope& scope = scopes.back();
  progress.resize(scope.rules_with_progress);
  for (auto& [id, earlier] : scope.progress) {
    progress[index_of(id)] = std::move(earlier);
  }
  if (history && scope.history) {
    history->take_back(*scope.history);
  }
  laws = std::move(scope.laws);
  scopes.pop_back();
}

}  // namespace roe
