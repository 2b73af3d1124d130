#include "rewrite/engine/engine.h"

namespace roe {

void Engine::open_scope(Workers& workers) {
  const std::size_t outer = scopes.size();
  laws.open_scope();
  try {
    scopes.push_back(
        {{}, progress.size(), history ? std::optional(history->mark()) : std::nullopt});
    graph.open_scope(workers);
  } catch (...) {
    scopes.resize(outer);
    laws.close_scope(workers);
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
  scopes.pop_back();
  laws.close_scope(workers);
}

}  // namespace roe
