#include "rewrite/run/rule_waker.h"

#include <bit>

namespace roe {

void RuleWaker::add(RuleId id, const RuleBook::Entry& entry, bool is_naive) {
  const std::uint32_t position = to_u32(rules_.size());
  const auto add_to = [position](auto& readers, auto& places, const auto& ids) {
    for (const auto read : ids) {
      const auto [place, is_new] = places.try_emplace(read, readers.size());
      if (is_new) {
        readers.push_back({read});
      }
      readers[place->second].positions.push_back(position);
    }
  };
  add_to(tables_, table_places_, entry.tables);
  add_to(globals_, global_places_, entry.globals);
  if (is_naive) {
    naive_.push_back(position);
  }
  rules_.push_back(id);
}

std::span<const RuleId> RuleWaker::wake(EGraph& graph, std::size_t scopes) {
  if (settled_.size() == settled_.capacity()) {
    settled_.reserve(2 * settled_.size() + 2);  // So that `settle` cannot fail.
  }
  woken_ = {graph.epoch(), rules_.size(), scopes};
  is_awake_.assign((rules_.size() + 63) / 64, 0);
  const auto wake_all = [this](std::span<const std::uint32_t> positions) {
    for (const std::uint32_t position : positions) {
      is_awake_[position / 64] |= std::uint64_t{1} << (position % 64);
    }
  };
  const bool has_seen_globals = std::exchange(has_seen_globals_, false);
  for (Readers<GlobalId>& global : globals_) {
    if (const Word value = graph.global(global.id);
        std::exchange(global.last_value, value) != value || !has_seen_globals) {
      wake_all(global.positions);
    }
  }
  if (settled_.empty()) {
    return rules_;
  }
  const Moment& settled = settled_.back();
  const auto changes = graph.commit_log().after(settled.epoch);
  if (changes && changes->size() < tables_.size() / 4) {
    for (const CommitLog::Entry& change : *changes) {
      if (const auto place = table_places_.find(change.table); place != table_places_.end()) {
        wake_all(tables_[place->second].positions);
      }
    }
  } else {
    for (const Readers<TableId>& table : tables_) {
      if (graph.table(table.id).newest_epoch() > settled.epoch) {
        wake_all(table.positions);
      }
    }
  }
  wake_all(naive_);
  for (std::uint32_t added = to_u32(settled.rules); added < rules_.size(); ++added) {
    wake_all({&added, 1});
  }
  awake_.clear();
  for (std::size_t word = 0; word < is_awake_.size(); ++word) {
    for (std::uint64_t bits = is_awake_[word]; bits != 0; bits &= bits - 1) {
      awake_.push_back(rules_[64 * word + static_cast<std::size_t>(std::countr_zero(bits))]);
    }
  }
  return awake_;
}

void RuleWaker::settle() {
  if (!settled_.empty() && settled_.back().scopes == woken_.scopes) {
    settled_.pop_back();
  }
  settled_.push_back(woken_);
  has_seen_globals_ = true;
}

void RuleWaker::forget_scopes(std::size_t kept) {
  while (!settled_.empty() && settled_.back().scopes > kept) {
    settled_.pop_back();
    has_seen_globals_ = false;
  }
}

}  // namespace roe
