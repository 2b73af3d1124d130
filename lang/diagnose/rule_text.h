#pragma once

// The diagnose folder says why rules fire or do not. It only reads the graph, and works from
// compiled rules, whose spans lead back to their text.

#include <optional>
#include <vector>

#include "lang/check/journal.h"
#include "rewrite/rule/rule_book.h"

namespace roe {

inline bool contains(Span outer, Span inner) {
  return outer.source != nullptr && outer.source == inner.source && outer.offset <= inner.offset &&
         inner.offset + inner.length <= outer.offset + outer.length;
}

/// The smallest form within `root` that holds all of `span`.
Form form_around(Form root, Span span);

/// The parts of a rule as it was written.
struct RuleText {
  /// The equation among the facts that has this as a side, if there is one.
  std::optional<Form> equation_of(Span side) const;

  /// The facts on one line, with `_` for each of these spans.
  std::string without(std::vector<Span> blanks) const;

  Form whole;
  std::vector<Form> facts = {};  ///< A rewrite's left side is the first.
  std::optional<Form> when = {};
  std::optional<Form> right = {};
  std::vector<Form> actions = {};
  std::optional<Form> ruleset = {};
};

/// Finds rules among the declarations. It goes on from the last one that it found, so asking for
/// all the rules in order takes linear time.
class RuleTexts {
 public:
  explicit RuleTexts(const Journal& journal) : journal_(journal) {}

  /// Nothing for a rule that has no text.
  std::optional<RuleText> of(const RuleBook& rules, RuleId id) const;

 private:
  const Journal& journal_;
  mutable std::size_t last_ = 0;
};

}  // namespace roe
