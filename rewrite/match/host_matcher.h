#pragma once

#include <list>

#include "rewrite/match/part_cache.h"

namespace roe {

/// Matches on the live tables, through their cached indexes.
///
/// A search is a queue of joins in the order of their matches. It starts as one join on one thread,
/// and is split only if it turns out long. Matches come in the same order either way.
class HostMatcher final : public Matcher {
 public:
  /// How often each way of saving work was taken, over the matcher's life.
  struct Counts {
    std::uint64_t matches = 0;
    std::uint64_t variants = 0;
    std::uint64_t plain_searches = 0;  ///< In place of semi-naive variants.
    std::uint64_t work = 0;            ///< Rows looked at outside the cache.
    std::uint64_t splits = 0;
    std::uint64_t cache_hits = 0;
  };

  explicit HostMatcher(Workers& workers) : workers_(workers) {}

  std::string_view name() const override { return "cpu"; }
  void search(EGraph& graph, const Search& search, MatchSink& sink) override;

  Counts counts() const {
    Counts counts = counts_;
    counts.cache_hits = cache_.hits();
    return counts;
  }

 private:
  bool join_ground_atoms(const EGraph& graph, const Search& search);
  bool run_queue(const Search& search, bool may_share, MatchSink& sink);
  bool list_runnable(const Search& search);
  void run_listed(const Search& search);
  std::size_t run_alone(Join& join, std::size_t fuel, Join::Right right, const Search& search);
  Join& spare() { return spares_.empty() ? spares_.emplace_back() : spares_.front(); }

  Workers& workers_;
  Buffer<AgedRows> atoms_;
  Buffer<Word> constants_;
  std::vector<RowRange> ranges_;
  PartCache cache_;
  std::list<Join> queue_;
  std::list<Join> spares_;
  std::vector<std::list<Join>::iterator> runnable_;
  std::size_t unpolled_work_ = 0;
  Counts counts_;
};

}  // namespace roe
