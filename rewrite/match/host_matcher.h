#pragma once

#include <list>

#include "rewrite/match/cursor.h"
#include "rewrite/match/matcher.h"

namespace roe {

/// Matches on the live tables, through their cached indexes. A search starts on one thread and
/// spreads only if it turns out long; matches come in the same order either way.
class HostMatcher final : public Matcher {
 public:
  explicit HostMatcher(Workers& workers) : workers_(workers) {}

  std::string_view name() const override { return "cpu"; }
  void search(EGraph& graph, const Search& search, MatchSink& sink) override;

 private:
  bool run_alone(const Poll& poll, MatchSink& sink);
  bool run_shared(const Poll& poll, MatchSink& sink);
  void pick_runnable();
  Cursor& spare();

  Workers& workers_;
  std::vector<AgedRows> atoms_;
  std::vector<RowRange> ranges_;
  std::list<Cursor> cursors_;  // In the order of their matches.
  std::list<Cursor> spares_;
  std::vector<std::list<Cursor>::iterator> runnable_;
  std::size_t unpolled_steps_ = 0;
  std::uint64_t variants_ = 0;  // Searched so far.
  bool stays_alone_ = false;
};

}  // namespace roe
