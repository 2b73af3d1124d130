#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "roe/support/error.h"

namespace roe {

/// A chain of equal terms, with terms as the rule language writes them.
struct Explanation {
  enum class Reason : std::uint8_t {
    Rule,
    Union,       ///< A union made outside any rule.
    Reordering,  ///< Entries of a container changed places, or operands did by their laws.
    Analysis,    ///< An analysis's `equal_to` gave this term for the fact of one e-node.
  };

  /// Replaces one subterm.
  struct Step {
    std::string term;                     ///< The whole term afterwards.
    std::vector<std::uint32_t> position;  ///< The child indexes that lead to the subterm.
    Reason reason = Reason::Rule;
    std::string rule = {};  ///< The rule's name or file and line, or the reason for a union.
    std::optional<SourceLocation> place = {};
    bool is_reversed = false;  ///< The step goes from a right side to a left side.
    std::vector<std::string> facts =
        {};  ///< What the rule matched, unless that is just its left side.
    /// The rule's own variables, each with its term.
    std::vector<std::pair<std::string, std::string>> substitution = {};
  };

  std::string start;
  std::vector<Step> steps;

  /// A line for each term, with its reason in a comment.
  std::string to_text() const;
};

}  // namespace roe
