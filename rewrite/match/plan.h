#pragma once

// A plan is a decision graph, shared by the host and device matchers.
//
// A node stands for the atoms joined so far, and has an edge for each step that may come next. If
// some step cannot multiply the partial matches (a primitive, or an atom whose key is bound), that
// step is the node's only edge. Otherwise the node offers the atoms that share a bound variable,
// ordered by table size, and the matcher takes the one with the fewest candidate rows for the
// values at hand. On a tree pattern this walks outward from the newest rows. On a cyclic one it
// iterates the smaller side of each intersection and looks up the other, which bounds the work on
// skewed data. Nodes are planned when a search first reaches them, so a large query that fails
// early costs little. What is left of the query at a node falls into connected parts, which have
// nodes of their own.

#include <memory>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "rewrite/match/thresholds.h"
#include "rewrite/rule/query.h"
#include "support/hash.h"

namespace roe {

inline constexpr std::uint32_t kNoAtom = ~0U;

struct PlanNode;

/// One atom or computation, with certain of its variables bound. Many nodes share it.
struct Step {
  enum class Kind : std::uint8_t {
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

  Kind kind = Kind::Scan;
  std::uint32_t item = 0;  ///< The atom or computation.
  TableId table{};
  std::span<const std::uint32_t> key_columns;
  std::span<const Var> key_vars;
  std::span<const Field> binds;
  std::span<const Field> checks;  ///< Made after the binds, which they may read.

  /// The host matcher's index for a probe, and the graph's `index_version` when it was fetched.
  const ColumnIndex* index = nullptr;
  std::uint64_t index_version = 0;

  bool computes() const { return kind == Kind::Compute || kind == Kind::Unpack; }
  bool branches() const { return kind == Kind::Probe || kind == Kind::Scan; }
};

struct Edge {
  Step* step = nullptr;
  const PlanNode* from = nullptr;  ///< Null at the start.
  PlanNode* next = nullptr;        ///< Null until `Plan::follow` has been called.
};

/// Items that are left at a node, and that share no unbound variable with the others there, but for
/// filters that are applied afterwards. Its matches depend only on the values of its key.
struct Part {
  Edge start;  ///< Into a join of this part alone.
  Edge rest;   ///< Its step binds the outputs, and leads to what is left without this part.
  std::span<const Var> key;
  std::span<const Var> outputs;  ///< Those of its unbound variables that are needed outside it.
  bool key_can_repeat = false;   ///< Two partial matches at the node may have one key.
  bool hides_variables = false;  ///< Two of its matches may have the same key and outputs.
  bool is_one_atom = false;      ///< It is a single atom, all of whose rows for a key match.
};

struct PlanNode {
  std::span<Edge> edges;  ///< None where the match is complete.
  /// A bit for each item that is not left, then a bit for each of those that has not bound its
  /// variables, and then the newest atom if that is left.
  Key state;
  std::optional<std::span<Part>> parts = {};
};

class Plan {
 public:
  /// `query` must outlive the plan.
  explicit Plan(const Query& query);

  const Query& query() const { return query_; }

  /// Call before each search. A plan depends only on the large tables' orders of magnitude. If
  /// those have changed it starts afresh, which invalidates steps. If the rows are on a device,
  /// `live_rows` gives each table's size.
  void refresh(const EGraph& graph, std::span<const std::uint32_t> live_rows = {});

  /// True if `refresh` would do nothing where no table has over `most_rows`.
  bool is_fresh_for(std::uint32_t most_rows) const {
    return most_rows < kMatchThresholds.small_table && !has_large_table_ && !magnitudes_.empty() &&
           nodes_.size() <= kMatchThresholds.plan_nodes;
  }

  /// The atoms that the givens alone determine, each after those whose results it reads.
  std::span<const std::uint32_t> ground_atoms() const { return ground_atoms_; }

  /// Where a search begins in which a scan of atom `newest` is on offer until that is joined (or
  /// `kNoAtom`). With `has_ground_rows`, the ground atoms have been joined already.
  Edge& start(std::uint32_t newest, bool has_ground_rows = false) {
    const std::size_t atoms = query_.atoms.size();
    if (starts_.empty()) {
      starts_.resize(2 * (atoms + 1));
    }
    return starts_[2 * std::min<std::size_t>(newest, atoms) + (has_ground_rows ? 1 : 0)];
  }

  PlanNode& follow(Edge& edge) { return edge.next != nullptr ? *edge.next : plan_next(edge); }

  /// The variables bound at `node` that later steps read or that are among `outputs`, ascending.
  std::vector<Var> live_vars(const PlanNode& node, std::vector<Var> outputs) const;

  /// True if no two partial matches at `node` have the same values of `vars`.
  bool is_determined(const PlanNode& node, std::span<const Var> vars) const;

  /// The parts of a node that branches, the smallest first.
  std::span<Part> parts_of(PlanNode& node);

 private:
  friend class PartFinder;

  // A cached step, and which columns of its item were bound when it was made.
  struct KnownStep {
    Step step;
    std::uint64_t bound_columns;
    KnownStep* earlier;
  };

  // An item's columns at the node being planned.
  struct Columns {
    std::uint64_t bound;  // As bits, several to a bit in a wide item.
    std::uint32_t unbound_arguments;
    Var result;
  };

  struct Use {
    std::uint32_t item;
    std::uint32_t column;
  };

  void find_ground_atoms();
  void forget_nodes();
  std::size_t state_words() const { return (query_.item_count() + 31) / 32; }
  static bool is_closed(Key state, std::size_t item) {
    return ((state[item / 32] >> (item % 32)) & 1) != 0;
  }
  bool has_bound(Key state, std::size_t item) const {
    return is_closed(state, item) && !is_closed(state.subspan(state_words()), item);
  }
  std::span<const Use> uses_of(Var var) const {
    return std::span(uses_).subspan(first_use_[var], first_use_[var + 1] - first_use_[var]);
  }
  PlanNode& plan_next(Edge& edge);
  PlanNode& node_of_state(const PlanNode* parent, std::size_t item);
  void mark_bound(Key state);
  void mark_bound(Var var);
  bool add_certain_step(Key state);
  void add_branching_steps(Key state);
  void add_step(Step::Kind kind, std::size_t item);
  Step make_step(Step::Kind kind, std::size_t item);

  // Copies the items to the arena.
  template <class T>
  std::span<T> keep(std::span<const T> items) {
    T* const kept = std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size());
    std::uninitialized_copy(items.begin(), items.end(), kept);
    return {kept, items.size()};
  }

  const Query& query_;
  std::vector<std::uint8_t> is_needed_;    // By variable: it is an output, or is used twice.
  std::vector<std::uint8_t> magnitudes_;   // By atom.
  std::vector<std::uint8_t> is_function_;  // By atom.
  std::vector<Use> uses_;                  // In the order of their variables.
  std::vector<std::uint32_t> first_use_;   // By variable, and then the end.
  std::vector<std::uint32_t> ground_atoms_;
  bool has_large_table_ = false;
  std::vector<Edge> starts_;                   // Two for each newest atom, then for none.
  std::vector<KnownStep*> steps_;              // By item, the last that was made.
  std::pmr::monotonic_buffer_resource arena_;  // The nodes, the steps and all that they point to.
  std::pmr::unordered_map<Key, PlanNode, WordsHash, WordsEqual> nodes_{&arena_};

  // The node being planned. Its child is usually planned next, so this state is reused.
  const PlanNode* last_planned_ = nullptr;
  std::vector<Word> state_;
  std::vector<std::uint8_t> bound_;  // By variable.
  std::vector<Columns> columns_;     // By item.
  std::vector<std::uint64_t> connected_;
  std::vector<Edge> edges_;
};

}  // namespace roe
