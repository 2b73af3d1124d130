#include "rewrite/back_off.h"

#include <algorithm>

namespace roe {
namespace {

constexpr std::uint64_t kHuge = std::uint64_t{1} << 62;

std::uint64_t doubled(std::uint64_t value, std::uint64_t times) {
  return value != 0 && (times >= 62 || value > kHuge >> times) ? kHuge : value << (times % 64);
}

}  // namespace

bool BackOff::admit(RuleState& state) const {
  state.held_back = ++state.steps < state.banned_until;
  if (!state.held_back && state.waiting.count > doubled(settings_.match_limit, state.bans)) {
    state.banned_until = state.steps + doubled(settings_.ban_length, state.bans++);
    state.held_back = true;
  }
  return !state.held_back;
}

bool BackOff::shorten_bans(std::span<const RuleId> rules) {
  std::vector<RuleState*> banned;
  std::uint64_t shortest = kHuge;
  for (const RuleId rule : rules) {
    if (RuleState& rule_state = state(rule); rule_state.banned_until > rule_state.steps) {
      banned.push_back(&rule_state);
      shortest = std::min(shortest, rule_state.banned_until - rule_state.steps);
    }
  }
  for (RuleState* rule_state : banned) {
    rule_state->banned_until -= shortest;
  }
  return !banned.empty();
}

}  // namespace roe
