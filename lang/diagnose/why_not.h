#pragma once

#include "lang/diagnose/probe.h"
#include "lang/diagnose/rule_text.h"
#include "roe/lang/why_not.h"

namespace roe {

/// What a rule has done so far.
struct RuleActivity {
  std::uint64_t matches = 0;
  bool has_been_run = false;  ///< Its ruleset has, since it was declared.
  bool is_held_back = false;  ///< By a scheduler, when it was last run.
};

/// The rules that a name stands for, in any ruleset. Throws `Error` if there is none.
std::vector<RuleId> rules_named(const RuleBook& rules, std::string_view name);

/// `term` is what the left side should match. Its word is `kNoValue` if the graph lacks it. Throws
/// `Error` if no part of the left side has its sort.
WhyNot why_not(Probe probe, const RuleTexts& texts, RuleId id, RuleActivity activity,
               std::optional<Value> term = {});

/// The matches of the rule's pattern that its conditions refuse in the graph as it is. With `most`
/// at 0 this only tells whether it has conditions: nothing if so.
std::optional<std::uint64_t> count_refused(const Probe& probe, const RuleTexts& texts, RuleId id,
                                           std::uint64_t matches, std::size_t most);

/// A poll that also throws `Stop` after so many calls. It bounds work that nobody has asked for.
Poll bounded(Poll poll, std::size_t& calls_left);

}  // namespace roe
