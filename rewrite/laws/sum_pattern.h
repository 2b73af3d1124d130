#pragma once

#include <optional>
#include <vector>

#include "rewrite/rule/action.h"

namespace roe {

/// A query as a `SumMatcher` follows it: with nested atoms of an associative constructor flattened,
/// and in an order that goes down from the roots. It leaves out the facts that no sum depends on.
struct SumPattern {
  /// One distinct operand of a flattened pattern.
  struct Slot {
    Var var;
    std::int64_t times = 0;
    std::optional<TableId> call = {};  ///< If the pattern has a call of another table here.
    bool is_repeated = false;          ///< Another part has it too.
    std::vector<std::uint32_t> shared_with = {};  ///< Those parts that are open when it is taken.
  };

  struct Part {
    static constexpr std::uint32_t kJoin = ~0U;

    std::uint32_t atom;  ///< The outermost.
    Law law;
    std::vector<Slot> slots = {};
    std::vector<std::uint32_t> shape = {};  ///< As it is written, in postfix: a slot or `kJoin`.
    std::uint32_t size = 0;
    std::uint64_t tables = 0;         ///< Of its calls; see `Closure::bit_of`.
    bool has_only_variables = false;  ///< Several, and none is bound when it is taken.
    bool is_any_split = false;        ///< Besides, no other part has any of them.
    bool may_be_inside = false;       ///< It can match some of the operands of a longer sum.
  };

  struct Step {
    enum class Kind : std::uint8_t {
      Compute,
      Row,
      Open,   ///< Chooses a sum for a part.
      Take,   ///< Takes a slot's operands out of that sum, or leaves it the rest.
      Close,  ///< Gives out the rest.
    };

    Kind kind;
    std::uint32_t item;  ///< A computation, an atom or a part.
    std::uint32_t slot = 0;
    bool is_last_slot = false;
  };

  /// `action` tells whether a matched class is only described, and not united with anything. There
  /// are no steps if the query has no sum.
  SumPattern(const EGraph& graph, const Query& query, const Action& action);

  std::vector<Part> parts;
  std::vector<Step> steps;
  std::size_t last_close = 0;

  /// If one step chooses among all rows or sums, and the parts all lie below it. A new match then
  /// has its root at most `depth` nodes above a change, unless a table of `others` has changed.
  std::optional<std::size_t> root;
  std::size_t depth = 0;
  std::vector<TableId> below;
  std::vector<TableId> others;
};

}  // namespace roe
