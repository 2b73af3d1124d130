#include "rewrite/match/part_cache.h"

#include <limits>

#include "support/scoped.h"

namespace roe {

// Takes the answers for one key.
class PartCache::Recorder final : public MatchSink {
 public:
  // With no `width`, and without repeats, it wants only one.
  Recorder(Shelf& shelf, std::size_t width, bool skips_repeats, std::size_t& room)
      : shelf_(shelf), width_(width), room_(room) {
    if (skips_repeats) {
      distinct_.emplace(to_u32(width_));
    }
  }

  bool take(Key words, std::size_t count) override {
    for (std::size_t i = 0; i < count && room_ != 0; ++i) {
      const Key answer = words.subspan(i * width_, width_);
      if (distinct_ && distinct_->find(answer) != kNoRow) {
        continue;
      }
      shelf_.words.append(answer);
      ++shelf_.answers;
      room_ -= std::min(room_, width_ + 1);
      if (distinct_ && width_ == 0) {
        return false;
      }
      if (distinct_) {
        distinct_->append(answer, kUnit);
      }
    }
    return room_ != 0;
  }

 private:
  Shelf& shelf_;
  std::size_t width_;
  std::size_t& room_;
  std::optional<Table> distinct_;
};

[[gnu::noinline]] bool PartCache::is_worth_trying(const PlanNode& node, bool is_in_part,
                                                  double forecast) const {
  const auto& sites = sites_[is_in_part ? 1 : 0];
  const auto found = sites.find(&node);
  return depth_ < setting_.search->thresholds.cached_depth &&
         (found == sites.end() || forecast >= found->second.least_forecast);
}

[[gnu::noinline]] PartCache::Site& PartCache::site(PlanNode& node, bool is_in_part) {
  const Search& search = *setting_.search;
  if (sites_[0].empty()) {
    room_ = std::min<std::size_t>(search.thresholds.cached_words + setting_.graph->sealed_words(),
                                  Table::kMaxRows);
  }
  const auto [found, is_new] = sites_[is_in_part ? 1 : 0].try_emplace(&node);
  Site& site = found->second;
  if (!is_new) {
    return site;
  }
  const bool skips = search.skips_repeats && !is_in_part;
  site.live = search.plan.live_vars(node, skips ? search.plan.query().outputs : std::vector<Var>());
  if (skips && !search.plan.is_determined(node, site.live)) {
    site.seen.emplace(to_u32(site.live.size()));
  }
  const std::span<Part> parts = search.plan.parts_of(node);
  for (Part& part : parts) {
    if (!is_only_tested(part) && (part.key_can_repeat || has_repeats(part))) {
      site.parts.push_back(&part);
    }
  }
  site.joined = site.parts.empty() ? nullptr : site.parts.front();
  for (Part& part : parts) {
    if (is_only_tested(part) && part.key_can_repeat && parts.size() > 1) {
      site.parts.push_back(&part);
    }
  }
  site.credit = first_credit(site);
  if (site.parts.empty() && !site.seen) {
    site.least_forecast = std::numeric_limits<double>::infinity();
  }
  return site;
}

bool PartCache::has_repeats(const Part& part) const {
  return setting_.search->skips_repeats && part.hides_variables;
}

// An index already holds the answers of one atom, and a join takes one row where any would do.
bool PartCache::is_only_tested(const Part& part) const {
  return part.is_one_atom && (!has_repeats(part) || part.outputs.empty());
}

std::int64_t PartCache::first_credit(const Site& site) const {
  return setting_.search->thresholds.first_credit *
         std::max<std::int64_t>(1, std::ssize(site.parts));
}

bool PartCache::is_repeat(Site& site, Key values) {
  if (!site.seen) {
    return false;
  }
  site.credit -= setting_.search->thresholds.recall_work;
  if (site.seen->find(values) != kNoRow) {
    ++hits_;
    return true;
  }
  if (room_ != 0) {
    site.seen->append(values, kUnit);
    room_ -= std::min(room_, values.size() + 3);
  }
  return false;
}

// NOLINTBEGIN(misc-no-recursion): parts lie at most `cached_depth` deep.

// An item with a single row does not multiply, so it is left alone.
[[gnu::noinline]] std::uint32_t PartCache::consult(Site& site, const Request& request) {
  std::uint32_t kept = 0;
  for (Choice choice : request.choices) {
    const std::int64_t credit = site.credit;
    const std::uint32_t rows = choice.size();
    if (rows > 1 && credit >= 0 && !may_match(site, choice, request)) {
      // What it would have cost is unknown, but more than finding this out.
      site.credit += 3 * std::max<std::int64_t>(0, credit - site.credit) + rows;
    } else {
      request.choices[kept++] = choice;
    }
  }
  if (site.credit < 0) {
    site.least_forecast = 4 * request.forecast;
    site.credit = first_credit(site);
  }
  return kept;
}

// Points the choice at the answers of the site's joined part, if it can.
bool PartCache::may_match(Site& site, Choice& choice, const Request& request) {
  const Key values(request.values + choice.item * site.live.size(), site.live.size());
  if (is_repeat(site, values)) {
    return false;
  }
  for (Part*& part : site.parts) {
    const std::optional<RowRange> answers = recall(site, *part, values, request);
    if (!answers) {
      site.credit = -1;
      return true;
    }
    if (answers->size() == 0) {
      std::swap(part, site.parts.front());  // It is likely to fail again.
      return false;
    }
    if (part == site.joined) {
      choice = {nullptr, answers->begin, answers->end, choice.item, request.edge};
    }
  }
  return true;
}

// Returns nothing if the answers do not fit.
std::optional<RowRange> PartCache::recall(Site& site, Part& part, Key values,
                                          const Request& request) {
  const MatchThresholds& thresholds = setting_.search->thresholds;
  Shelf& shelf = shelves_.try_emplace(part.start.next, to_u32(part.key.size())).first->second;
  key_.clear();
  for (const Var var : part.key) {
    const auto place = std::ranges::lower_bound(site.live, var) - site.live.begin();
    key_.push_back(values[static_cast<std::size_t>(place)]);
  }
  site.credit -= thresholds.recall_work;
  work_ += 1;
  if (const RowId row = shelf.keys.find(key_); row != kNoRow) {
    const auto [rows, work] = shelf.entries[row];
    site.credit += std::max<std::int64_t>(0, work - rows.size());
    ++hits_;
    return rows;
  }
  const std::vector<Word> key = key_;
  const RowId first = shelf.answers;
  const std::size_t work_before = work_;
  if (room_ == 0 || !fill(shelf, part, key, request)) {
    return std::nullopt;
  }
  const Entry entry{{first, shelf.answers}, static_cast<std::int64_t>(work_ - work_before)};
  site.credit += (entry.work - entry.rows.size()) / 8 - thresholds.miss_work;
  shelf.keys.append(key, kUnit);
  shelf.entries.push_back(entry);
  room_ -= std::min(room_, key.size() + 8);
  return entry.rows;
}

// Adds the part's answers for one key. Returns false if they do not fit.
bool PartCache::fill(Shelf& shelf, Part& part, Key key, const Request& request) {
  const Search& search = *setting_.search;
  joins_.resize(std::max(joins_.size(), depth_ + 1));
  Join& join = joins_[depth_];
  const ScopedValue deeper(depth_, depth_ + 1);
  Recorder recorder(shelf, is_only_tested(part) ? 0 : part.outputs.size(),
                    has_repeats(part) || is_only_tested(part), room_);
  join.prepare(setting_);
  join.start(part, key, shelf.entries.size() + 1);
  for (bool wants_more = true; wants_more && !join.is_done();) {
    const std::size_t work =
        join.run(search.thresholds.block_rows, Join::Right::Caching, request.poll, request.workers);
    wants_more = join.flush(recorder);
    work_ += work;
    unpolled_work_ += work;
    if (unpolled_work_ >= search.thresholds.fuel && request.poll) {
      unpolled_work_ = 0;
      request.poll();
    }
  }
  return room_ != 0;
}

// NOLINTEND(misc-no-recursion)

}  // namespace roe
