#pragma once

#include <cstdint>
#include <vector>

#include "extract/tree/wandering_trees.h"
#include "rewrite/engine/engine.h"
#include "rewrite/run/schedule.h"

namespace roe::search {

/// What a rule does to the size of a term, as far as its two sides tell.
enum class RuleKind : std::uint8_t {
  Shrinks,
  Reorders,
  Grows,
  /// The last two kinds are never held back, since other rules may rely on their having applied
  /// every match. An essential rule is no rewrite, or is one that the schedule saturates.
  Essential,
  Retracts,  ///< It may delete or subsume.
};

/// By rule.
std::vector<RuleKind> classify_rules(const Engine& engine, const Schedule& schedule);

std::vector<RuleId> rules_run_by(const RuleBook& book, const Schedule& schedule);

/// By table, what the rules that multiply out an associative constructor say of it. Empty if there
/// is no such rule.
std::vector<Role> find_roles(const Engine& engine, std::span<const RuleId> rules);

}  // namespace roe::search
