#include "egraph/egraph.h"

#include <limits>

#include "egraph/rebuild.h"
#include "roe/egraph/error.h"

namespace roe {

TableId EGraph::add_table(Schema schema) {
  const TableId id{to_u32(tables_.size())};
  tables_using_.resize(values_.sort_count());
  for (const SortId sort : schema.columns) {
    std::vector<TableId>& users = tables_using_[index_of(sort)];
    if (users.empty() || users.back() != id) {
      users.push_back(id);
    }
  }
  tables_.emplace_back(schema.arity());
  states_.emplace_back();
  schemas_.push_back(std::make_shared<const Schema>(std::move(schema)));
  return id;
}

const ColumnIndex& EGraph::index(TableId id, std::span<const std::uint32_t> columns,
                                 Workers& workers, const Poll& poll) {
  Table& table = tables_[index_of(id)];
  ColumnIndex& index = table.index(columns);
  index.extend(table, table.sealed(), workers, poll);
  return index;
}

void EGraph::drop_indexes() {
  for (Table& table : tables_) {
    table.drop_indexes();
  }
  ++version_;
}

GlobalId EGraph::add_global(SortId sort, Word value) {
  globals_.push_back({sort, value});
  return GlobalId{to_u32(globals_.size() - 1)};
}

Word EGraph::global(GlobalId id) {
  auto& [sort, word] = globals_[index_of(id)];
  return committing_ ? canonical(sort, word) : word = committed_form(sort, word);
}

Table& EGraph::touch(TableId id) {
  Table& table = tables_[index_of(id)];
  if (!states_[index_of(id)].touched) {
    touched_.push_back(id);
    states_[index_of(id)].touched = true;
  }
  return table;
}

Word EGraph::add(TableId id, Key key) {
  if (const RowId row = table(id).find(key); row != kNoRow) {
    return table(id).result(row);
  }
  if (!committing_) {
    return append_fresh(id, key);
  }
  // The rebuild may already be past the ids that a merge function passes in.
  std::vector<Word> current(key.size());
  for (std::size_t i = 0; i < key.size(); ++i) {
    current[i] = canonical(schema(id).columns[i], key[i]);
  }
  if (const RowId row = table(id).find(current); row != kNoRow) {
    return table(id).result(row);
  }
  return append_fresh(id, current);
}

Word EGraph::append_fresh(TableId id, Key key) {
  const Word fresh = classes_.make_sets(1);
  if (origins_) {
    origins_->record(fresh, id, key);
  }
  touch(id).append(key, fresh);
  return fresh;
}

void EGraph::add_many(TableId id, std::span<const Column> keys, std::size_t count, Word* results,
                      Workers& workers) {
  touch(id).find_or_append(keys, count, std::nullopt, classes_, results, workers);
}

void EGraph::add_many_to(TableId id, std::span<const Column> keys, std::size_t count,
                         Column classes, Workers& workers) {
  found_.resize(count);
  touch(id).find_or_append(keys, count, classes, classes_, found_.data(), workers);
  const SortId sort = schema(id).result();
  if (workers.threads() == 1 || count < 4 * grain::kKeys) {
    for (std::size_t i = 0; i < count; ++i) {
      unite(sort, classes[i], found_[i]);
    }
    return;
  }
  // Most pairs are in one class already. Threads weed those out, and leave the rest in order.
  apart_.resize(count);
  std::vector<std::size_t> ends((count + grain::kKeys - 1) / grain::kKeys);
  workers.for_pieces(count, grain::kKeys, [&](std::size_t begin, std::size_t end) {
    std::size_t next = begin;
    for (std::size_t i = begin; i < end; ++i) {
      if (classes[i] != found_[i] && !classes_.are_plainly_united(classes[i], found_[i])) {
        apart_[next++] = {classes[i], found_[i]};
      }
    }
    ends[begin / grain::kKeys] = next;
  });
  for (std::size_t piece = 0; piece < ends.size(); ++piece) {
    for (std::size_t i = piece * grain::kKeys; i < ends[piece]; ++i) {
      unite(sort, apart_[i][0], apart_[i][1]);
    }
  }
}

void EGraph::write(TableId id, Key key, Word value) {
  // Each call of an absent row has a fresh class of its own. They can all share one, except where a
  // merge function would see that they are equal.
  const Schema& target = schema(id);
  if (target.merge && value >= committed_classes_ && values_.sort(target.result()).is_class()) {
    const Word own = classes_.make_sets(1);
    if (origins_) {
      origins_->copy(own, value);
    }
    unite(target.result(), std::exchange(value, own), own);
  }
  Word* words = writes_.extend(key.size() + 2);
  words[0] = index_of(id);
  std::ranges::copy(key, words + 1);
  words[key.size() + 1] = value;
}

void EGraph::remove(TableId id, Key key) {
  if (table(id).find(key) < table(id).sealed()) {
    removals_.push_back(index_of(id));
    removals_.append(key);
  }
}

void EGraph::subsume(TableId id, Key key) { write(id, key, add(id, key) | kSubsumed); }

Word EGraph::read(TableId id, Key key) const {
  const Table& rows = table(id);
  RowId row = rows.find(key);
  if (committing_ && row == kNoRow) {
    row = rows.find_by([&](std::uint32_t i) { return canonical(schema(id).columns[i], key[i]); });
  }
  return row < (committing_ ? rows.size() : rows.sealed()) ? rows.result(row) : kNoValue;
}

EGraph::Effects EGraph::effects() const {
  Effects effects{.unions = unions_};
  for (const TableId id : touched_) {
    effects.rows += table(id).size() - table(id).sealed();
  }
  return effects;
}

void EGraph::credit(Effects& account, Effects before) const {
  const Effects now = effects();
  account.rows += now.rows - before.rows;
  account.unions += now.unions - before.unions;
}

bool EGraph::commit(Workers& workers, const Poll& poll) {
  if (!removals_.empty() || !writes_.empty() || !displaced_.empty()) {
    committing_ = true;
    Rebuild(*this, workers, poll).run();
    committing_ = false;
  }
  bool changed = marked_subsumed_ || !displaced_.empty();
  bool removed = false;
  for (const TableId id : touched_) {
    changed = changed || table(id).size() > table(id).sealed();
    removed = removed || table(id).live() != table(id).live_when_sealed();
  }
  if (changed && epoch_ == std::numeric_limits<Epoch>::max()) {
    throw Error("an e-graph can go through at most 4294967295 changing iterations");
  }
  epoch_ += changed ? 1 : 0;
  version_ += changed || removed ? 1 : 0;
  for (const Displaced& displaced : displaced_) {
    if (displaced.word < kPooled) {
      classes_.settle(displaced.word);
    }
  }
  seal();
  return changed;
}

void EGraph::seal() {
  sealed_size_ = size();
  committed_classes_ = classes_.size();
  for (const TableId id : touched_) {
    Table& table = tables_[index_of(id)];
    TableState& state = states_[index_of(id)];
    flag_log_.record(id, table, sealed_size_.words);
    table.seal(epoch_);
    state.touched = false;
    if (!state.untidy && table.live() != table.size()) {
      untidy_.push_back(id);
      state.untidy = true;
    }
  }
  touched_.clear();
  displaced_.clear();
  creditors_.clear();
  retired_classes_ += std::exchange(unions_, 0);
  containers_.restart_log();
  marked_subsumed_ = false;
}

void EGraph::roll_back(Workers& workers) {
  for (const TableId id : touched_) {
    tables_[index_of(id)].roll_back(workers);
  }
  for (const Displaced& displaced : displaced_) {
    if (displaced.word < kPooled) {
      classes_.restore(displaced.word);
    } else {
      containers_.restore(displaced.word);
    }
  }
  retired_classes_ += classes_.size() - committed_classes_;
  unions_ = 0;
  removals_ = {};
  writes_ = {};
  committing_ = false;
  seal();
  drop_indexes();
}

void EGraph::restore(EGraph&& earlier) {
  earlier.version_ = version_ + 1;
  earlier.embedder_ = embedder_;
  earlier.flag_log_ = std::move(flag_log_);
  earlier.flag_log_.stop();
  *this = std::move(earlier);
}

void EGraph::rewind(const EGraph& earlier) {
  constexpr std::size_t kMostKeptWords = 4096;
  if (classes_.size() > kMostKeptWords || sealed_size_.words > kMostKeptWords) {
    restore(EGraph(earlier));
    return;
  }
  const std::uint64_t version = version_;
  Embedder* const embedder = embedder_;
  FlagLog flag_log = std::move(flag_log_);
  *this = earlier;
  version_ = version + 1;
  embedder_ = embedder;
  flag_log_ = std::move(flag_log);
  flag_log_.stop();
}

void EGraph::adopt(Outcome outcome, Workers& workers) {
  retired_classes_ += classes_.adopt(outcome.leaders, workers);
  for (auto& [id, newer] : outcome.tables) {
    const std::size_t gained = std::size_t{newer.live()} - table(id).live();  // May wrap.
    sealed_size_.rows += gained;
    sealed_size_.words += gained * newer.width();
    tables_[index_of(id)] = std::move(newer);
  }
  committed_classes_ = classes_.size();
  epoch_ = outcome.epoch;
  ++version_;
  flag_log_.stop();
}

void EGraph::compact(Workers& workers) {
  for (const TableId id : untidy_) {
    states_[index_of(id)].untidy = false;
    version_ += tables_[index_of(id)].compact(workers) ? 1U : 0U;
  }
  untidy_.clear();
}

EGraph::Size EGraph::size() const {
  Size size = sealed_size_;
  for (const TableId id : touched_) {
    const std::size_t gained =
        std::size_t{table(id).live()} - table(id).live_when_sealed();  // May wrap.
    size.rows += gained;
    size.words += gained * table(id).width();
  }
  return size;
}

}  // namespace roe
