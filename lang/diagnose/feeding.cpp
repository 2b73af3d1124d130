// Class ids tell which rule made a class, since each rule's are consecutive and the oldest id
// leads. A rule's feeder is the one that most often made the youngest class in its recent matches.
// Each rule has one feeder, so following the feeders ends in cycles.

#include "lang/diagnose/feeding.h"

#include <algorithm>

namespace roe {
namespace {

constexpr std::size_t kMatchesSampled = 256;
constexpr std::size_t kLeastRecentIterations = 8;

bool writes(const Action& action, TableId table) {
  using Code = Action::Op;
  return std::ranges::any_of(action.code(), [&](const Action::Instruction& instruction) {
    const Code op = instruction.op;
    return (op == Code::Add || op == Code::AddTo || op == Code::Write) &&
           instruction.table() == table;
  });
}

template <class Counts>
std::optional<RuleId> most_counted(const Counts& counts) {
  const auto most = std::ranges::max_element(counts, {}, &Counts::value_type::second);
  return most != counts.end() ? std::optional(most->first) : std::nullopt;
}

}  // namespace

void Feeding::add(const IterationReport& report, Epoch epoch) {
  for (const RuleReport& rule : report.rules) {
    if (rule.effects.rows != 0) {
      const Word least = firings_.empty() ? 0 : firings_.back().end_class;
      firings_.push_back({rule.rule, epochs_.size(), rule.effects.rows,
                          std::max(least, rule.first_class), std::max(least, rule.end_class)});
    }
  }
  epochs_.push_back(epoch);
}

std::optional<RuleId> Feeding::maker_of(Word a_class) const {
  const auto firing = std::ranges::upper_bound(firings_, a_class, {}, &Firing::end_class);
  return firing != firings_.end() && firing->first_class <= a_class ? std::optional(firing->rule)
                                                                    : std::nullopt;
}

// If the maker does not write the table in which the class was found, another rule has carried it
// there.
std::optional<RuleId> Feeding::feeder_of(const Probe& probe, RuleId rule, const RowsByRule& active,
                                         Epoch since) const {
  const RuleBook& rules = probe.engine().rules;
  const Query& query = rules[rule].rule.query;
  const std::vector<SortId> sorts = variable_sorts(probe.graph(), query);
  std::map<RuleId, std::size_t> votes;
  for (const Assignment& values : probe.matches(query, kMatchesSampled, since)) {
    std::optional<std::pair<Word, TableId>> youngest;
    for (const Query::Atom& atom : query.atoms) {
      for (const Var var : atom.vars) {
        const Word word = probe.graph().values().sort(sorts[var]).is_class() ? values[var] : 0;
        youngest = !youngest || word > youngest->first ? std::pair(word, atom.table) : youngest;
      }
    }
    if (!youngest) {
      continue;
    }
    RowsByRule writers = active;
    std::erase_if(writers, [&](auto& entry) {
      return !writes(rules[entry.first].rule.action, youngest->second);
    });
    const std::optional<RuleId> maker = maker_of(youngest->first);
    if (const std::optional<RuleId> feeder =
            maker && writers.contains(*maker) ? maker : most_counted(writers)) {
      ++votes[*feeder];
    }
  }
  return most_counted(votes);
}

std::vector<std::vector<RuleId>> Feeding::cycles(const Probe& probe) const {
  const std::size_t first =
      epochs_.size() -
      std::min(epochs_.size(), std::max(kLeastRecentIterations, epochs_.size() / 4));
  RowsByRule active;
  std::map<RuleId, std::size_t> last_iterations;
  for (const Firing& firing : firings_) {
    if (firing.iteration >= first && index_of(firing.rule) < probe.engine().rules.rule_count()) {
      active[firing.rule] += firing.rows;
      last_iterations[firing.rule] = firing.iteration;
    }
  }
  std::map<RuleId, std::optional<RuleId>> feeders;
  for (const auto& [rule, iteration] : last_iterations) {
    feeders[rule] = feeder_of(probe, rule, active, iteration < 2 ? 0 : epochs_[iteration - 2]);
  }
  std::vector<std::vector<RuleId>> found;
  for (const auto& [start, rows] : active) {
    std::vector<RuleId> path;
    std::optional<RuleId> next = start;
    for (; next && *next >= start && std::ranges::count(path, *next) == 0; next = feeders[*next]) {
      path.push_back(*next);
    }
    if (next == start) {
      std::reverse(path.begin() + 1, path.end());
      found.push_back(std::move(path));
    }
  }
  std::ranges::sort(found, {}, [&](const std::vector<RuleId>& cycle) {
    std::size_t rows = 0;
    for (const RuleId rule : cycle) {
      rows += active[rule];
    }
    return std::pair(~rows, cycle.front());
  });
  return found;
}

}  // namespace roe
