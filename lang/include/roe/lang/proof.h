#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "roe/lang/term.h"

namespace roe {

/// Why some facts hold. Each step follows from earlier ones, and the last is the goal. Steps share
/// their subterms and their premises, so a proof stays small where a chain of rewrites would not.
struct Proof {
  enum class Reason : std::uint8_t {
    Rule,        ///< Its facts hold under the substitution, by the premises.
    Command,     ///< A top-level action in rule text.
    Merge,       ///< A function's merge of the first two premises.
    Chain,       ///< The premises lead from one side to the other, each in either direction.
    Congruence,  ///< The premises equate the arguments of the two sides.
    Reordering,  ///< Two containers have the same entries, or two calls are equal by their laws.
    Transport,   ///< The first premise holds, and the second equates it with the claim.
    Goal,        ///< The facts that were asked for hold under the substitution.
    Asserted,    ///< A change to the graph from C++, or an analysis's `equal_to`.
  };

  struct Step {
    Reason reason = Reason::Goal;
    /// A call that has been added, `(= a b)`, or `(= (f arguments...) value)` for a function's row.
    /// A global is a variable of its name. The goal's claim is Unit.
    Term claim = {};
    std::string name = {};  ///< A rule's, or the reason for what was asserted. It may be empty.
    std::optional<SourceLocation> place = {};
    std::vector<std::pair<std::string, Term>> substitution = {};  ///< By the variables' own names.
    std::vector<std::size_t> premises = {};                       ///< Positions in `steps`.
    /// What no premise can show: a callback's result, or that two terms were not yet equal.
    /// Nothing has tested these, and the step follows only if they hold.
    std::vector<Term> assumptions = {};
  };

  std::vector<Step> steps;
  std::string text;  ///< As the command `prove` prints it.
};

namespace proof {

/// A proof for people. Claims are facts of the rule language, in which a long subterm has a name.
struct ProofText {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  struct Line {
    std::string claim;
    std::string reason;
    std::string rule = {};  ///< The rule's name, or the reason for an embedder's union.
    std::optional<SourceLocation> place = {};
    Pairs substitution = {};
    std::vector<std::size_t> premises = {};  ///< Counted from 1.
    std::vector<std::string> assumptions = {};
  };

  Pairs terms;
  std::vector<Line> steps;

  std::string to_text() const;
};

}  // namespace proof
}  // namespace roe
