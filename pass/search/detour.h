#pragma once

#include "pass/search/descent.h"

namespace roe::search {

/// Graphs modulo commutativity and associativity, for where a `Descent` has stalled. They are
/// slower, but see every operand of a sum at once. A detour first looks for cheaper terms. Then it
/// multiplies the terms out, which leaves most local minima and brings equal polynomials together,
/// and looks for cheaper terms from there.
class Detour {
 public:
  Detour(const Position& start, bool may_expand, bool has_goal);

  bool is_over() const { return stage_ == Stage::Over; }
  const Position& current() const { return current_; }

  /// As for a `Descent`.
  Growth growth(std::size_t nodes) const;
  void advance(Position next, bool has_saturated);

 private:
  enum class Stage : std::uint8_t { Regrouping, Expanding, Returning, Over };

  Position current_;
  bool may_expand_;
  bool has_goal_;
  Stage stage_ = Stage::Regrouping;
  Merit best_;             // Of this stage.
  std::size_t stuck_ = 0;  // Graphs since that.
};

}  // namespace roe::search
