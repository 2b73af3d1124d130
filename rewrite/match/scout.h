#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rewrite/match/search_setting.h"

namespace roe {

class Cursor;

/// Lets a search learn from its work where the step with the fewest rows is the wrong one to take.
///
/// When a step's rows are proving costly and give no match, the scout takes another of the node's
/// steps, for a fraction of the work that seems to lie ahead. If it finds that there is no match,
/// the rest is spared, and that step is tried first the next time. Otherwise the node is left alone
/// for longer and longer. A scout reports no matches, so their order does not depend on it.
class Scout {
 public:
  Scout();
  Scout(const Scout&) = delete;
  Scout& operator=(const Scout&) = delete;
  ~Scout();

  struct Request {
    const SearchSetting& setting;
    Key bindings;
    const Edge& taken;
    std::uint64_t work_ahead;
    const Poll& poll;
    Workers* alone;
  };

  /// A conflict of the node that the edge leaves, if it shows that the node has no match.
  std::optional<std::uint64_t> refute(const Request& request);

  /// Makes the node or the index that the last attempt lacked. Not safe beside other cursors.
  void unblock(Workers& workers);

  void forget();

  /// The steps taken since the last call.
  std::size_t take_steps() { return std::exchange(steps_, 0); }

 private:
  struct Lesson {
    std::uint32_t rival = 0;  // The edge to try.
    std::uint32_t wait = 0;   // The requests to turn down first.
    std::uint32_t penalty = 1;
  };

  std::optional<std::uint64_t> try_edge(const Request& request, Edge& edge);

  std::vector<Lesson> lessons_;  // By node.
  std::unique_ptr<Cursor> cursor_;
  bool is_blocked_ = false;
  std::size_t steps_ = 0;
};

}  // namespace roe
