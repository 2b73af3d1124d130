// What each kind of step does to a block of a `Join`, in short loops with few branches.

#include <numeric>

#include "rewrite/match/join.h"
#include "roe/support/error.h"

namespace roe {
namespace {

constexpr auto kCounting = [] {
  std::array<std::uint16_t, MatchThresholds::kMostBlockRows> places{};
  std::iota(places.begin(), places.end(), 0);
  return places;
}();

// How many of a group's rows are below `bound`.
std::uint32_t rows_below(std::span<const RowId> group, RowId bound) {
  if (group.front() >= bound) {
    return 0;
  }
  return group.back() < bound
             ? to_u32(group.size())
             : static_cast<std::uint32_t>(std::ranges::lower_bound(group, bound) - group.begin());
}

}  // namespace

Join::Places Join::all(const Block& block) { return Places(kCounting).first(block.size); }

// Writes the variables' values for one item of the top block after another.
[[gnu::noinline]] void Join::read(Places items, std::span<const Var> vars, Word* values) {
  Block* const blocks = blocks_.data();
  Block* traced = blocks + depth_ - 1;
  traced->forebears = items.data();
  const std::size_t count = items.size();
  const std::size_t stride = vars.size();
  for (const Var var : vars) {
    const auto [depth, position] = sources_[var];
    const Block& block = blocks[depth];
    Word* out = values++;
    if (depth == 0) {
      for (std::size_t k = 0, value = block.own[position]; k < count; ++k, out += stride) {
        *out = static_cast<Word>(value);
      }
      continue;
    }
    for (; traced > &block; --traced) {
      const Place* const children = traced->forebears;
      if (traced->is_in_step || children == kCounting.data()) {
        traced[-1].forebears = traced->is_in_step ? children : traced->parents.data();
        continue;
      }
      Place* const parents = traced[-1].forebear_room.data();
      for (std::size_t k = 0; k < count; ++k) {
        parents[k] = traced->parents[children[k]];
      }
      traced[-1].forebears = parents;
    }
    const auto copy = [&, column = block.words() + position,
                       width = block.width](const auto& place) {
      for (std::size_t k = 0; k < count; ++k, out += stride) {
        *out = column[block.rows[place(k)] * width] & kValueMask;
      }
    };
    if (const Place* const places = block.forebears; places == kCounting.data()) {
      copy(std::identity());
    } else {
      copy([places](std::size_t k) { return places[k]; });
    }
  }
}

// The values last until the next call.
const Word* Join::read(Places items, std::span<const Var> vars) {
  values_.resize(items.size() * vars.size());
  if (items.size() != 1) {
    read(items, vars, values_.data());
    return values_.data();
  }
  for (Word* out = values_.data(); const Var var : vars) {
    const auto [depth, position] = sources_[var];
    const Block* block = &blocks_[depth_ - 1];
    Place item = items.front();
    for (std::uint32_t at = depth_ - 1; depth != 0 && at != depth; --at) {
      item = block->parents[item];
      --block;
    }
    *out++ = depth == 0 ? blocks_.front().own[position]
                        : block->words()[block->rows[item] * block->width + position] & kValueMask;
  }
  return values_.data();
}

void Join::emit(const Block& block) {
  read(all(block), outputs_, matches_.extend(block.size * outputs_.size()));
  count_ += block.size;
}

void Join::look_up(const Block& block, const Step& step, Block& next) {
  const Table& table = setting_.graph->table(step.table);
  table.find_many_sealed(read(all(block), step.key_vars), std::span(next.rows).first(block.size));
  const RowRange range = setting_.ranges[step.item];
  const Word flags = hidden();
  std::size_t size = 0;
  for (std::size_t i = 0, count = block.size; i < count; ++i) {
    if (const RowId row = next.rows[i]; range.contains(row)) {
      next.parents[size] = static_cast<Place>(i);
      next.rows[size] = row;
      size += (table.row(row)[table.arity()] & flags) == 0 ? 1U : 0U;
    }
  }
  next.size = to_u32(size);
  next.store = &table.words();
  next.width = table.width();
}

[[gnu::noinline]] void Join::compute(const Block& block, const Step& step, Block& next) {
  const Query::Computation& computation = query_->computations[step.item];
  const std::size_t arity = step.key_vars.size();
  const Word* arguments = read(all(block), step.key_vars);
  next.own.resize(block.size);
  next.store = nullptr;
  next.width = 1;
  next.size = 0;
  located(computation.span, [&] {
    Call call{*setting_.graph, meter_, computation.primitive, {}, true};
    for (std::uint32_t i = 0; i < block.size; ++i, arguments += arity) {
      call.args = {arguments, arity};
      const Word result = next.own[i] = evaluate(call);
      next.parents[next.size] = static_cast<Place>(i);
      next.rows[next.size] = i;
      next.size += result != kNoValue ? 1 : 0;
    }
  });
}

[[gnu::noinline]] void Join::unpack(const Block& block, const Step& step, Block& next) {
  const Word* const containers = read(all(block), step.key_vars);
  next.own.clear();
  next.store = nullptr;
  next.width = query_->computations[step.item].vars.size() - 1;
  next.size = 0;
  for (std::uint32_t i = 0; i < block.size; ++i) {
    if (const Key parts = setting_.graph->values().words(containers[i]);
        parts.size() == next.width) {
      next.own.append(parts);
      next.parents[next.size] = static_cast<Place>(i);
      next.rows[next.size] = next.size;
      ++next.size;
    }
  }
}

// Drops the top block's items that fail one of the step's checks.
void Join::check(Block& block, const Step& step) {
  for (const Step::Field field : step.checks) {
    const Word* const wanted = read(all(block), {&field.var, 1});
    const Word* const column = block.words() + field.position;
    std::size_t kept = 0;
    for (std::size_t i = 0, count = block.size, width = block.width; i < count; ++i) {
      const RowId row = block.rows[i];
      block.parents[kept] = block.parents[i];
      block.rows[kept] = row;
      kept += (column[row * width] & kValueMask) == wanted[i] ? 1 : 0;
    }
    block.size = to_u32(kept);
  }
}

// For a step that only filters, and so needs no block of its own.
void Join::keep_parents(Block& block, const Block& next) {
  for (std::size_t i = 0, count = next.size == block.size ? 0 : next.size; i < count; ++i) {
    block.parents[i] = block.parents[next.parents[i]];
    block.rows[i] = block.rows[next.parents[i]];
  }
  block.is_in_step = block.is_in_step && next.size == block.size;
  block.size = next.size;
}

// Returns false if the join lacks the right to build it.
inline bool Join::has_index(Step& step) {
  EGraph& graph = *setting_.graph;
  const Table& table = graph.table(step.table);
  const bool is_there = step.index_version == graph.index_version();
  if (!is_there || step.index->covered() < table.sealed()) [[unlikely]] {
    if (right_ == Right::None) {
      wanted_ = Right::Planning;
      return false;
    }
    step.index = &graph.index(step.table, step.key_columns, *workers_, *poll_);
    step.index_version = graph.index_version();
  }
  return true;
}

// Finds each item's step with the fewest rows, and looks no further once one has few.
// Returns false if it lacks an index.
bool Join::choose(Block& block, PlanNode& node) {
  std::array<Place, kMostRows> open_items;
  std::array<Choice, kMostRows> open_choices;
  Choice* settled = block.choices.data();
  Places items = all(block);
  std::size_t probes = 0;
  std::uint64_t rows = 0;
  std::uint32_t edges = 0;
  for (Place edge = 0; !items.empty(); ++edge) {
    Step& step = *node.edges[edge].step;
    const RowRange range = setting_.ranges[step.item];
    const std::uint32_t enough =
        edge + 1U == node.edges.size() ? ~0U : setting_.search->thresholds.few_rows;
    std::size_t open = 0;
    const auto offer = [&](std::size_t k, const RowId* group, RowId begin, RowId end) {
      const auto keep = [&](const Choice best) {
        if (best.size() <= enough) {
          *settled++ = best;
          rows += best.size();
          edges |= 1U << best.edge;
        } else {
          open_items[open] = best.item;
          open_choices[open++] = best;
        }
      };
      edge != 0 && open_choices[k].size() <= end - begin
          ? keep(open_choices[k])
          : keep({group, begin, end, items[k], edge});
    };
    if (step.kind == Step::Kind::Scan) {
      for (std::size_t k = 0; k < items.size() && range.size() != 0; ++k) {
        offer(k, nullptr, range.begin, range.end);
      }
    } else if (has_index(step)) {
      const bool takes_all = range.begin == 0 && range.end >= step.index->covered();
      step.index->find_many(setting_.graph->table(step.table), read(items, step.key_vars),
                            items.size(), [&](std::size_t k, std::span<const RowId> group) {
                              const RowId begin = takes_all ? 0 : rows_below(group, range.begin);
                              const RowId end =
                                  takes_all ? to_u32(group.size()) : rows_below(group, range.end);
                              if (begin != end) {
                                offer(k, group.data(), begin, end);
                              }
                            });
      probes += items.size();
    } else {
      return false;
    }
    items = Places(open_items).first(open);
  }
  block.node = &node;
  block.choice_count = static_cast<std::uint32_t>(settled - block.choices.data());
  block.next_choice = 0;
  block.open_edges = edges;
  if (setting_.search->skips_repeats && rows > block.choice_count) {
    rows = keep_first_rows(block);
  }
  block.forecast = block.peers * static_cast<double>(static_cast<std::int64_t>(rows));
  work_ += probes / 4;
  return true;
}

// A step that binds nothing needs only one row. If all are hidden, the last is left to be dropped.
// Returns the rows that all the choices then have.
std::uint64_t Join::keep_first_rows(Block& block) const {
  std::uint64_t rows = 0;
  for (Choice& choice : std::span(block.choices).first(block.choice_count)) {
    const Step& step = *block.node->edges[choice.edge].step;
    if (choice.size() > 1 && step.binds.empty() && step.checks.empty()) {
      const Table& table = setting_.graph->table(step.table);
      const auto is_hidden = [&](RowId at) {
        return (table.row(choice.rows != nullptr ? choice.rows[at] : at)[table.arity()] &
                hidden()) != 0;
      };
      while (choice.size() > 1 && is_hidden(choice.next)) {
        ++choice.next;
      }
      choice.end = choice.next + 1;
    }
    rows += choice.size();
  }
  return rows;
}

}  // namespace roe
