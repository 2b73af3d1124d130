#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "rewrite/match/join.h"

namespace roe {

/// Keeps the answers of a query's connected parts by their keys, for one variant of a search.
///
/// A join asks it where partial matches multiply. Each part is then joined once for each key, a
/// partial match is dropped if any of its parts has no answer, and the others go on through the
/// answers of one part. So an acyclic query costs about its input and its output.
///
/// Only the earliest unfinished join may change it, so it does the same on any number of threads.
class PartCache {
 public:
  /// A node of the plan at which the cache has been tried.
  struct Site {
    std::vector<Var> live;  ///< The bound variables that are still needed.
    std::vector<Part*> parts;
    Part* joined = nullptr;     ///< The one through whose answers a partial match goes on.
    std::optional<Table> seen;  ///< Their values so far, if repeats may be skipped.
    std::int64_t credit = 0;    ///< The work saved, less the work spent.
    double least_forecast = 0;  ///< It only grows, so later joins can read it early.
  };

  struct Request {
    std::span<Choice> choices;
    const Word* values;  ///< Those of `Site::live`, for each item of the block.
    double forecast;
    std::uint16_t edge;  ///< For the choices that now stand for a part's answers.
    const Poll& poll;
    Workers& workers;
  };

  /// Call for each search, and then `clear` for each variant.
  void prepare(const JoinSetting& setting) { setting_ = setting; }
  void clear() {
    if (!sites_[0].empty()) {
      sites_ = {};
      shelves_.clear();
    }
  }

  bool is_worth_trying(const PlanNode& node, bool is_in_part, double forecast) const;
  Site& site(PlanNode& node, bool is_in_part);

  /// Drops the choices that can lead to nothing new, and returns how many are left.
  std::uint32_t consult(Site& site, const Request& request);

  /// The rows that choices of this part's answers stand for.
  const Buffer<Word>& answers(const Part& part) const { return shelves_.at(part.start.next).words; }

  /// How many times an answer was used again, over its whole life.
  std::uint64_t hits() const { return hits_; }

 private:
  struct Entry {
    RowRange rows;
    std::int64_t work;
  };

  // The answers of one part.
  struct Shelf {
    explicit Shelf(std::uint32_t key_size) : keys(key_size) {}

    Table keys;  // Its rows are numbered like `entries`.
    std::vector<Entry> entries;
    Buffer<Word> words;
    RowId answers = 0;
  };

  class Recorder;

  bool has_repeats(const Part& part) const;
  bool is_only_tested(const Part& part) const;
  std::int64_t first_credit(const Site& site) const;
  bool may_match(Site& site, Choice& choice, const Request& request);
  bool is_repeat(Site& site, Key values);
  std::optional<RowRange> recall(Site& site, Part& part, Key values, const Request& request);
  bool fill(Shelf& shelf, Part& part, Key key, const Request& request);

  JoinSetting setting_;
  std::array<std::unordered_map<const PlanNode*, Site>, 2> sites_;  // Outside parts, and in them.
  std::unordered_map<const PlanNode*, Shelf> shelves_;              // By the start of their part.
  std::deque<Join> joins_;                                          // By depth.
  std::size_t depth_ = 0;
  std::size_t room_ = 0;  // In words.
  std::size_t work_ = 0;
  std::size_t unpolled_work_ = 0;
  std::uint64_t hits_ = 0;
  std::vector<Word> key_;
};

}  // namespace roe
