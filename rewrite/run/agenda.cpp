#include "rewrite/run/agenda.h"

#include <algorithm>

namespace roe {

void Agenda::update() {
  compiled_.resize(std::min(compiled_.size(), run_.engine.rules.rule_count()));
  for (std::size_t id = compiled_.size(); id < run_.engine.rules.rule_count(); ++id) {
    compiled_.push_back({SmallQuery::suits(run_.engine.rules[RuleId{to_u32(id)}].rule.query)});
  }
  run_.engine.progress.resize(run_.engine.rules.rule_count());
}

RuleList& Agenda::list_of(RulesetId ruleset) {
  RuleList& list = lists_[ruleset];
  if (list.book_version != run_.engine.rules.version()) {
    std::vector<RuleId> rules = run_.engine.rules.rules_of(ruleset);
    if (run_.options.leaves_out) {
      std::erase_if(rules, std::ref(run_.options.leaves_out));
    }
    list = list_of(std::move(rules));
    list.ruleset = ruleset;
  }
  return list;
}

RuleList Agenda::list_of(std::vector<RuleId> rules) const {
  RuleList list;
  list.rules = std::move(rules);
  list.waker = RuleWaker(run_.engine.rules, list.rules, run_.options.naive);
  list.book_version = run_.engine.rules.version();
  for (const RuleId id : list.rules) {
    list.direct = list.direct && !run_.engine.rules[id].observes_pending_rows;
    list.has_naive = list.has_naive || run_.engine.rules[id].rule.naive || run_.options.naive;
    list.can_retract = list.can_retract || run_.engine.rules[id].can_retract;
  }
  return list;
}

void Agenda::begin_iteration() {
  searched_.clear();
  searched_globals_.clear();
  state_ = &run_.state();
  epoch_ = state_->epoch();
}

// The template gets the concrete type of the host's state, which avoids virtual calls.
std::optional<Epoch> Agenda::unseen_since(RuleId id, const RuleProgress& progress) {
  return state_ != &run_.host_state ? unseen_since(*state_, id, progress)
                                    : unseen_since(run_.host_state, id, progress);
}

template <class State>
std::optional<Epoch> Agenda::unseen_since(State& graph, RuleId id, const RuleProgress& progress) {
  const RuleBook::Entry& entry = run_.engine.rules[id];
  if (run_.engine.laws.has_taken(id)) {
    return std::nullopt;
  }
  Epoch newest = 0;
  for (const TableId table : entry.tables) {
    if (graph.live_rows(table) == 0) {
      return std::nullopt;
    }
    newest = std::max(newest, graph.newest_epoch(table));
  }
  if (names_cleared_global(run_.graph, entry.rule.query.givens)) {
    return std::nullopt;
  }
  const auto value = [&](GlobalId global) { return graph.global(global); };
  if (!progress.has_run || entry.rule.naive || run_.options.naive ||
      !std::ranges::equal(entry.globals, progress.globals, {}, value)) {
    return 0;
  }
  return newest > progress.epoch ? std::optional(progress.epoch) : std::nullopt;
}

const Query& Agenda::query_of(RuleId id) {
  const Query& query = run_.engine.rules[id].rule.query;
  return run_.engine.history ? full_queries_.try_emplace(id, with_all_outputs(query)).first->second
                             : query;
}

Plan& Agenda::plan(RuleId id) {
  std::unique_ptr<Plan>& plan = compiled_[index_of(id)].plan;
  if (!plan) {
    plan = std::make_unique<Plan>(query_of(id));
  }
  return *plan;
}

const SmallQuery& Agenda::small_query(RuleId id) {
  std::unique_ptr<SmallQuery>& small = compiled_[index_of(id)].small;
  if (!small) {
    small = std::make_unique<SmallQuery>(query_of(id));
  }
  return *small;
}

void Agenda::note_searched(RuleId id, RuleProgress& progress, bool may_have_matched) {
  if (const std::vector<GlobalId>& globals = run_.engine.rules[id].globals; !globals.empty()) {
    progress.globals.reserve(globals.size());
    for (const GlobalId global : globals) {
      searched_globals_.push_back(state_->global(global));
    }
  }
  searched_.push_back({id, &progress, may_have_matched});
  run_.engine.keep_progress(id);
}

// This must not fail, since the graph has been committed.
void Agenda::commit_progress(bool made_duplicates) {
  const Word* globals = searched_globals_.data();
  for (const auto [id, progress, may_have_matched] : searched_) {
    progress->has_run = true;
    progress->epoch = epoch_;
    progress->may_have_matched = may_have_matched;
    progress->made_duplicates = made_duplicates;
    if (const std::size_t count = run_.engine.rules[id].globals.size(); count != 0) {
      progress->globals.assign(globals, globals + count);
      globals += count;
    }
  }
}

void Agenda::forget_epochs() {
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.waker.forget();
  }
}

void Agenda::rewind() {
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.waker.forget();
    entry.second.work = {};
  }
}

void Agenda::keep_rules(std::size_t count) {
  compiled_.resize(std::min(compiled_.size(), count));
  full_queries_.erase(full_queries_.lower_bound(RuleId{to_u32(count)}), full_queries_.end());
  lists_.clear();
}

}  // namespace roe
