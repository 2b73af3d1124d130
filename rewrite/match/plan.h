#pragma once

// A plan is a decision graph, shared by the host and device matchers.
//
// A node stands for the atoms joined so far, and lists the steps that may come next. Where some
// step cannot multiply the partial matches (a primitive, or an atom whose key is bound), it is the
// only one. Otherwise the node offers the atoms that share a bound variable, likeliest first by
// table sizes, and the matcher takes whichever has the fewest candidate rows for the values at
// hand. On a tree pattern this walks outward from the newest rows; on a cycle it iterates the
// smaller side of each intersection and looks up the other, which is what bounds the work on
// skewed data. Nodes are planned when a search first reaches them, so a large query that fails
// early costs little.

#include <memory_resource>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "rewrite/rule/query.h"
#include "support/hash.h"

namespace roe {

inline constexpr std::uint32_t kNoAtom = ~0U;

struct PlanNode;

struct Step {
  enum class Kind : std::uint8_t {
    Start,    ///< Does nothing; leads to the first node.
    Compute,  ///< Evaluates a primitive.
    Unpack,   ///< Takes a bound container apart, instead of building it from its parts.
    Lookup,   ///< Finds an atom's one row by its key.
    Probe,    ///< Goes through the rows that hold the values of some columns.
    Scan,     ///< Goes through all of an atom's rows.
  };

  /// A column of a row, an element of a container, or 0 for a computed result.
  struct Field {
    std::uint32_t position;
    Var var;
  };

  Kind kind = Kind::Start;
  std::uint32_t item = 0;  ///< The atom or computation.
  TableId table{};
  std::span<const std::uint32_t> key_columns;
  std::span<const Var> key_vars;
  std::span<const Field> binds;
  std::span<const Field> checks;  ///< Made after the binds, which they may read.

  /// Variables as bits, several to a bit in a large query.
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  const PlanNode* from = nullptr;
  PlanNode* next = nullptr;  ///< Null until `Plan::follow` has been called.

  /// The host matcher's index for a probe, and the graph's version when it was fetched.
  const ColumnIndex* index = nullptr;
  std::uint64_t index_version = 0;
};

struct PlanNode {
  std::span<Step> steps;  ///< None where the match is complete.
  Key state;              ///< A bit for each item that is done, then the newest atom if it is not.
  std::uint32_t number;   ///< Dense from 0, in no set order.
};

class Plan {
 public:
  /// The bit that is shared by the variables that only the output needs. No step reads it.
  static constexpr std::uint64_t kOutputBit = 1;

  /// `query` must outlive the plan. With `levels_small_tables`, those count as equal in size, so
  /// that one plan serves every small graph.
  explicit Plan(const Query& query, bool levels_small_tables = false);

  const Query& query() const { return query_; }

  /// The bits of all the outputs, with `kOutputBit` in any case.
  std::uint64_t output_bits() const { return output_bits_; }

  /// Starts afresh if the tables have changed much in size. Call before each search: between calls,
  /// a node does not depend on when it is planned. Invalidates steps. `live_rows`, by
  /// table, are the sizes of a graph whose rows are elsewhere.
  void refresh(const EGraph& graph, std::span<const std::uint32_t> live_rows = {});

  /// Makes a plan that levels small tables do from now on what a new one would.
  void forget_large_tables();

  /// Where a search begins in which atom `newest` ranges over new rows only (or `kNoAtom`).
  Step& start(std::uint32_t newest);

  PlanNode& follow(Step& step) { return step.next != nullptr ? *step.next : plan_next(step); }

  /// The variables bound at `node` that later steps read or that are among `outputs`, ascending.
  std::vector<Var> live_vars(const PlanNode& node, std::vector<Var> outputs) const;

  /// True if no two partial matches at `node` have the same values of `vars`.
  bool is_determined(const PlanNode& node, std::span<const Var> vars) const;

 private:
  PlanNode& plan_next(Step& step);
  void mark_bound(Key state, std::vector<std::uint8_t>& bound) const;
  bool add_certain_step(Key state);
  void add_branching_steps(Key state);
  void add_atom_step(Step::Kind kind, std::uint32_t atom);
  void add_computation_step(Step::Kind kind, std::uint32_t computation);
  void add_field(Step& step, std::uint32_t position, Var var);
  void finish_step(Step& step);
  template <class T>
  std::span<T> keep(std::vector<T>& items);

  const Query& query_;
  bool levels_small_tables_;
  std::uint64_t output_bits_ = kOutputBit;
  std::vector<std::uint64_t> bits_;            // By variable; 0 for one that nothing else needs.
  std::vector<std::uint32_t> sizes_;           // By atom.
  std::vector<bool> is_function_;              // By atom.
  std::vector<Step> starts_;                   // By newest atom, then for none.
  std::pmr::monotonic_buffer_resource arena_;  // All that nodes and steps point to.
  std::unordered_map<Key, PlanNode, WordsHash, WordsEqual> nodes_;

  // The node being planned, and its last step.
  std::vector<Word> state_;
  std::vector<std::uint8_t> bound_;
  std::vector<std::tuple<bool, std::uint32_t, std::uint32_t>> connected_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> key_columns_;
  std::vector<Var> key_vars_;
  std::vector<Step::Field> binds_;
  std::vector<Step::Field> checks_;
};

}  // namespace roe
