#pragma once

#include "lang/diagnose/probe.h"
#include "lang/diagnose/rule_text.h"

namespace roe {

/// The one place at which a left side fails, and a match of the rest.
struct Miss {
  Span place;
  std::string cause;
  bool is_condition = false;
  std::vector<Span> blanks = {};  ///< What the match leaves out.
  Assignment values = {};
  std::vector<std::string> instead = {};
};

/// Whether an atom or a computation is a condition: one in `:when`, or a primitive that stands in
/// no table's arguments.
bool is_condition(const Query& query, const RuleText& text, Span item);

/// The query must have no match.
Miss nearest_miss(const Probe& probe, const Query& query, const RuleText& text);

}  // namespace roe
