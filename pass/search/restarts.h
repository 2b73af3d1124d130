#pragma once

#include <array>
#include <optional>

#include "pass/search/detour.h"
#include "pass/search/task.h"
#include "pass/search/wander.h"

namespace roe::search {

/// The small graphs of one task. Which graphs they are depends on neither the effort nor the
/// input's own graph. Those only decide how many there are.
class Restarts {
 public:
  explicit Restarts(const Task& task);

  /// False once they have had their share of the effort, or have given up.
  bool can_go_on() const;

  /// Goes on until `patience` work has brought no gain. Returns a reason if one ends the whole
  /// call. `waiting_rows` is as for `Account::time_for_run`.
  std::optional<StopReason> run(std::size_t patience, std::size_t waiting_rows);

  /// One graph, if the effort allows.
  std::optional<StopReason> run_once(std::size_t waiting_rows = 0);

  /// Returns the graphs to the workshop.
  void finish();

 private:
  Graph& fresh_graph(bool modulo_laws);
  bool has_stalled(double work) const;
  void note_graph(Position next, const Growth& growth, bool has_saturated);
  std::vector<Term> plant(Graph& graph, const Position& seeds) const;
  RunResult grow(Graph& graph, const Options& options, const Growth& growth) const;
  Position harvest(Graph& graph, std::span<const Term> classes, const Position& seeds,
                   const Growth& growth);
  double choose_as_asked(Graph& graph, std::span<const Term> classes,
                         std::span<std::optional<PricedTerm>> chosen);

  const Task& task_;
  double most_work_;
  Descent descent_;
  std::optional<Detour> detour_;
  bool owes_a_detour_;  // None has ended since the last gain.
  bool detour_has_gained_ = false;
  std::array<std::optional<Graph>, 2> graphs_;  // Without the laws, and with them.
  std::vector<Term> variants_;                  // Other terms for the roots, to plant beside them.
  std::uint32_t seed_ = 0;
  Position best_;
  std::size_t work_ = 0;
  std::size_t work_at_last_gain_ = 0;
  std::size_t fruitless_graphs_ = 0;
};

}  // namespace roe::search
