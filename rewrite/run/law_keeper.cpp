#include "rewrite/run/law_keeper.h"

#include <fmt/core.h>

#include "egraph/laws/carrying.h"
#include "rewrite/laws/law_rules.h"
#include "rewrite/laws/written_sums.h"
#include "rewrite/run/rations.h"
#include "support/distinct.h"
#include "support/scoped.h"

namespace roe {
namespace {

constexpr std::size_t kAll = ~std::size_t{0};

// A search that adds no row would never meet the row limit, so its steps count against it too.
constexpr std::size_t kStepsForARow = 1024;

// These keep programs whose rules never saturate at about the pace that they have without the laws.
constexpr std::size_t kLeastShare = 64;
constexpr std::size_t kRowsForOneOfAShare = 8;
constexpr std::size_t kStepsForAShare = 64;
constexpr std::size_t kRowsForOneOfFastGrowth = 4;
constexpr unsigned kMostWaits = 8;

// A ration grows with the graph, and the pairs of operands grow as its square.
std::size_t steps_for(std::size_t ration) {
  const std::size_t side = std::min<std::size_t>(ration, 1U << 20) + 16;
  return side * side;
}

}  // namespace

void LawKeeper::take_laws(std::span<const RuleId> starting) {
  const RuleBook& book = run_.engine.rules;
  std::vector<RuleProgress>& progress = run_.engine.progress;
  bool has_news = std::exchange(state_.rules_version, book.version()) != book.version();
  progress.resize(book.rule_count());
  for (const RuleId id : state_.untaken.empty() && !has_news ? std::span<RuleId>() : starting) {
    if (book[id].ruleset && (has_news || std::ranges::binary_search(state_.untaken, id))) {
      state_.started.insert(id);
      has_news = true;
    }
  }
  if (!has_news) {
    return;
  }
  std::vector<RuleId> rules = rules_in_rulesets(book);
  if (run_.options.leaves_out) {
    std::erase_if(rules, std::ref(run_.options.leaves_out));
  }
  std::erase_if(state_.waiting, [&](RuleId id) { return !std::ranges::binary_search(rules, id); });
  state_.units.clear();
  state_.untaken.clear();
  state_.is_taken.assign(book.rule_count(), false);
  const auto counts = [&](RuleId id) {
    const bool is_due =
        progress[index_of(id)].has_run || state_.started.contains(id) ||
        (state_.source == LawSource::RulesAsRead && book[id].ruleset == kDefaultRuleset);
    if (state_.source != LawSource::Declarations && !is_due) {
      state_.untaken.push_back(id);
    }
    return state_.source != LawSource::Declarations && is_due;
  };
  std::map<TableId, std::optional<Law>> laws;
  for (const TableId table : run_.graph.law_tables()) {
    const std::optional<Law>& law = run_.graph.schema(table).law;
    laws[table] = law && law->is_declared ? law : std::nullopt;
  }
  for (const StatedLaw& stated : find_stated_laws(run_.graph, book, rules, counts)) {
    if (const auto& on_note = run_.options.on_law) {
      const std::string what = describe(run_.graph, book, stated);
      on_note(stated.obstacle.empty() ? "modulo AC, " + what
                                      : fmt::format("{}, but stays under its rules, because {}",
                                                    what, stated.obstacle));
    }
    if (!stated.obstacle.empty()) {
      continue;
    }
    laws[stated.table] = stated.law;
    for (const RuleId id : stated.commuting) {
      run_.engine.keep_progress(id);
      state_.is_taken[index_of(id)] = progress[index_of(id)].has_run = true;
    }
    for (const RuleId id : stated.associating) {
      state_.is_taken[index_of(id)] = !state_.regroups_by_rules_too;
      run_.engine.keep_progress(id);
      progress[index_of(id)].has_run = true;
    }
  }
  for (const auto& [table, law] : laws) {
    set_law(table, law, rules);
  }
}

void LawKeeper::set_law(TableId table, std::optional<Law> law, std::span<const RuleId> rules) {
  if (law) {
    law->keeps_cycles = std::ranges::any_of(
        rules, [&](RuleId id) { return needs_cycles(run_.engine.rules[id].rule, table, *law); });
    for (const RuleId id : rules) {
      if (states_unit(run_.engine.rules[id].rule, table, *law)) {
        state_.units.emplace_back(table, id);
      }
    }
  }
  if (law != run_.graph.schema(table).law) {
    run_.graph.set_law(table, law);
  }
}

// If the unions meet an error, they are given up for good. Otherwise each later command would meet
// it again.
template <class Body>
void LawKeeper::transact(const Poll& poll, bool adds_classes, const Body& body) {
  EGraph& graph = run_.graph;
  std::optional<History>& history = run_.engine.history;
  Witnesses witnesses;
  const auto is_unit = [this](TableId table, Word id) {
    return std::ranges::any_of(state_.units, [&](const auto& unit) {
      return unit.first == table && is_unit_of(run_.graph, run_.engine.rules[unit.second].rule, id);
    });
  };
  const LawWork work{graph, run_.workers, meter_, history ? &witnesses : nullptr, is_unit};
  const Pool::Keeping collectable(graph.values().pool(), Pool::Keep::Not);
  std::optional<Stop> stop;
  if (history) {
    history->begin();
  }
  try {
    try {
      const WorkMeter::Polling polling(meter_, poll);
      body(work);
    } catch (const Stop& met) {
      stop = met;
    }
    if (history && !(witnesses.swaps.empty() && witnesses.regroupings.empty())) {
      history->note_laws(graph, action_of(witnesses, graph, state_.closure.sums()));
    }
    graph.commit(run_.workers,
                 poll ? Poll([this] { run_.limits.check_command(run_.graph); }) : Poll());
  } catch (const Error& error) {
    graph.roll_back(run_.workers);
    adds_classes ? state_.forget_sums() : void();
    run_.engine.rethrow_with_blame(error);
  } catch (...) {
    graph.roll_back(run_.workers);
    state_.forget_sums();
    throw;
  }
  if (history) {
    history->commit();
  }
  if (stop) {
    throw Stop{*stop};
  }
}

void LawKeeper::settle(const Poll& poll) {
  take_laws();
  while (run_.graph.has_laws()) {
    if (state_.closure.is_obsolete(run_.graph)) {
      state_.forget_sums();
    }
    if (!state_.closure.is_behind(run_.graph)) {
      return;
    }
    transact(poll, false, [this](const LawWork& work) { state_.closure.catch_up(work); });
  }
}

void LawKeeper::follow(const Action& action, Key registers, const Poll& poll) {
  try {
    settle(poll);
    if (run_.graph.has_sums() && !registers.empty()) {
      transact(poll, false, [&](const LawWork& work) {
        note_written_sums(work, state_.closure, action, registers);
      });
      settle(poll);
    }
  } catch (const Stop&) {
    return;  // Whatever needs the rest will meet the limit too.
  }
}

void LawKeeper::change(const std::function<void(const LawWork&, Closure&)>& change,
                       const Poll& poll) {
  settle(poll);
  const Epoch before = run_.graph.epoch();
  finally(
      [&] {
        transact(poll, true, [&](const LawWork& work) { change(work, state_.closure); });
        settle(poll);
      },
      [&] {
        if (run_.options.on_regrouped && run_.graph.epoch() != before) {
          run_.options.on_regrouped();
        }
      });
}

const SumPattern& LawKeeper::pattern_of(RuleId id) {
  patterns_.resize(run_.engine.rules.rule_count());
  std::unique_ptr<SumPattern>& pattern = patterns_[index_of(id)];
  if (!pattern) {
    const Rule& rule = run_.engine.rules[id].rule;
    pattern = std::make_unique<SumPattern>(run_.graph, rule.query, rule.action);
  }
  return *pattern;
}

std::size_t LawKeeper::most_steps() const {
  return std::min(run_.limits.row_limit(), kAll / kStepsForARow - 1) * kStepsForARow +
         kStepsForARow;
}

LawKeeper::Share LawKeeper::share_of(const RuleList& list) {
  const auto declares_sums = [this](TableId table) {
    const Law law = run_.graph.schema(table).law.value_or(Law());
    return law.is_declared && law.is_associative;
  };
  if (run_.limits.rations() != nullptr) {
    return Share::All;
  }
  if (std::ranges::none_of(run_.graph.law_tables(), declares_sums) &&
      std::ranges::none_of(list.rules, [this](RuleId id) { return state_.has_taken(id); })) {
    return Share::None;
  }
  const std::size_t rows = run_.graph.sealed_rows();
  const std::size_t growth = rows - std::min(rows, std::exchange(state_.rows_before, rows));
  state_.waits = growth > rows / kRowsForOneOfFastGrowth ? (state_.waits + 1) % kMostWaits : 0;
  return state_.waits != 0 ? Share::Later : Share::Usual;
}

std::size_t LawKeeper::rows_of(Share share) const {
  const std::size_t usual = kLeastShare + run_.graph.sealed_rows() / kRowsForOneOfAShare;
  return share <= Share::Later ? 0 : share == Share::Usual ? usual : kAll / kStepsForAShare / 2;
}

// Where the laws' own rules would have run, they would have served the other rulesets too.
std::vector<RuleId> LawKeeper::rules_to_regroup_for(const RuleList& list, RuleScheduler* scheduler,
                                                    Share share) {
  std::vector<std::pair<TableId, std::optional<Law>>> laws;
  for (const TableId table : run_.graph.law_tables()) {
    laws.emplace_back(table, run_.graph.schema(table).law);
  }
  if (std::exchange(laws_of_patterns_, laws) != laws) {
    forget_patterns();
  }
  std::vector<RuleId> rules = list.rules;
  if (share > Share::Later) {
    std::ranges::copy(state_.waiting, std::back_inserter(rules));
    keep_distinct(rules);
  }
  std::erase_if(rules, [&](RuleId id) {
    const RuleBook::Entry& entry = run_.engine.rules[id];
    const auto is_empty = [this](TableId table) { return run_.graph.table(table).sealed() == 0; };
    return state_.has_taken(id) || std::ranges::any_of(entry.tables, is_empty) ||
           pattern_of(id).steps.empty() ||
           names_cleared_global(run_.graph, entry.rule.query.givens) ||
           (scheduler != nullptr && scheduler->states().contains(id) &&
            scheduler->state(id).held_back);
  });
  for (const RuleId id : rules) {
    if (share == Share::None && run_.engine.rules[id].ruleset) {
      state_.waiting.insert(id);
    }
  }
  return rules;
}

Coverage LawKeeper::regroup_for(const RuleList& list, RuleScheduler* scheduler, Share share,
                                const Poll& poll) {
  Coverage coverage = Coverage::All;
  const auto search_all = [&](const LawWork& work, Closure& closure) {
    matcher_.begin(work, closure);
    state_.searched.resize(run_.engine.rules.rule_count());
    const SumProgress now{run_.graph.epoch(), closure.changes().size()};
    const std::vector<RuleId> rules = rules_to_regroup_for(list, scheduler, share);
    // A grouping is of use only if the rules have room for what they make of it.
    const std::size_t kept = run_.limits.rows_left(run_.graph).value_or(0) / 3 * 2;
    const std::function<bool()> is_full = [&] {
      return run_.limits.rows_left(run_.graph).value_or(0) <= kept;
    };
    const std::size_t shared = rows_of(share);
    for (std::size_t i = 0; i < rules.size() && coverage != Coverage::Part; ++i) {
      const std::size_t rows = (shared + rules.size() - 1) / rules.size();
      coverage =
          std::max(coverage, regroup_for(rules[i], now, rows, kStepsForAShare * shared, is_full));
    }
  };
  run_.graph.has_sums() ? change(search_all, poll) : settle(poll);
  return coverage;
}

Coverage LawKeeper::regroup_for(RuleId id, const SumProgress& now, std::size_t rows,
                                std::size_t steps, const std::function<bool()>& is_full) {
  const Query& query = run_.engine.rules[id].rule.query;
  SumProgress& since = state_.searched[index_of(id)];
  values_of(run_.graph, query.givens, givens_);
  if (since.givens != givens_) {
    since = {0, 0, givens_};
  }
  SumMatcher::Request request{query, pattern_of(id), givens_, since,
                              kAll,  most_steps(),   is_full, run_.graph.size().rows + rows,
                              steps};
  Rations* rations = run_.limits.rations();
  const std::size_t ration = rations != nullptr ? rations->matches_of(id) : Rations::kAll;
  const bool is_rationed = rations != nullptr && ration != Rations::kAll;
  if (is_rationed) {
    request.most_matches = ration / 2 + 1;  // The rule will match each new node in both its orders.
    request.most_steps = steps_for(ration);
    request.seed = rations->seed + now.epoch;
  }
  const Coverage coverage = ration == 0 ? Coverage::Part : matcher_.search(request);
  if (coverage == Coverage::All) {
    since.epoch = now.epoch;
    since.changes = now.changes;
  } else if (is_rationed) {
    rations->cut.push_back(id);
  }
  return is_rationed && !is_full() ? Coverage::All : coverage;
}

Coverage LawKeeper::carry(Share share, const Poll& poll) {
  bool is_full = false;
  const auto is_done = [this] {
    return std::ranges::count(state_.due, kNoValue) == std::ssize(state_.due);
  };
  const auto carry_all = [&](const LawWork& work, Closure& closure) {
    closure.subsume_cycles(work);
    Carrying carrying(work, closure, [&] {
      return is_full = run_.limits.has_too_many_rows(run_.graph) || carrying.steps() > most_steps();
    });
    carrying.list_due(std::exchange(state_.carried, closure.changes().size()), state_.due);
    const bool was_abridged = std::exchange(state_.is_abridged, true);
    carrying.carry(state_.due, run_.graph.size().rows + rows_of(share),
                   kStepsForAShare * rows_of(share));
    state_.is_abridged = was_abridged || carrying.has_left_any() || !is_done();
  };
  run_.graph.has_sums() ? change(carry_all, poll) : settle(poll);
  return is_full ? Coverage::Part : is_done() ? Coverage::All : Coverage::Input;
}

// One grouping is often enough, and a query may fit a great many.
bool LawKeeper::regroup_until(const Query& query, const std::function<bool()>& holds,
                              const Poll& poll) {
  settle(poll);
  if (holds()) {
    return true;
  }
  const SumPattern pattern(run_.graph, query, {});
  const std::size_t rows = run_.graph.sealed_rows();
  const std::function<bool()> is_full = [&] {
    return run_.limits.excess_rows(run_.graph.size().rows -
                                   std::min(rows, run_.graph.size().rows)) != 0;
  };
  bool is_done = pattern.steps.empty();
  for (std::size_t most = 1; !is_done; most *= 4) {
    const Epoch before = run_.graph.epoch();
    change(
        [&](const LawWork& work, Closure& closure) {
          matcher_.begin(work, closure);
          is_done = matcher_.search({query,
                                     pattern,
                                     values_of(run_.graph, query.givens, givens_),
                                     {},
                                     most,
                                     most_steps(),
                                     is_full}) == Coverage::All;
        },
        poll);
    const bool has_changed = run_.graph.epoch() != before;
    if (has_changed && holds()) {
      return true;
    }
    if (!is_done && (!has_changed || is_full())) {
      throw Stop{StopReason::RowLimit};
    }
  }
  return false;
}

}  // namespace roe
