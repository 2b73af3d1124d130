#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "roe/support/error.h"

namespace roe {

/// Why a rule has not fired, anywhere or on one term. Terms and patterns are rule text, in which
/// `...` stands for what is left out of a long term.
struct WhyNot {
  enum class Reason : std::uint8_t {
    NoMatch,
    ConditionFails,  ///< Its pattern matches, but a condition does not hold.
    NeverRun,        ///< No schedule has run it.
    Banned,          ///< It matches, and a scheduler holds it back.
    Subsumed,        ///< Only a subsumed row would match.
    NotReached,      ///< It matches, but the run ended first.
    Fired,
  };

  Reason reason = Reason::NoMatch;
  std::string rule = {};
  std::string cause = {};  ///< In a sentence.

  /// The part of the rule's text that the cause is about, and where that starts.
  std::string part = {};
  std::optional<SourceLocation> place = {};

  /// The largest part of the left side that matches, with `_` for the rest; and one such match.
  std::string matched = {};
  std::vector<std::pair<std::string, std::string>> bindings = {};

  /// What the graph has in the place of `part`.
  std::vector<std::string> instead = {};

  std::string text = {};  ///< All of this, as the command `why-not` prints it.
};

/// Such as "no_match".
std::string_view name_of(WhyNot::Reason reason);

}  // namespace roe
