// How a `Closure` learns of the graph's unions and rows. What it makes of them is in
// closure_sums.cpp.

#include "egraph/laws/closure.h"

#include <algorithm>

#include "support/distinct.h"

namespace roe {

Closure::Owner& Closure::at(Word id) {
  if (id >= owners_.size()) {
    owners_.resize(id + 1, {});
  }
  return owners_[id];
}

void Closure::push_mark() {
  marks_.push_back({changes_.size(), breadth_, laws_version_, epoch_, rows_, news_, cycles_});
  owners_.push_mark();
  sums_.push_mark();
}

void Closure::pop_mark(Workers& workers) {
  Mark& mark = marks_.back();
  changes_.resize(mark.changes);
  breadth_ = mark.breadth;
  laws_version_ = mark.laws_version;
  epoch_ = mark.epoch;
  rows_ = std::move(mark.rows);
  news_ = std::move(mark.news);
  cycles_ = std::move(mark.cycles);
  marks_.pop_back();
  owners_.pop_mark();
  sums_.pop_mark(workers);
}

// Two families become one when their attributes are united, which is too rare to follow.
bool Closure::is_obsolete(const EGraph& graph) const {
  if (laws_version_.value_or(graph.laws_version()) != graph.laws_version()) {
    return true;
  }
  for (const Family& family : epoch_ == graph.epoch() ? std::span<Family>() : sums_.families()) {
    for (std::size_t i = 0; i < family.key.size(); ++i) {
      const SortId sort = graph.schema(family.table).columns[i];
      if (!family.law.is_operand(i) && graph.canonical(sort, family.key[i]) != family.key[i]) {
        return true;
      }
    }
  }
  return false;
}

void Closure::catch_up(const LawWork& work) {
  EGraph& graph = work.graph;
  const bool is_first = !std::exchange(laws_version_, graph.laws_version());
  if (epoch_ != graph.epoch()) {
    follow_unions(work);
    owners_.resize(graph.has_sums() ? graph.classes().size() : owners_.size(), {});
    for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
      if (graph.table(TableId{index}).newest_epoch() > epoch_) {
        read_rows(work, TableId{index});
      }
    }
    epoch_ = graph.epoch();
    if (is_first && graph.has_sums()) {
      name_inputs(graph);
    }
    // Each class was made for a row whose operands are older, so that row comes before its users.
    keep_distinct(rows_);
    std::ranges::reverse(rows_);
  }
  for (; !rows_.empty(); rows_.pop_back()) {
    work.meter.charge(64);
    derive(work, rows_.back());
  }
  while (!news_.empty()) {
    // Short sums go first, and spare the longer ones that they would replace.
    std::ranges::sort(news_, std::greater(),
                      [this](SumId id) { return std::pair(sums_[id].size, id); });
    for (std::size_t left = news_.size(); left != 0; --left) {
      pass_on(work, news_[left - 1]);
      news_[left - 1] = news_.back();
      news_.pop_back();
    }
  }
}

// For the terms that were added before there was a closure to be told of them.
void Closure::name_inputs(const EGraph& graph) {
  const std::vector<std::vector<bool>> is_input = graph.input_rows().find(graph);
  for (std::uint32_t index = 0; index < is_input.size(); ++index) {
    const Law law = graph.schema(TableId{index}).law.value_or(Law());
    const Table& table = graph.table(TableId{index});
    std::vector<Word> terms;
    std::vector<Word> operands;
    for (RowId row = 0; row < is_input[index].size(); ++row) {
      if (is_input[index][row]) {
        terms.push_back(table.result(row));
      }
      if (is_input[index][row] && law.is_associative) {
        operands.insert(operands.end(),
                        {table.value(row, law.first), table.value(row, law.second)});
      }
    }
    keep_distinct(operands);
    for (const Word term : terms) {
      if (!std::ranges::binary_search(operands, term)) {
        name(term);
      }
    }
  }
}

void Closure::follow_unions(const LawWork& work) {
  const UnionFind& classes = work.graph.classes();
  std::vector<SumId> moved;
  std::vector<Word> leaders;
  for (const Word id : work.graph.take_united()) {
    if (id < owners_.size()) {
      move_class(id, leaders.emplace_back(classes.leader(id)), moved);
    }
  }
  for (Row& row : rows_) {
    row = {classes.leader(row.newer), classes.leader(row.older), row.family,
           classes.leader(row.owner), row.is_subsumed};
  }
  rehash(work);
  keep_distinct(leaders);
  for (const Word id : leaders) {
    for (SumId* link = &at(id).active; *link != kNoSum;) {
      Sum& sum = sums_[*link];
      if (sums_.is_repeat(*link) || holds(sum.left, sum.right, id, census(id, sum.family).least)) {
        sum.is_active = sum.is_passed_on = false;
        const SumId after = std::exchange(sum.next_of_owner, at(id).passive);
        at(id).passive = std::exchange(*link, after);
      } else {
        link = &sum.next_of_owner;
      }
    }
  }
  std::ranges::sort(moved, {}, [this](SumId id) { return std::pair(sums_[id].size, id); });
  for (const SumId id : moved) {
    admit(id);
  }
}

// The rest of what is known of the class comes with its rows, which the rebuild has made new.
void Closure::move_class(Word from, Word to, std::vector<SumId>& moved) {
  const Owner old = std::exchange(at(from), {});
  for (SumId next = old.operands; next != kNoSum;) {
    const SumId id = std::exchange(next, sums_[next].next_of_owner);
    sums_.rename(id, to);
    sums_[id].next_of_owner = std::exchange(at(to).operands, id);
  }
  for (SumId next = old.equations; next != kNoSum;) {
    const SumId id = std::exchange(next, sums_[next].next_equation);
    sums_[id].next_equation = std::exchange(at(to).equations, id);
  }
  for (const SumId first : {old.active, old.passive}) {
    for (SumId id = first; id != kNoSum; id = sums_[id].next_of_owner) {
      sums_[moved.emplace_back(id)].owner = to;
    }
  }
  if (old.is_input) {
    name(to);
  } else if (old.is_shown) {
    show(to);
  }
}

void Closure::rehash(const LawWork& work) {
  for (SumId id = sums_.next_rehashed(); id != kNoSum; id = sums_.next_rehashed()) {
    if (sums_[id].same_as != kNoSum) {
      continue;
    }
    const SumId known = sums_.find(sums_[id].family, sums_[id].hash);
    if (known == kNoSum) {
      sums_.enter(id);
    } else if (known != id && sums_.cancel(std::array{Multiple{id}, Multiple{known, -1}})) {
      unite(work, id, known);
    }
    touch(id);
  }
}

void Closure::read_rows(const LawWork& work, TableId id) {
  const Schema& schema = work.graph.schema(id);
  const Table& table = work.graph.table(id);
  if (schema.kind != TableKind::Constructor || (!schema.law && !work.graph.has_sums())) {
    return;
  }
  const bool is_sum = schema.law && schema.law->is_associative;
  const bool is_leaf = std::ranges::count(schema.columns, schema.result()) == 1;
  for (RowId row = table.first_after(epoch_); row < table.sealed(); ++row) {
    if (table.is_dead(row)) {
      continue;
    }
    if (schema.law) {
      read_law_row(work, id, *schema.law, row);
    }
    if (!work.graph.has_sums()) {
      continue;
    }
    at(table.result(row)).tables |= bit_of(id);
    if (!is_sum) {
      at(table.result(row)).has_leaf |= is_leaf;
      mix(table.result(row));
      for (std::uint32_t column = 0; column < table.arity(); ++column) {
        if (work.graph.values().sort(schema.columns[column]).is_class()) {
          show(table.value(row, column));
        }
      }
    }
  }
}

void Closure::read_law_row(const LawWork& work, TableId id, const Law& law, RowId row) {
  const Table& table = work.graph.table(id);
  const Key key = table.key(row);
  const Word owner = table.result(row);
  const Word newer = std::max(key[law.first], key[law.second]);
  const Word older = std::min(key[law.first], key[law.second]);
  const bool is_cycle = law.is_associative && (newer == owner || older == owner);
  Word flag = table.is_subsumed(row) ? kSubsumed : 0;
  if (is_cycle && !law.keeps_cycles && flag == 0) {
    if (newer != older && work.is_unit(id, newer == owner ? older : newer)) {
      cycles_.push_back({id, {key.begin(), key.end()}});
    } else {
      flag = kSubsumed;
      work.graph.write(id, key, owner | flag);
    }
  }
  const RowId other = table.find_by([&](std::uint32_t column) {
    return key[law.is_operand(column) ? law.first + law.second - column : column];
  });
  if (other == kNoRow || table.result(other) != owner) {
    work.graph.write(id, law.swapped(key), owner | flag);
    if (work.witnesses != nullptr) {
      work.witnesses->swaps.push_back({id, {key.begin(), key.end()}});
    }
  } else if (other < row) {
    return;
  }
  if (!law.is_associative) {
    return;
  }
  const FamilyId family = sums_.family_of(id, law, key);
  rows_.push_back({newer, older, family, owner, is_cycle || flag != 0});
  if (at(owner).family == kNoFamily) {
    at(owner).family = family;
  } else if (at(owner).family != family && !is_cycle) {
    mix(owner);
  }
}

void Closure::subsume_cycles(const LawWork& work) {
  constexpr unsigned kIterationsOfACycle = 2;
  std::erase_if(cycles_, [&](Cycle& cycle) {
    if (++cycle.iterations <= kIterationsOfACycle) {
      return false;
    }
    for (std::size_t i = 0; i < cycle.key.size(); ++i) {
      cycle.key[i] =
          work.graph.committed_form(work.graph.schema(cycle.table).columns[i], cycle.key[i]);
    }
    if (const Word owner = work.graph.read(cycle.table, cycle.key); owner != kNoValue) {
      work.graph.write(cycle.table, cycle.key, owner | kSubsumed);
    }
    return true;
  });
}

void Closure::mix(Word id) {
  if (std::exchange(at(id).is_mixed, true) || at(id).family == kNoFamily) {
    return;
  }
  if (at(id).is_inner) {
    const SumId itself = operand(id);
    news_.push_back(itself);
  }
  make_equation(id);
}

void Closure::name(Word id) {
  at(id).is_input = true;
  if (std::exchange(at(id).is_rest, false)) {
    for_each_active(id, [this](SumId sum) { touch(sum); });
  }
  show(id);
}

void Closure::show(Word id) {
  if (!std::exchange(at(id).is_shown, true) && at(id).is_inner) {
    for_each_active(id, [this](SumId sum) { touch(sum); });
  }
}

void Closure::touch(SumId id) {
  if (sums_[id].is_active || sums_[id].is_equation) {
    changes_.push_back(id);
    sums_[id].changed_at = to_u32(changes_.size());
  }
}

void Closure::list_holders(Word operand, std::vector<Word>& classes) {
  open_.clear();
  for (SumId id = owner(operand).operands; id != kNoSum; id = sums_[id].next_of_owner) {
    if (sums_.visit(id)) {
      open_.push_back(id);
    }
  }
  while (!open_.empty()) {
    const SumId id = open_.back();
    open_.pop_back();
    sums_.for_each_user(id, [&](SumId user) {
      if (sums_.visit(user)) {
        classes.push_back(sums_[open_.emplace_back(user)].owner);
      }
    });
  }
}

}  // namespace roe
