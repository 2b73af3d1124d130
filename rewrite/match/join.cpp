// How a `Join` moves from block to block. What each step does to a block is in join_steps.cpp.

#include "rewrite/match/join.h"

#include <bit>

#include "rewrite/match/part_cache.h"
#include "roe/support/error.h"

namespace roe {

void Join::prepare(const JoinSetting& setting) {
  setting_ = setting;
  query_ = &setting.search->plan.query();
  if (blocks_.empty()) {
    blocks_.resize(2);
  }
  if (sources_.size() < query_->var_count) {
    sources_.resize(query_->var_count);
  }
  for (Var var = 0; var < query_->givens.size(); ++var) {
    sources_[var] = {0, var};
  }
  for (const std::uint32_t atom : setting.search->plan.ground_atoms()) {
    const Var var = query_->atoms[atom].vars.back();
    sources_[var] = {0, var};
  }
  blocks_.front().own.clear();
  blocks_.front().own.append(setting.constants);
}

void Join::start(Edge& start) {
  Block& first = blocks_.front();
  first.size = 1;
  first.peers = 1;
  first.way = &start;
  depth_ = 1;
  outputs_ = query_->outputs;
  first_forecast_ = 0;
  is_of_part_ = false;
  matches_.clear();
  count_ = 0;
  if (failure_) [[unlikely]] {
    failure_ = nullptr;
  }
}

void Join::start(Part& part, Key key, std::size_t nth) {
  start(part.start);
  outputs_ = part.outputs;
  is_of_part_ = true;
  Block& first = blocks_.front();
  first.peers = static_cast<double>(nth);
  for (std::size_t i = 0; i < key.size(); ++i) {
    sources_[part.key[i]] = {0, to_u32(first.own.size())};
    first.own.push_back(key[i]);
  }
}

// NOLINTBEGIN(misc-no-recursion): the cache joins parts, at most `cached_depth` deep.

// Flattened, because calls take a tenth of a small search.
[[gnu::flatten, gnu::noinline]] std::size_t Join::run(std::size_t fuel, Right right,
                                                      const Poll& poll, Workers& workers) {
  const WorkMeter::Polling polling(meter_, poll);
  right_ = right;
  wanted_ = Right::None;
  poll_ = &poll;
  workers_ = &workers;
  const std::size_t before = work_;
  try {
    const std::size_t held = setting_.search->thresholds.held_matches;
    while (depth_ != 0) {
      Block& block = blocks_[depth_ - 1];
      if (block.way == nullptr && block.open_edges == 0) {
        --depth_;
      } else if (work_ - before >= fuel || count_ >= held || wanted_ != Right::None) {
        break;
      } else if (&block == &blocks_.back()) {
        blocks_.emplace_back();
      } else {
        block.way != nullptr ? follow(block) : expand(block);
      }
    }
  } catch (const Error&) {
    failure_ = std::current_exception();
    depth_ = 0;
  }
  return work_ - before;
}

// Takes the block through the next node of the plan.
inline void Join::follow(Block& block) {
  if (block.way->next == nullptr && right_ == Right::None) [[unlikely]] {
    wanted_ = Right::Planning;
    return;
  }
  PlanNode& node = setting_.search->plan.follow(*block.way);
  block.open_edges = 0;
  if (node.edges.empty()) {
    emit(block);
  } else if (node.edges.front().step->branches()) {
    if (depth_ == 1 && node.edges.front().step->kind == Step::Kind::Scan &&
        scan_at_once(block, node)) {
      block.way = nullptr;
      return;
    }
    if (!choose(block, node) || !consult_cache(block)) {
      return;
    }
    block.blocks_left = kAllBlocks;
    block.blocks_taken = 0;
    block.work_before = work_;
    block.matches_before = flushed_ + count_;
  } else {
    Edge& edge = node.edges.front();
    const Step& step = *edge.step;
    Block& next = blocks_[depth_];
    step.kind == Step::Kind::Lookup    ? look_up(block, step, next)
    : step.kind == Step::Kind::Compute ? compute(block, step, next)
                                       : unpack(block, step, next);
    work_ += block.size;
    next.peers = block.peers;
    next.is_in_step = false;
    enter(next, edge);
    next.is_in_step = next.size == block.size;
    if (step.binds.empty() && next.size != 0) {
      keep_parents(block, next);
      block.way = &edge;
      --depth_;
      return;
    }
  }
  block.way = nullptr;
}

// Most searches begin with a few new rows, which fill the second block at once.
inline bool Join::scan_at_once(Block& first, PlanNode& node) {
  Edge& edge = node.edges.front();
  const RowRange range = setting_.ranges[edge.step->item];
  if (node.edges.size() != 1 || edge.step->binds.empty() ||
      range.size() > setting_.search->thresholds.block_rows) {
    return false;
  }
  const Table& table = setting_.graph->table(edge.step->table);
  Block& next = blocks_[1];
  std::size_t size = 0;
  for (RowId row = range.begin, flags = hidden(); row != range.end; ++row) {
    next.parents[size] = 0;
    next.rows[size] = row;
    size += (table.row(row)[table.arity()] & flags) == 0 ? 1U : 0U;
  }
  next.size = to_u32(size);
  next.store = &table.words();
  next.width = table.width();
  next.peers = first.peers;
  next.is_in_step = false;
  first_forecast_ = first.peers * range.size();
  work_ += range.size();
  enter(next, edge);
  return true;
}

// Returns false if the join lacks the right to use the cache.
inline bool Join::consult_cache(Block& block) {
  const MatchThresholds& thresholds = setting_.search->thresholds;
  if (depth_ == 1 || first_forecast_ == 0) {
    first_forecast_ = block.forecast;
    return true;
  }
  if (block.forecast < thresholds.cached_forecast ||
      block.forecast < thresholds.cached_growth * first_forecast_ ||
      !setting_.cache->is_worth_trying(*block.node, is_of_part_, block.forecast)) [[likely]] {
    return true;
  }
  if (right_ != Right::Caching) {
    wanted_ = Right::Caching;
    return false;
  }
  PartCache::Site& site = setting_.cache->site(*block.node, is_of_part_);
  const std::span choices = std::span(block.choices).first(block.choice_count);
  block.choice_count = setting_.cache->consult(
      site, {choices, read(all(block), site.live), block.forecast, kCachedEdge, *poll_, *workers_});
  block.part = site.joined;
  block.open_edges = 0;
  std::uint64_t rows = 0;
  for (const Choice& choice : choices.first(block.choice_count)) {
    block.open_edges |= 1U << choice.edge;
    rows += choice.size();
  }
  block.forecast = block.peers * static_cast<double>(rows);
  work_ += choices.size();
  return true;
}

// NOLINTEND(misc-no-recursion)

// The block has been filled by the edge's step. It becomes the top one, if any item passes.
inline void Join::enter(Block& block, Edge& edge) {
  const Step& step = *edge.step;
  if (block.size == 0) {
    return;
  }
  for (const auto& [position, var] : step.binds) {
    sources_[var] = {depth_, position};
  }
  ++depth_;
  if (!step.checks.empty()) {
    check(block, step);
  }
  block.way = &edge;
  depth_ -= block.size == 0 ? 1 : 0;
}

// Calls `take(choice, end)` for the next block's worth of the first open edge's rows, and returns
// their number.
template <class Take>
std::uint32_t Join::take_rows(Block& block, const Take& take) const {
  const auto edge = static_cast<unsigned>(std::countr_zero(block.open_edges));
  const std::uint32_t most = setting_.search->thresholds.block_rows;
  std::uint32_t room = most;
  Choice* const last = block.choices.data() + block.choice_count;
  for (Choice* choice = block.choices.data() + block.next_choice; choice != last; ++choice) {
    if (choice->edge != edge) {
      continue;
    }
    if (choice->size() > room) {
      if (room != 0) {
        take(*choice, choice->next + room);
      }
      choice->next += room;
      block.next_choice = static_cast<std::uint32_t>(choice - block.choices.data());
      return most;
    }
    take(*choice, choice->end);
    room -= choice->size();
  }
  block.open_edges &= block.open_edges - 1;
  block.next_choice = 0;
  return most - room;
}

// Fills the next block with rows that the block's items have chosen.
inline void Join::expand(Block& block) {
  const auto number = static_cast<unsigned>(std::countr_zero(block.open_edges));
  Edge& edge = number == kCachedEdge ? block.part->rest : block.node->edges[number];
  Block& next = blocks_[depth_];
  std::size_t size = 0;
  std::uint32_t taken = 0;
  if (number == kCachedEdge) {
    next.store = &setting_.cache->answers(*block.part);
    next.width = block.part->outputs.size();
    taken = take_rows(block, [&](const Choice& choice, std::uint32_t end) {
      for (RowId row = choice.next; row != end; ++row, ++size) {
        next.parents[size] = choice.item;
        next.rows[size] = row;
      }
    });
  } else {
    const Table& table = setting_.graph->table(edge.step->table);
    next.store = &table.words();
    next.width = table.width();
    const auto add = [&, results = table.row(0) + table.arity(), width = next.width,
                      flags = hidden()](Place parent, RowId row) {
      next.parents[size] = parent;
      next.rows[size] = row;
      size += (results[row * width] & flags) == 0 ? 1U : 0U;
    };
    if (edge.step->kind == Step::Kind::Scan) {
      taken = take_rows(block, [&](const Choice choice, std::uint32_t end) {
        for (RowId row = choice.next; row != end; ++row) {
          add(choice.item, row);
        }
      });
    } else {
      taken = take_rows(block, [&](const Choice choice, std::uint32_t end) {
        const RowId* row = choice.rows + choice.next;
        do {
          add(choice.item, *row);
        } while (++row != choice.rows + end);
      });
    }
  }
  next.size = to_u32(size);
  next.is_in_step = false;
  next.peers = block.forecast / taken;
  work_ += taken;
  ++block.blocks_taken;
  block.open_edges = --block.blocks_left == 0 ? 0 : block.open_edges;
  enter(next, edge);
}

double Join::rows_to_come() const {
  const Block& first = blocks_.front();
  const double left = first.open_edges != 0 ? first.choices.front().size() : 0;
  return left != 0 && left < first.forecast ? left / (first.forecast - left) : 0;
}

bool Join::flush(MatchSink& sink) {
  const std::size_t count = std::exchange(count_, 0);
  flushed_ += count;
  const bool wants_more = count == 0 || sink.take(matches_, count);
  matches_.clear();
  if (wants_more && failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  return wants_more;
}

// It keeps as many blocks as should fit its fuel and its room, at the pace of those so far.
bool Join::split_into(Join& later) {
  std::uint32_t depth = 0;
  while (depth < depth_ && (blocks_[depth].way != nullptr || blocks_[depth].open_edges == 0)) {
    ++depth;
  }
  if (depth == depth_) {
    return false;
  }
  Block& block = blocks_[depth];
  const MatchThresholds& thresholds = setting_.search->thresholds;
  const std::size_t fitting =
      std::min(block.blocks_taken * thresholds.fuel / (work_ - block.work_before + 1),
               block.blocks_taken * thresholds.held_matches /
                   (flushed_ + count_ - block.matches_before + 1));
  const std::size_t kept = std::max<std::size_t>(fitting - fitting / 3, depth + 1 < depth_ ? 0 : 1);
  if (kept >= block.blocks_left) {
    return false;
  }
  later.setting_ = setting_;
  later.query_ = query_;
  later.outputs_ = outputs_;
  later.blocks_.resize(std::max<std::size_t>(later.blocks_.size(), depth + 1));
  std::copy_n(blocks_.begin(), depth + 1, later.blocks_.begin());
  later.depth_ = depth + 1;
  later.sources_ = sources_;
  later.first_forecast_ = first_forecast_;
  later.is_of_part_ = is_of_part_;
  later.wanted_ = Right::None;
  later.work_ = work_;
  later.matches_.clear();
  later.count_ = 0;
  later.flushed_ = flushed_ + count_;
  later.failure_ = nullptr;
  Block& rest = later.blocks_[depth];
  for (std::size_t skipped = 0; skipped < kept && rest.open_edges != 0; ++skipped) {
    take_rows(rest, [](const Choice&, std::uint32_t) {});
  }
  if (rest.open_edges == 0) {
    return false;
  }
  rest.blocks_left -= kept;
  block.blocks_left = kept;
  block.open_edges = kept == 0 ? 0 : block.open_edges;
  return true;
}

}  // namespace roe
