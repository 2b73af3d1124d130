#pragma once

#include <vector>

#include "egraph/egraph.h"
#include "egraph/laws/sums.h"

namespace roe {

/// Equations that hold by the laws alone. With congruence, they give all that a transaction of the
/// laws has added and united.
struct Witnesses {
  /// A row equals its other order.
  struct Swap {
    TableId table;
    std::vector<Word> key;
  };

  /// Both sides have the same operands.
  struct Regrouping {
    FamilyId family;
    std::vector<Multiple> left;
    std::vector<Multiple> right;
  };

  std::vector<Swap> swaps;
  std::vector<Regrouping> regroupings;
};

/// An open transaction of the laws.
struct LawWork {
  EGraph& graph;
  Workers& workers;
  WorkMeter& meter;      ///< If its poll throws, the transaction can still be committed.
  Witnesses* witnesses;  ///< Null unless a history is kept.
  std::function<bool(TableId table, Word id)> is_unit;

  void witness(FamilyId family, std::span<const Multiple> left,
               std::span<const Multiple> right) const {
    if (witnesses != nullptr) {
      witnesses->regroupings.push_back(
          {family, {left.begin(), left.end()}, {right.begin(), right.end()}});
    }
  }
};

}  // namespace roe
