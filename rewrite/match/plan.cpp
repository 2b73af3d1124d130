#include "rewrite/match/plan.h"

#include <algorithm>
#include <tuple>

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
  for (std::size_t item = 0; item < item_count(); ++item) {
    for (const Var var : vars_of(item)) {
      ++uses[var];
    }
  }
  // Variables that only the output needs share one bit, since no failure can depend on them.
  for (const Var var : query.outputs) {
    bits_[var] = 1;
  }
  unsigned shared = 0;
  for (Var var = to_u32(query.givens.size()); var < query.var_count; ++var) {
    if (uses[var] > 1) {
      bits_[var] = std::uint64_t{2} << (shared++ % 63);
    }
  }
}

const std::vector<Var>& Plan::vars_of(std::size_t item) const {
  const std::size_t atoms = query_.atoms.size();
  return item < atoms ? query_.atoms[item].vars : query_.computations[item - atoms].vars;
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

PlanNode& Plan::plan_next(Step& step) {
  std::vector<Word> state;
  if (step.kind == Step::Kind::Start) {
    state.resize((item_count() + 31) / 32 + 1);
    state.back() = step.item;
  } else {
    const bool computes = step.kind == Step::Kind::Compute || step.kind == Step::Kind::Unpack;
    const std::size_t item = step.item + (computes ? query_.atoms.size() : 0);
    state.assign(step.from->state.begin(), step.from->state.end());
    state[item / 32] |= 1U << (item % 32);
    state.back() = state.back() == item ? kNoAtom : state.back();
  }
  auto found = nodes_.find(state);
  if (found == nodes_.end()) {
    mark_bound(state, bound_);
    std::vector<Step> steps;
    if (std::optional<Step> certain = certain_step(state)) {
      steps.push_back(std::move(*certain));
    } else {
      steps = branching_steps(state);
    }
    found = nodes_.emplace(std::move(state), PlanNode{std::move(steps), {}}).first;
    found->second.state = found->first;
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
  for (std::size_t item = 0; item < item_count(); ++item) {
    if (is_done(state, item)) {
      for (const Var var : vars_of(item)) {
        bound[var] = 1;
      }
    }
  }
}

std::vector<Var> Plan::live_vars(const PlanNode& node, std::vector<Var> outputs) const {
  std::vector<std::uint8_t> bound;
  mark_bound(node.state, bound);
  std::vector<Var> live = std::move(outputs);
  for (std::size_t item = 0; item < item_count(); ++item) {
    if (!is_done(node.state, item)) {
      live.insert(live.end(), vars_of(item).begin(), vars_of(item).end());
    }
  }
  std::erase_if(live, [&](Var var) { return bound[var] == 0; });
  keep_distinct(live);
  return live;
}

// Steps that only filter come first, then lookups, which are cheaper than most primitives.
std::optional<Step> Plan::certain_step(Key state) const {
  const auto is_bound = [this](Var var) { return bound_[var] != 0; };
  const std::size_t atoms = query_.atoms.size();
  enum Rank : std::uint8_t { Unpacks, Filters, LooksUp, Computes, Branches };
  Rank best_rank = Branches;
  std::size_t best = 0;
  for (std::size_t item = 0; item < item_count(); ++item) {
    if (is_done(state, item)) {
      continue;
    }
    const std::vector<Var>& vars = vars_of(item);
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
    return std::nullopt;
  }
  if (best < atoms) {
    return atom_step(Step::Kind::Lookup, to_u32(best));
  }
  return computation_step(best_rank == Unpacks ? Step::Kind::Unpack : Step::Kind::Compute,
                          to_u32(best - atoms));
}

std::vector<Step> Plan::branching_steps(Key state) const {
  // A class has few rows in one table, but an argument may be shared by many.
  std::vector<std::tuple<bool, std::uint32_t, std::uint32_t>> connected;
  std::uint32_t smallest_apart = kNoAtom;
  const std::uint32_t newest = state.back();
  for (std::uint32_t atom = 0; atom < query_.atoms.size(); ++atom) {
    const std::vector<Var>& vars = query_.atoms[atom].vars;
    if (is_done(state, atom)) {
      continue;
    }
    if (std::ranges::any_of(vars, [this](Var var) { return bound_[var] != 0; })) {
      const bool by_class = bound_[vars.back()] != 0 && !is_function_[atom];
      connected.emplace_back(!by_class && atom != newest, atom == newest ? 0 : sizes_[atom], atom);
    } else if (atom != newest &&
               (smallest_apart == kNoAtom || sizes_[atom] < sizes_[smallest_apart])) {
      smallest_apart = atom;
    }
  }
  std::ranges::sort(connected);
  connected.resize(std::min(connected.size(), kMostChoices));

  std::vector<Step> steps;
  steps.reserve(connected.size() + 2);
  if (newest != kNoAtom) {
    steps.push_back(atom_step(Step::Kind::Scan, newest));
  }
  for (const auto& choice : connected) {
    steps.push_back(atom_step(Step::Kind::Probe, std::get<2>(choice)));
  }
  if (smallest_apart != kNoAtom) {
    steps.push_back(atom_step(Step::Kind::Scan, smallest_apart));
  }
  return steps;
}

Step Plan::atom_step(Step::Kind kind, std::uint32_t atom) const {
  const std::vector<Var>& vars = query_.atoms[atom].vars;
  Step step;
  step.kind = kind;
  step.item = atom;
  step.table = query_.atoms[atom].table;
  for (std::uint32_t column = 0; column < vars.size(); ++column) {
    const bool in_key = kind == Step::Kind::Lookup
                            ? column + 1 < vars.size()
                            : kind == Step::Kind::Probe && bound_[vars[column]] != 0;
    if (in_key) {
      step.key_columns.push_back(column);
      step.key_vars.push_back(vars[column]);
      step.reads |= bits_[vars[column]];
    } else {
      add_field(step, column, vars[column]);
    }
  }
  return step;
}

Step Plan::computation_step(Step::Kind kind, std::uint32_t computation) const {
  const std::vector<Var>& vars = query_.computations[computation].vars;
  Step step;
  step.kind = kind;
  step.item = computation;
  if (kind == Step::Kind::Compute) {
    step.key_vars.assign(vars.begin(), vars.end() - 1);
    add_field(step, 0, vars.back());
  } else {
    step.key_vars = {vars.back()};
    for (std::uint32_t position = 0; position + 1 < vars.size(); ++position) {
      add_field(step, position, vars[position]);
    }
  }
  for (const Var var : step.key_vars) {
    step.reads |= bits_[var];
  }
  return step;
}

void Plan::add_field(Step& step, std::uint32_t position, Var var) const {
  if (bound_[var] != 0) {
    step.checks.push_back({position, var});
    step.reads |= bits_[var];
  } else if (std::ranges::find(step.binds, var, &Step::Field::var) != step.binds.end()) {
    step.checks.push_back({position, var});
  } else if (bits_[var] != 0) {
    step.binds.push_back({position, var});
    step.writes |= bits_[var];
  }
}

}  // namespace roe
