#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "lang/api/session.h"

namespace roe::search {

inline detail::Session& session_of(const Graph& graph) {
  return detail::Access::resident_session(graph.rules());
}

/// Rules, which are only read, and the graphs of theirs that no call is using. Reusing a graph
/// spares a call its allocations and its query plans.
class GraphPool {
 public:
  explicit GraphPool(Rules rules) : rules_(std::move(rules)) {}

  const Rules& rules() const { return rules_; }

  /// A graph that holds only the rules' own terms.
  Graph take();
  void give_back(Graph graph);

  /// Both of those, without the pool.
  void renew(Graph& graph) const;

 private:
  struct Idle {
    std::thread::id last_user;
    Graph graph;
  };

  bool rewind(Graph& graph) const;

  Rules rules_;
  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace roe::search
