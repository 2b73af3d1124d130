#include "rewrite/run/back_off.h"

#include <algorithm>

namespace roe {
namespace {

constexpr std::uint64_t kHuge = std::uint64_t{1} << 62;

std::uint64_t doubled(std::uint64_t value, std::uint64_t times) {
  return value != 0 && (times >= 62 || value > kHuge >> times) ? kHuge : value << (times % 64);
}

}  // namespace

std::size_t BackOff::admit(const EGraph& graph, RuleId rule, RuleState& state) {
  Record& record = records_[rule];
  state.held_back = ++record.steps < record.banned_until;
  if (!state.held_back && state.waiting.count > doubled(settings_.match_limit, record.bans)) {
    record.banned_until = record.steps + doubled(settings_.ban_length, record.bans++);
    state.held_back = true;
  }
  state.held_back = state.held_back || is_full(graph);
  return state.held_back ? 0 : state.waiting.count;
}

bool BackOff::goes_on(const EGraph& graph, std::span<const RuleId> rules) {
  if (is_full(graph)) {
    return false;
  }
  std::vector<Record*> banned;
  std::uint64_t shortest = kHuge;
  for (const RuleId rule : rules) {
    if (Record& record = records_[rule]; record.banned_until > record.steps) {
      banned.push_back(&record);
      shortest = std::min(shortest, record.banned_until - record.steps);
    }
  }
  for (Record* record : banned) {
    record->banned_until -= shortest;
  }
  return !banned.empty();
}

}  // namespace roe
