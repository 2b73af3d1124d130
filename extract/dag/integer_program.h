#pragma once

#include <memory>
#include <span>
#include <vector>

#include "extract/dag/dual_bound.h"
#include "extract/dag/solver.h"

namespace roe::dag {

/// A problem as the solver sees it, with a column for each node and then one for each class.
///
/// A class is the sum of its nodes, a root is 1, the nodes of one class that have a child are
/// together at most that child, and any other class is at most its users. Nothing forbids cycles at
/// first: each zone that an answer breaks becomes one more row.
class IntegerProgram {
 public:
  struct Outcome {
    std::vector<double> shares;  ///< By node; empty if the solver has no answer to offer.
    DualBound bound;             ///< With surcharges only from `relax`.
    bool is_stuck = false;       ///< Another call of the same kind would add nothing.
  };

  /// `known_cost` is that of some selection, and sets the scale of the solver's numbers.
  IntegerProgram(const Problem& problem, double known_cost, MakeSolver& make_solver);

  /// Adds that every selection uses one of these nodes.
  void require_one_of(std::span<const Node> nodes);

  /// Solves with fractions allowed, and adds the rows that the answer breaks.
  Outcome relax(Effort& effort);

  /// Looks for a selection that costs less than `cutoff`, and adds rows if it has cycles.
  Outcome branch(double cutoff, Effort& effort);

 private:
  std::uint32_t column_of(Class index) const { return problem_.node_count() + index; }
  void add_class_rows(Class index);
  void send_rows();
  bool add_broken_zones(std::span<const double> shares, Effort& effort);
  void retire_slack_rows(const Solver::Relaxation& relaxation);
  DualBound bound_from(std::span<const double> duals) const;

  const Problem& problem_;
  double scale_;
  std::vector<double> costs_;  // By column, scaled.
  std::unique_ptr<Solver> solver_;
  std::vector<Row> rows_;
  std::vector<unsigned> idle_;  // By row that was sent: for how many answers it has been slack.
  std::size_t lasting_rows_ = 0;
};

}  // namespace roe::dag
