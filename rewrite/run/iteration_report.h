#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "rewrite/rule/rule_book.h"
#include "roe/rewrite/device_activity.h"

namespace roe {

/// What one rule did in one iteration.
struct RuleReport {
  RuleId rule{};
  std::uint64_t matches = 0;
  /// Before congruence. A function's row counts when it is added and when its value changes.
  /// Only with `RunnerOptions::detailed`.
  EGraph::Effects effects = {};
  /// Host time only. A device works on all rules at once, so its time belongs to no rule.
  double search_seconds = 0;
  double apply_seconds = 0;
  bool is_held_back = false;  ///< A scheduler has left some of its matches waiting.
  /// The ids of the classes that it made. Only with `RunnerOptions::detailed`, and on the host.
  Word first_class = 0;
  Word end_class = 0;
};

/// What one iteration did. Its views are valid only during the call that receives it.
struct IterationReport {
  std::string_view ruleset;
  std::string_view backend = "cpu";
  Placement placement = Placement::Host;
  std::string_view placement_reason = {};  ///< Empty where there is no device to choose.
  std::uint64_t matches = 0;
  std::size_t rows = 0;  ///< After the iteration.
  bool changed = false;
  double search_seconds = 0;
  double apply_seconds = 0;
  double rebuild_seconds = 0;
  DeviceActivity device = {};

  std::size_t classes = 0;                   ///< Only with `RunnerOptions::detailed`.
  std::span<const RuleReport> rules = {};    ///< The rules that had new rows to search.
  std::optional<RulesetId> ruleset_id = {};  ///< None for rules that run outside their ruleset.
};

}  // namespace roe
