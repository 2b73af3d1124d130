#include "rewrite/match/plan.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/distinct.h"

namespace roe {
namespace {

bool is_in_key(Step::Kind kind, bool is_result, bool is_bound) {
  if (kind == Step::Kind::Probe || kind == Step::Kind::Scan) {
    return kind == Step::Kind::Probe && is_bound;
  }
  return is_result == (kind == Step::Kind::Unpack);
}

}  // namespace

Plan::Plan(const Query& query) : query_(query), is_needed_(query.var_count) {
  first_use_.resize(query.var_count + 2);
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    for (const Var var : query_.vars_of(item)) {
      ++first_use_[var + 2];
    }
  }
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  for (std::uint32_t item = 0; item < query_.item_count(); ++item) {
    for (std::uint32_t column = 0; const Var var : query_.vars_of(item)) {
      uses_[first_use_[var + 1]++] = {item, column++};
    }
  }
  for (Var var = 0; var < query.var_count; ++var) {
    is_needed_[var] = uses_of(var).size() > 1 ? 1 : 0;
  }
  for (const Var var : query.outputs) {
    is_needed_[var] = 1;
  }
  find_ground_atoms();
}

// An atom comes after those of its subpatterns, so one pass finds all but those that equalities
// give.
void Plan::find_ground_atoms() {
  bound_.assign(query_.var_count, 0);
  std::fill_n(bound_.begin(), query_.givens.size(), 1);
  for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
    if (const std::vector<Var>& vars = query_.atoms[atom].vars;
        std::all_of(vars.begin(), vars.end() - 1, [this](Var var) { return bound_[var] != 0; })) {
      ground_atoms_.push_back(atom);
      bound_[vars.back()] = 1;
    }
  }
}

[[gnu::noinline]] void Plan::refresh(const EGraph& graph,
                                     std::span<const std::uint32_t> live_rows) {
  constexpr std::uint32_t kSmall = kMatchThresholds.small_table;
  if (magnitudes_.size() != query_.atoms.size()) {
    is_function_.resize(query_.atoms.size());
    std::ranges::transform(query_.atoms, is_function_.begin(), [&](const Query::Atom& atom) {
      return graph.schema(atom.table).is_function() ? 1 : 0;
    });
    magnitudes_.resize(query_.atoms.size());
  }
  bool has_changed = nodes_.size() > kMatchThresholds.plan_nodes;
  has_large_table_ = false;
  for (std::uint8_t* magnitude = magnitudes_.data(); const Query::Atom& atom : query_.atoms) {
    const std::uint32_t size = live_rows.empty() ? graph.table(atom.table).live_when_sealed()
                                                 : live_rows[index_of(atom.table)];
    const auto now = static_cast<std::uint8_t>((std::bit_width(size / kSmall) + 1) / 2);
    has_large_table_ = has_large_table_ || now != 0;
    has_changed = std::exchange(*magnitude++, now) != now || has_changed;
  }
  if (has_changed) {
    forget_nodes();
  }
}

void Plan::forget_nodes() {
  starts_.clear();
  steps_.clear();
  last_planned_ = nullptr;
  nodes_ = decltype(nodes_)(&arena_);
  arena_.release();
}

[[gnu::noinline]] PlanNode& Plan::plan_next(Edge& edge) {
  std::size_t item = 0;
  if (edge.from == nullptr) {
    state_.assign(2 * state_words() + 1, 0);
    const auto place = static_cast<std::uint32_t>(&edge - starts_.data());
    for (const std::uint32_t atom :
         place % 2 != 0 ? ground_atoms() : std::span<const std::uint32_t>()) {
      state_[atom / 32] |= 1U << (atom % 32);
    }
    const std::uint32_t newest = place / 2;
    state_.back() = newest == query_.atoms.size() || is_closed(state_, newest) ? kNoAtom : newest;
  } else {
    item = edge.step->item + (edge.step->computes() ? query_.atoms.size() : 0);
    state_.assign(edge.from->state.begin(), edge.from->state.end());
    state_[item / 32] |= 1U << (item % 32);
    state_.back() = state_.back() == item ? kNoAtom : state_.back();
  }
  edge.next = &node_of_state(edge.from, item);
  return *edge.next;
}

// For `state_`, which is that of `parent` with `item` finished, if there is a parent.
PlanNode& Plan::node_of_state(const PlanNode* parent, std::size_t item) {
  if (const auto found = nodes_.find(state_); found != nodes_.end()) {
    return found->second;
  }
  const Key state = keep<Word>(state_);
  if (std::exchange(last_planned_, nullptr) == parent && parent != nullptr) {
    for (const Var var : query_.vars_of(item)) {
      mark_bound(var);
    }
  } else {
    mark_bound(state);
  }
  edges_.clear();
  if (!add_certain_step(state)) {
    add_branching_steps(state);
  }
  PlanNode& node = nodes_.emplace(state, PlanNode{keep<Edge>(edges_), state}).first->second;
  last_planned_ = &node;
  for (Edge& choice : node.edges) {
    choice.from = &node;
  }
  return node;
}

void Plan::mark_bound(Key state) {
  bound_.assign(query_.var_count, 0);
  columns_.resize(query_.item_count());
  for (std::size_t item = 0; item < columns_.size(); ++item) {
    const std::vector<Var>& vars = query_.vars_of(item);
    columns_[item] = {0, to_u32(vars.size() - 1), vars.back()};
  }
  for (Var var = 0; var < query_.givens.size(); ++var) {
    mark_bound(var);
  }
  for (std::size_t item = 0; item < columns_.size(); ++item) {
    if (has_bound(state, item)) {
      for (const Var var : query_.vars_of(item)) {
        mark_bound(var);
      }
    }
  }
}

inline void Plan::mark_bound(Var var) {
  if (std::exchange(bound_[var], 1) != 0) {
    return;
  }
  for (std::uint32_t at = first_use_[var]; at != first_use_[var + 1]; ++at) {
    const auto [item, column] = uses_[at];
    columns_[item].bound |= std::uint64_t{1} << (column % 64);
    // An item's last use of its result's variable is as the result.
    const bool is_result = var == columns_[item].result &&
                           (at + 1 == first_use_[var + 1] || uses_[at + 1].item != item);
    columns_[item].unbound_arguments -= is_result ? 0 : 1;
  }
}

std::vector<Var> Plan::live_vars(const PlanNode& node, std::vector<Var> outputs) const {
  std::vector<Var> live = std::move(outputs);
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    if (!is_closed(node.state, item)) {
      live.insert(live.end(), query_.vars_of(item).begin(), query_.vars_of(item).end());
    }
  }
  std::erase_if(live, [&](Var var) {
    return var >= query_.givens.size() && std::ranges::none_of(uses_of(var), [&](Use use) {
             return has_bound(node.state, use.item);
           });
  });
  keep_distinct(live);
  return live;
}

bool Plan::is_determined(const PlanNode& node, std::span<const Var> vars) const {
  return query_.is_determined(vars, [&](std::size_t item) { return has_bound(node.state, item); });
}

// Steps that only filter come first, then lookups, which are cheaper than most primitives.
bool Plan::add_certain_step(Key state) {
  const std::size_t atoms = query_.atoms.size();
  enum Rank : std::uint8_t { Unpacks, Filters, LooksUp, Computes, Branches };
  Rank best_rank = Branches;
  std::size_t best = 0;
  for (std::size_t item = 0; item < columns_.size(); ++item) {
    const Columns& columns = columns_[item];
    if ((item < atoms && columns.unbound_arguments != 0) || is_closed(state, item)) {
      continue;
    }
    const bool has_result = bound_[columns.result] != 0;
    Rank rank = Branches;
    if (item >= atoms && has_result &&
        query_.computations[item - atoms].primitive.effect == Effect::Packs) {
      rank = Unpacks;
    } else if (columns.unbound_arguments == 0) {
      const bool filters = has_result || is_needed_[columns.result] == 0 || item == state.back();
      rank = filters ? Filters : (item < atoms ? LooksUp : Computes);
    }
    if (rank < best_rank) {
      best_rank = rank;
      best = item;
    }
  }
  if (best_rank == Branches) {
    return false;
  }
  const Step::Kind computing = best_rank == Unpacks ? Step::Kind::Unpack : Step::Kind::Compute;
  add_step(best < atoms ? Step::Kind::Lookup : computing, best);
  return true;
}

void Plan::add_branching_steps(Key state) {
  constexpr unsigned kAtomBits = 16;
  static_assert(kMaxQueryAtoms <= 1U << kAtomBits);
  connected_.clear();
  std::uint32_t smallest_apart = kNoAtom;
  const std::uint32_t newest = state.back();
  for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
    if (is_closed(state, atom)) {
      continue;
    }
    if (columns_[atom].bound != 0) {
      // A class has few rows in one table, but an argument may be shared by many.
      const bool by_class = bound_[columns_[atom].result] != 0 && is_function_[atom] == 0;
      const std::uint64_t rank =
          atom == newest ? 0 : 1U + magnitudes_[atom] + (by_class ? 0 : 256U);
      connected_.push_back(rank << kAtomBits | atom);
    } else if (atom != newest &&
               (smallest_apart == kNoAtom || magnitudes_[atom] < magnitudes_[smallest_apart])) {
      smallest_apart = atom;
    }
  }
  std::ranges::sort(connected_);
  connected_.resize(std::min(connected_.size(), kMatchThresholds.plan_choices));

  if (newest != kNoAtom) {
    add_step(Step::Kind::Scan, newest);
  }
  for (const std::uint64_t choice : connected_) {
    add_step(Step::Kind::Probe, choice % (1U << kAtomBits));
  }
  // A scan of a small table may beat any probe of a large one.
  if (smallest_apart != kNoAtom && (edges_.empty() || has_large_table_)) {
    add_step(Step::Kind::Scan, smallest_apart);
  }
}

void Plan::add_step(Step::Kind kind, std::size_t item) {
  steps_.resize(columns_.size());
  const std::uint64_t bound = columns_[item].bound;
  KnownStep* known = query_.vars_of(item).size() <= 64 ? steps_[item] : nullptr;
  while (known != nullptr && (known->bound_columns != bound || known->step.kind != kind)) {
    known = known->earlier;
  }
  if (known == nullptr) {
    const KnownStep made{make_step(kind, item), bound, steps_[item]};
    steps_[item] = known = keep<KnownStep>({&made, 1}).data();
  }
  edges_.push_back({&known->step});
}

Step Plan::make_step(Step::Kind kind, std::size_t item) {
  const std::vector<Var>& vars = query_.vars_of(item);
  Step step;
  step.kind = kind;
  step.item = to_u32(step.computes() ? item - query_.atoms.size() : item);
  step.table = step.computes() ? TableId{} : query_.atoms[item].table;
  // Binds and checks fill one array from its two ends.
  const std::size_t width = vars.size();
  Word* const key = std::pmr::polymorphic_allocator<Word>(&arena_).allocate(2 * width);
  Step::Field* const fields = std::pmr::polymorphic_allocator<Step::Field>(&arena_).allocate(width);
  std::size_t keys = 0;
  std::size_t binds = 0;
  std::size_t checks = 0;
  for (std::uint32_t column = 0; column < width; ++column) {
    const Var var = vars[column];
    const bool is_bound = bound_[var] != 0;
    const Step::Field field{kind == Step::Kind::Compute ? 0 : column, var};
    if (is_in_key(kind, column + 1 == width, is_bound)) {
      key[keys] = column;
      key[width + keys++] = var;
    } else if (is_bound ||
               std::ranges::count(fields, fields + binds, var, &Step::Field::var) != 0) {
      fields[width - ++checks] = field;
    } else if (is_needed_[var] != 0) {
      fields[binds++] = field;
    }
  }
  step.key_columns = {key, keys};
  step.key_vars = {key + width, keys};
  step.binds = {fields, binds};
  step.checks = {fields + width - checks, checks};
  return step;
}

}  // namespace roe
