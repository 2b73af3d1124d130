#include "rewrite/match/plan.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "support/distinct.h"

namespace roe {
namespace {

// Each costs an index lookup for a partial match that no earlier one settles.
constexpr std::size_t kMostChoices = 12;

constexpr std::size_t kMostNodes = 20000;

constexpr std::uint32_t kSmallTable = 1024;

bool is_done(Key state, std::size_t item) { return ((state[item / 32] >> (item % 32)) & 1) != 0; }

bool is_in_key(Step::Kind kind, bool is_result, bool is_bound) {
  if (kind == Step::Kind::Probe || kind == Step::Kind::Scan) {
    return kind == Step::Kind::Probe && is_bound;
  }
  return is_result == (kind == Step::Kind::Unpack);
}

}  // namespace

Plan::Plan(const Query& query, bool levels_small_tables)
    : query_(query), levels_small_tables_(levels_small_tables), bits_(query.var_count) {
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
  // Variables that only the output needs share one bit, since no failure can depend on them.
  for (const Var var : query.outputs) {
    bits_[var] = var < query.givens.size() ? 0 : kOutputBit;
  }
  unsigned shared = 0;
  for (Var var = to_u32(query.givens.size()); var < query.var_count; ++var) {
    if (first_use_[var + 1] - first_use_[var] > 1) {
      bits_[var] = std::uint64_t{2} << (shared++ % 63);
    }
  }
  for (const Var var : query.outputs) {
    output_bits_ |= bits_[var];
  }
}

void Plan::refresh(const EGraph& graph, std::span<const std::uint32_t> live_rows) {
  const auto size_of = [&](std::size_t atom) {
    const TableId table = query_.atoms[atom].table;
    const std::uint32_t size =
        live_rows.empty() ? graph.table(table).live_when_sealed() : live_rows[index_of(table)];
    return levels_small_tables_ && size < kSmallTable ? 0 : size;
  };
  bool outgrown = sizes_.size() != query_.atoms.size();
  for (std::size_t atom = 0; atom < sizes_.size() && !outgrown; ++atom) {
    const std::uint32_t size = size_of(atom);
    outgrown = std::max(size, sizes_[atom]) / 4 > std::min(size, sizes_[atom]) + 16;
  }
  if (outgrown) {
    is_function_.resize(query_.atoms.size());
    sizes_.resize(query_.atoms.size());
    for (std::size_t atom = 0; atom < sizes_.size(); ++atom) {
      sizes_[atom] = size_of(atom);
      is_function_[atom] = graph.schema(query_.atoms[atom].table).is_function();
    }
  }
  if (outgrown || nodes_.size() > kMostNodes) {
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

void Plan::forget_large_tables() {
  if (std::ranges::any_of(sizes_, [](std::uint32_t size) { return size != 0; })) {
    sizes_.clear();
  }
}

// Copies the items to the arena.
template <class T>
std::span<T> Plan::keep(std::span<const T> items) {
  if (items.empty()) {
    return {};
  }
  const std::span kept(std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size()),
                       items.size());
  std::uninitialized_copy(items.begin(), items.end(), kept.begin());
  return kept;
}

[[gnu::noinline]] PlanNode& Plan::plan_next(Edge& edge) {
  std::size_t item = 0;
  if (edge.from == nullptr) {
    state_.assign((query_.item_count() + 31) / 32 + 1, 0);
    state_.back() = &edge == &starts_.back() ? kNoAtom : static_cast<Word>(&edge - starts_.data());
  } else {
    item = edge.step->item + (edge.step->computes() ? query_.atoms.size() : 0);
    state_.assign(edge.from->state.begin(), edge.from->state.end());
    state_[item / 32] |= 1U << (item % 32);
    state_.back() = state_.back() == item ? kNoAtom : state_.back();
  }
  auto found = nodes_.find(state_);
  if (found == nodes_.end()) {
    const Key state = keep<Word>(state_);
    if (std::exchange(last_planned_, nullptr) == edge.from && edge.from != nullptr) {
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
    found = nodes_.emplace(state, PlanNode{keep<Edge>(edges_), state, to_u32(nodes_.size())}).first;
    last_planned_ = &found->second;
    for (Edge& choice : found->second.edges) {
      choice.from = last_planned_;
    }
  }
  edge.next = &found->second;
  return *edge.next;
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
    if (is_done(state, item)) {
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
    if (!is_done(node.state, item)) {
      live.insert(live.end(), query_.vars_of(item).begin(), query_.vars_of(item).end());
    }
  }
  std::erase_if(live, [&](Var var) {
    return var >= query_.givens.size() &&
           std::none_of(uses_.begin() + first_use_[var], uses_.begin() + first_use_[var + 1],
                        [&](Use use) { return is_done(node.state, use.item); });
  });
  keep_distinct(live);
  return live;
}

bool Plan::is_determined(const PlanNode& node, std::span<const Var> vars) const {
  return query_.is_determined(vars, [&](std::size_t item) { return is_done(node.state, item); });
}

// Steps that only filter come first, then lookups, which are cheaper than most primitives.
bool Plan::add_certain_step(Key state) {
  const std::size_t atoms = query_.atoms.size();
  enum Rank : std::uint8_t { Unpacks, Filters, LooksUp, Computes, Branches };
  Rank best_rank = Branches;
  std::size_t best = 0;
  for (std::size_t item = 0; item < columns_.size(); ++item) {
    const Columns& columns = columns_[item];
    if ((item < atoms && columns.unbound_arguments != 0) || is_done(state, item)) {
      continue;
    }
    const bool has_result = bound_[columns.result] != 0;
    Rank rank = Branches;
    if (item >= atoms && has_result &&
        query_.computations[item - atoms].primitive.effect == Effect::Packs) {
      rank = Unpacks;
    } else if (columns.unbound_arguments == 0) {
      const bool filters = has_result || bits_[columns.result] == 0 || item == state.back();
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
    if (is_done(state, atom)) {
      continue;
    }
    if (columns_[atom].bound != 0) {
      // A class has few rows in one table, but an argument may be shared by many.
      const bool by_class = bound_[columns_[atom].result] != 0 && !is_function_[atom];
      const std::uint64_t rank =
          atom == newest ? 0 : sizes_[atom] + (by_class ? 0 : std::uint64_t{1} << 32);
      connected_.push_back(rank << kAtomBits | atom);
    } else if (atom != newest &&
               (smallest_apart == kNoAtom || sizes_[atom] < sizes_[smallest_apart])) {
      smallest_apart = atom;
    }
  }
  std::ranges::sort(connected_);
  connected_.resize(std::min(connected_.size(), kMostChoices));

  if (newest != kNoAtom) {
    add_step(Step::Kind::Scan, newest);
  }
  for (const std::uint64_t choice : connected_) {
    add_step(Step::Kind::Probe, choice % (1U << kAtomBits));
  }
  if (smallest_apart != kNoAtom) {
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
  std::array<std::byte, 1024> room;
  std::pmr::monotonic_buffer_resource scratch(room.data(), room.size());
  std::pmr::vector<std::uint32_t> key_columns(&scratch);
  std::pmr::vector<Var> key_vars(&scratch);
  std::pmr::vector<Step::Field> binds(&scratch);
  std::pmr::vector<Step::Field> checks(&scratch);
  for (std::uint32_t column = 0; column < vars.size(); ++column) {
    const Var var = vars[column];
    const bool is_bound = bound_[var] != 0;
    const Step::Field field{kind == Step::Kind::Compute ? 0 : column, var};
    step.reads |= is_bound ? bits_[var] : 0;
    if (is_in_key(kind, column + 1 == vars.size(), is_bound)) {
      key_columns.push_back(column);
      key_vars.push_back(var);
    } else if (is_bound || std::ranges::count(binds, var, &Step::Field::var) != 0) {
      checks.push_back(field);
    } else if (bits_[var] != 0) {
      binds.push_back(field);
      step.writes |= bits_[var];
    }
  }
  step.key_columns = keep<std::uint32_t>(key_columns);
  step.key_vars = keep<Var>(key_vars);
  step.binds = keep<Step::Field>(binds);
  step.checks = keep<Step::Field>(checks);
  return step;
}

}  // namespace roe
