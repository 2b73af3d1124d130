#include "rewrite/match/plan.h"

#include <algorithm>
#include <memory>

#include "support/distinct.h"

namespace roe {
namespace {

// Each costs an index lookup for a partial match that no earlier one settles.
constexpr std::size_t kMostChoices = 12;

constexpr std::size_t kMostNodes = 20000;

constexpr std::uint32_t kSmallTable = 1024;

bool is_done(Key state, std::size_t item) { return ((state[item / 32] >> (item % 32)) & 1) != 0; }

}  // namespace

Plan::Plan(const Query& query, bool levels_small_tables)
    : query_(query), levels_small_tables_(levels_small_tables), bits_(query.var_count) {
  std::vector<std::uint32_t> uses(query.var_count);
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    for (const Var var : query_.vars_of(item)) {
      ++uses[var];
    }
  }
  // Variables that only the output needs share one bit, since no failure can depend on them.
  for (const Var var : query.outputs) {
    bits_[var] = var < query.givens.size() ? 0 : kOutputBit;
  }
  unsigned shared = 0;
  for (Var var = to_u32(query.givens.size()); var < query.var_count; ++var) {
    if (uses[var] > 1) {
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
    starts_.clear();
    nodes_.clear();
    arena_.release();
  }
}

void Plan::forget_large_tables() {
  if (std::ranges::any_of(sizes_, [](std::uint32_t size) { return size != 0; })) {
    sizes_.clear();
  }
}

Step& Plan::start(std::uint32_t newest) {
  starts_.resize(query_.atoms.size() + 1);
  Step& step = newest == kNoAtom ? starts_.back() : starts_[newest];
  step.item = newest;
  return step;
}

// Moves the items to the arena.
template <class T>
std::span<T> Plan::keep(std::vector<T>& items) {
  if (items.empty()) {
    return {};
  }
  const std::span kept(std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size()),
                       items.size());
  std::uninitialized_copy(items.begin(), items.end(), kept.begin());
  items.clear();
  return kept;
}

PlanNode& Plan::plan_next(Step& step) {
  if (step.kind == Step::Kind::Start) {
    state_.assign((query_.item_count() + 31) / 32 + 1, 0);
    state_.back() = step.item;
  } else {
    const bool computes = step.kind == Step::Kind::Compute || step.kind == Step::Kind::Unpack;
    const std::size_t item = step.item + (computes ? query_.atoms.size() : 0);
    state_.assign(step.from->state.begin(), step.from->state.end());
    state_[item / 32] |= 1U << (item % 32);
    state_.back() = state_.back() == item ? kNoAtom : state_.back();
  }
  auto found = nodes_.find(state_);
  if (found == nodes_.end()) {
    // These hold something only if an allocation has failed.
    steps_.clear();
    key_columns_.clear();
    key_vars_.clear();
    binds_.clear();
    checks_.clear();

    const Key state = keep(state_);
    mark_bound(state, bound_);
    if (!add_certain_step(state)) {
      add_branching_steps(state);
    }
    found = nodes_.emplace(state, PlanNode{keep(steps_), state, to_u32(nodes_.size())}).first;
    for (Step& choice : found->second.steps) {
      choice.from = &found->second;
    }
  }
  step.next = &found->second;
  return *step.next;
}

void Plan::mark_bound(Key state, std::vector<std::uint8_t>& bound) const {
  bound.assign(query_.var_count, 0);
  std::fill_n(bound.begin(), query_.givens.size(), 1);
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    if (is_done(state, item)) {
      for (const Var var : query_.vars_of(item)) {
        bound[var] = 1;
      }
    }
  }
}

std::vector<Var> Plan::live_vars(const PlanNode& node, std::vector<Var> outputs) const {
  std::vector<std::uint8_t> bound;
  mark_bound(node.state, bound);
  std::vector<Var> live = std::move(outputs);
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    if (!is_done(node.state, item)) {
      live.insert(live.end(), query_.vars_of(item).begin(), query_.vars_of(item).end());
    }
  }
  std::erase_if(live, [&](Var var) { return bound[var] == 0; });
  keep_distinct(live);
  return live;
}

bool Plan::is_determined(const PlanNode& node, std::span<const Var> vars) const {
  return query_.is_determined(vars, [&](std::size_t item) { return is_done(node.state, item); });
}

// Steps that only filter come first, then lookups, which are cheaper than most primitives.
bool Plan::add_certain_step(Key state) {
  const auto is_bound = [this](Var var) { return bound_[var] != 0; };
  const std::size_t atoms = query_.atoms.size();
  enum Rank : std::uint8_t { Unpacks, Filters, LooksUp, Computes, Branches };
  Rank best_rank = Branches;
  std::size_t best = 0;
  for (std::size_t item = 0; item < query_.item_count(); ++item) {
    if (is_done(state, item)) {
      continue;
    }
    const std::vector<Var>& vars = query_.vars_of(item);
    const Primitive* primitive =
        item < atoms ? nullptr : &query_.computations[item - atoms].primitive;
    Rank rank = Branches;
    if (primitive != nullptr && primitive->effect == Effect::Packs && is_bound(vars.back())) {
      rank = Unpacks;
    } else if (std::all_of(vars.begin(), vars.end() - 1, is_bound)) {
      const bool filters = is_bound(vars.back()) || bits_[vars.back()] == 0 || item == state.back();
      rank = filters ? Filters : (primitive == nullptr ? LooksUp : Computes);
    }
    if (rank < best_rank) {
      best_rank = rank;
      best = item;
    }
  }
  if (best_rank == Branches) {
    return false;
  }
  if (best < atoms) {
    add_atom_step(Step::Kind::Lookup, to_u32(best));
  } else {
    add_computation_step(best_rank == Unpacks ? Step::Kind::Unpack : Step::Kind::Compute,
                         to_u32(best - atoms));
  }
  return true;
}

void Plan::add_branching_steps(Key state) {
  // A class has few rows in one table, but an argument may be shared by many.
  connected_.clear();
  std::uint32_t smallest_apart = kNoAtom;
  const std::uint32_t newest = state.back();
  for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
    const std::vector<Var>& vars = query_.atoms[atom].vars;
    if (is_done(state, atom)) {
      continue;
    }
    if (std::ranges::any_of(vars, [this](Var var) { return bound_[var] != 0; })) {
      const bool by_class = bound_[vars.back()] != 0 && !is_function_[atom];
      connected_.emplace_back(!by_class && atom != newest, atom == newest ? 0 : sizes_[atom], atom);
    } else if (atom != newest &&
               (smallest_apart == kNoAtom || sizes_[atom] < sizes_[smallest_apart])) {
      smallest_apart = atom;
    }
  }
  std::ranges::sort(connected_);
  connected_.resize(std::min(connected_.size(), kMostChoices));

  if (newest != kNoAtom) {
    add_atom_step(Step::Kind::Scan, newest);
  }
  for (const auto& choice : connected_) {
    add_atom_step(Step::Kind::Probe, std::get<2>(choice));
  }
  if (smallest_apart != kNoAtom) {
    add_atom_step(Step::Kind::Scan, smallest_apart);
  }
}

void Plan::add_atom_step(Step::Kind kind, std::uint32_t atom) {
  const std::vector<Var>& vars = query_.atoms[atom].vars;
  Step& step = steps_.emplace_back();
  step.kind = kind;
  step.item = atom;
  step.table = query_.atoms[atom].table;
  for (std::uint32_t column = 0; column < vars.size(); ++column) {
    const bool in_key = kind == Step::Kind::Lookup
                            ? column + 1 < vars.size()
                            : kind == Step::Kind::Probe && bound_[vars[column]] != 0;
    if (in_key) {
      key_columns_.push_back(column);
      key_vars_.push_back(vars[column]);
    } else {
      add_field(step, column, vars[column]);
    }
  }
  finish_step(step);
}

void Plan::add_computation_step(Step::Kind kind, std::uint32_t computation) {
  const std::vector<Var>& vars = query_.computations[computation].vars;
  Step& step = steps_.emplace_back();
  step.kind = kind;
  step.item = computation;
  if (kind == Step::Kind::Compute) {
    key_vars_.assign(vars.begin(), vars.end() - 1);
    add_field(step, 0, vars.back());
  } else {
    key_vars_.push_back(vars.back());
    for (std::uint32_t position = 0; position + 1 < vars.size(); ++position) {
      add_field(step, position, vars[position]);
    }
  }
  finish_step(step);
}

void Plan::add_field(Step& step, std::uint32_t position, Var var) {
  if (bound_[var] != 0) {
    checks_.push_back({position, var});
    step.reads |= bits_[var];
  } else if (std::ranges::find(binds_, var, &Step::Field::var) != binds_.end()) {
    checks_.push_back({position, var});
  } else if (bits_[var] != 0) {
    binds_.push_back({position, var});
    step.writes |= bits_[var];
  }
}

void Plan::finish_step(Step& step) {
  for (const Var var : key_vars_) {
    step.reads |= bits_[var];
  }
  step.key_columns = keep(key_columns_);
  step.key_vars = keep(key_vars_);
  step.binds = keep(binds_);
  step.checks = keep(checks_);
}

}  // namespace roe
