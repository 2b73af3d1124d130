#include "pass/search/graph_pool.h"

#include <algorithm>

namespace roe::search {

Graph GraphPool::take() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return Graph(rules_);
  }
  // A thread's own last graph is still in its core's cache.
  const auto own =
      std::ranges::find(idle_.rbegin(), idle_.rend(), std::this_thread::get_id(), &Idle::last_user);
  const auto found = own == idle_.rend() ? idle_.begin() : std::prev(own.base());
  Graph graph = std::move(found->graph);
  idle_.erase(found);
  return graph;
}

bool GraphPool::rewind(Graph& graph) const {
  return session_of(graph).rewind(detail::Access::session(rules_));
}

void GraphPool::give_back(Graph graph) {
  if (rewind(graph)) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back({std::this_thread::get_id(), std::move(graph)});
  }
}

void GraphPool::renew(Graph& graph) const {
  if (!rewind(graph)) {
    graph = Graph(rules_);
  }
}

}  // namespace roe::search
