#include "rewrite/run/rule_waker.h"

#include <bit>
#include <map>

namespace roe {

RuleWaker::RuleWaker(const RuleBook& book, std::span<const RuleId> rules, bool all_naive)
    : rules_(rules.begin(), rules.end()) {
  std::map<TableId, std::vector<std::uint32_t>> by_table;
  std::map<GlobalId, std::vector<std::uint32_t>> by_global;
  for (std::uint32_t position = 0; position < rules.size(); ++position) {
    const RuleBook::Entry& entry = book[rules[position]];
    for (const TableId table : entry.tables) {
      by_table[table].push_back(position);
    }
    for (const GlobalId global : entry.globals) {
      by_global[global].push_back(position);
    }
    if (all_naive || entry.rule.naive) {
      naive_.push_back(position);
    }
  }
  for (auto& [table, positions] : by_table) {
    tables_.push_back({table, std::move(positions)});
  }
  for (auto& [global, positions] : by_global) {
    globals_.push_back({global, std::move(positions)});
  }
}

// An iteration that does not settle leaves all the rules awake for the next.
std::span<const RuleId> RuleWaker::wake(EGraph& graph) {
  const std::optional<Epoch> settled_at = std::exchange(settled_at_, std::nullopt);
  woken_at_ = graph.epoch();
  is_awake_.assign((rules_.size() + 63) / 64, 0);
  const auto wake_all = [this](std::span<const std::uint32_t> positions) {
    for (const std::uint32_t position : positions) {
      is_awake_[position / 64] |= std::uint64_t{1} << (position % 64);
    }
  };
  for (Readers<GlobalId>& global : globals_) {
    if (const Word value = graph.global(global.id);
        std::exchange(global.last_value, value) != value) {
      wake_all(global.positions);
    }
  }
  if (!settled_at) {
    return rules_;
  }
  const auto changes = graph.commit_log().after(*settled_at);
  if (changes && changes->size() < tables_.size() / 4) {
    for (const CommitLog::Entry& change : *changes) {
      const auto table = std::ranges::lower_bound(tables_, change.table, {}, &Readers<TableId>::id);
      if (table != tables_.end() && table->id == change.table) {
        wake_all(table->positions);
      }
    }
  } else {
    for (const Readers<TableId>& table : tables_) {
      if (graph.table(table.id).newest_epoch() > *settled_at) {
        wake_all(table.positions);
      }
    }
  }
  wake_all(naive_);
  awake_.clear();
  for (std::size_t word = 0; word < is_awake_.size(); ++word) {
    for (std::uint64_t bits = is_awake_[word]; bits != 0; bits &= bits - 1) {
      awake_.push_back(rules_[64 * word + static_cast<std::size_t>(std::countr_zero(bits))]);
    }
  }
  return awake_;
}

}  // namespace roe
