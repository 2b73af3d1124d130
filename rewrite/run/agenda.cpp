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

// A list that has only gained rules at its end is extended. It is taken out meanwhile, so that a
// failure leaves none half made.
RuleList& Agenda::list_of(RulesetId ruleset) {
  RuleList& list = lists_[ruleset];
  if (list.book_version != run_.engine.rules.version()) {
    std::vector<RuleId> rules = run_.engine.rules.rules_of(ruleset);
    if (run_.options.leaves_out) {
      std::erase_if(rules, std::ref(run_.options.leaves_out));
    }
    RuleList made = std::exchange(list, {});
    if (std::ranges::mismatch(made.rules, rules).in1 != made.rules.end()) {
      made = {};
    }
    extend(made, std::move(rules));
    made.ruleset = ruleset;
    list = std::move(made);
  }
  return list;
}

RuleList Agenda::list_of(std::vector<RuleId> rules) const {
  RuleList list;
  extend(list, std::move(rules));
  return list;
}

// `rules` begin with those that the list has.
void Agenda::extend(RuleList& list, std::vector<RuleId> rules) const {
  for (const RuleId id : std::span(rules).subspan(list.rules.size())) {
    const RuleBook::Entry& entry = run_.engine.rules[id];
    const bool is_naive = entry.rule.naive || run_.options.naive;
    list.waker.add(id, entry, is_naive);
    list.direct = list.direct && !entry.observes_pending_rows;
    list.has_naive = list.has_naive || is_naive;
    list.can_retract = list.can_retract || entry.can_retract;
  }
  list.rules = std::move(rules);
  list.work = {};
  list.book_version = run_.engine.rules.version();
  list.quiet_at.reset();
}

// The same text means the same query as long as it has the same givens, and they the same values.
Epoch Agenda::failed_at(const Schedule::Until& until) {
  constexpr std::size_t kMostFailures = 256;
  if (failures_.size() > kMostFailures && !failures_.contains(until.text)) {
    failures_.clear();
  }
  const Query& query = until.query;
  Failure& failure = failures_[until.text];
  if (std::vector<Word> values = run_.state().values_of(query.givens);
      values != failure.values || query.givens != failure.givens || !query.is_pure()) {
    failure = {query.givens, std::move(values)};
  }
  return failure.epoch;
}

// The entry is gone if a device has failed during the search.
void Agenda::set_failed_at(const Schedule::Until& until, Epoch epoch) {
  if (const auto failure = failures_.find(until.text); failure != failures_.end()) {
    failure->second.epoch = epoch;
  }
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
  failures_.clear();
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.waker.forget();
  }
}

void Agenda::rewind() {
  forget_epochs();
  for (auto& entry : lists_) {
    entry.second.work = {};
  }
}

void Agenda::leave_scope(const RuleBook::Mark& rules) {
  failures_.clear();
  if (rules != run_.engine.rules.mark()) {
    compiled_.resize(std::min(compiled_.size(), rules.rules));
    full_queries_.erase(full_queries_.lower_bound(RuleId{to_u32(rules.rules)}),
                        full_queries_.end());
    lists_.clear();
  }
  for (auto& entry : lists_) {
    entry.second.quiet_at.reset();
    entry.second.waker.forget_scopes(run_.engine.scopes.size() - 1);
    entry.second.work = {};
  }
}

}  // namespace roe
