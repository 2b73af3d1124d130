#include "egraph/egraph.h"

#include <bit>
#include <limits>

#include "egraph/rebuild.h"
#include "roe/support/error.h"

namespace roe {

namespace {

// Charged for each row that is added singly, so that the row limit is checked every 16 such rows.
constexpr std::size_t kWorkOfALoneRow = WorkMeter::kWorkPerPoll / 16;

// So that the next `push_back` cannot fail.
template <class T>
void reserve_one(std::vector<T>& items) {
  if (items.size() == items.capacity()) {
    items.reserve(2 * items.size() + 4);
  }
}

// When a union makes two keys equal, a map keeps the last value, and so may a merge that is not a
// join. A function with class values may be given two classes that are only about to be united.
bool can_see_order_of_unions(const Values& values, const Schema& schema) {
  const auto holds_classes = [&](SortId sort) { return values.holds_classes(sort); };
  if (schema.is_function() &&
      (holds_classes(schema.result()) || (schema.merge && !schema.merge_is_join &&
                                          std::ranges::any_of(schema.columns, holds_classes)))) {
    return true;
  }
  const bool has_container = std::ranges::any_of(schema.columns, [&](SortId sort) {
    return values.sort(sort).is_container() && holds_classes(sort);
  });
  for (std::uint32_t index = 0; has_container && index < values.sort_count(); ++index) {
    const SortInfo& sort = values.sort(SortId{index});
    if (sort.kind == SortKind::Map && holds_classes(sort.parameters[0])) {
      return true;
    }
  }
  return false;
}

}  // namespace

TableId EGraph::add_table(Schema schema) {
  const TableId id{to_u32(tables_.size())};
  auto added = std::make_shared<const Schema>(std::move(schema));
  tables_using_.resize(values_.sort_count());
  rows_per_class_.resize(values_.sort_count());
  for (const SortId sort : added->columns) {
    reserve_one(tables_using_[index_of(sort)]);
  }
  reserve_one(states_);
  reserve_one(schemas_);
  tables_.emplace_back(added->arity());

  for (const SortId sort : added->columns) {
    std::vector<TableId>& users = tables_using_[index_of(sort)];
    if (users.empty() || users.back() != id) {
      users.push_back(id);
    }
  }
  most_rows_per_class_ = std::max<std::size_t>(
      most_rows_per_class_, rows_per_class_[index_of(added->columns[0])] += added->rows_per_class);
  sees_order_of_unions_ = sees_order_of_unions_ || can_see_order_of_unions(values_, *added);
  joins_containers_ =
      joins_containers_ || (added->merge_is_join && values_.sort(added->result()).is_container());
  states_.emplace_back();
  for (std::size_t i = 0; i < std::min<std::size_t>(added->arity(), 8); ++i) {
    if (values_.sort(added->columns[i]).is_class()) {
      states_.back().class_columns |= static_cast<std::uint8_t>(1U << i);
    }
  }
  schemas_.push_back(std::move(added));
  if (schemas_.back()->law) {
    list_laws();
  }
  return id;
}

void EGraph::change_schema(TableId id, const std::function<void(Schema&)>& change) {
  auto changed = std::make_shared<Schema>(schema(id));
  change(*changed);
  if (!scopes_.empty()) {
    scopes_.back().schemas.emplace_back(id, schemas_[index_of(id)]);
  }
  schemas_[index_of(id)] = std::move(changed);
}

void EGraph::set_cost_table(TableId constructor, TableId costs) {
  change_schema(constructor, [costs](Schema& changed) { changed.cost_table = costs; });
  states_[index_of(costs)].holds_costs = true;
  has_cost_tables_ = true;
}

void EGraph::set_law(TableId constructor, std::optional<Law> law) {
  change_schema(constructor, [law](Schema& changed) { changed.law = law; });
  list_laws();
}

void EGraph::list_laws() {
  law_tables_.clear();
  has_sums_ = false;
  for (std::uint32_t index = 0; index < schemas_.size(); ++index) {
    if (const std::optional<Law>& law = schemas_[index]->law) {
      law_tables_.push_back(TableId{index});
      has_sums_ = has_sums_ || law->is_associative;
      most_rows_per_class_ = std::max<std::size_t>(most_rows_per_class_, 1);
    }
  }
  ++laws_version_;
}

void EGraph::set_costs_finished(TableId constructor, bool are_finished) {
  if (are_finished ? unfinished_costs_.erase(constructor) != 0
                   : unfinished_costs_.insert(constructor).second) {
    changed_classes_.stop();
  }
}

void EGraph::take_back(const Declared& kept) {
  globals_.resize(kept.globals);
  if (declared() == kept) {
    return;
  }
  const auto is_gone = [&](TableId id) { return index_of(id) >= kept.tables; };
  bool loses_costs = false;
  for (; tables_.size() > kept.tables; tables_.pop_back()) {
    const Schema& gone = *schemas_.back();
    for (const SortId sort : gone.columns) {
      if (std::vector<TableId>& users = tables_using_[index_of(sort)];
          !users.empty() && is_gone(users.back())) {
        users.pop_back();
      }
    }
    rows_per_class_[index_of(gone.columns[0])] -= gone.rows_per_class;
    loses_costs = loses_costs || states_.back().holds_costs;
    schemas_.pop_back();
    states_.pop_back();
  }
  std::erase_if(untidy_, is_gone);
  for (std::uint32_t index = 0; loses_costs && index < schemas_.size(); ++index) {
    if (const std::optional<TableId> costs = schemas_[index]->cost_table;
        costs && is_gone(*costs)) {
      change_schema(TableId{index}, [](Schema& changed) { changed.cost_table.reset(); });
    }
  }
  values_.take_back(kept.sorts, kept.callees);
  if (std::ranges::any_of(law_tables_, is_gone)) {
    list_laws();
  }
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
  index_version_ = ++version_;
}

GlobalId EGraph::add_global(SortId sort, Word value, std::string name) {
  const GlobalId id{to_u32(globals_.size())};
  globals_.push_back({sort, value});
  if (!name.empty()) {
    if (!scopes_.empty()) {
      scopes_.back().named_globals.push_back(name);
    }
    named_globals_.emplace(std::move(name), id);
  }
  return id;
}

void EGraph::clear_globals(const std::set<GlobalId>& kept) {
  for (const auto& [name, id] : named_globals_) {
    if (!kept.contains(id)) {
      if (!scopes_.empty()) {
        scopes_.back().cleared_globals.emplace_back(name, id);
      }
      cleared_globals_.insert(id);
    }
  }
  std::erase_if(named_globals_, [this](const auto& entry) { return is_cleared(entry.second); });
}

Word EGraph::global(GlobalId id) {
  auto& [sort, word] = globals_[index_of(id)];
  if (committing_) {
    return canonical(sort, word);
  }
  const bool may_go_back = !scopes_.empty() && index_of(id) < scopes_.back().declared.globals;
  return may_go_back ? committed_form(sort, word) : word = committed_form(sort, word);
}

Table& EGraph::touch_first(TableId id) {
  untidy_.reserve(tables_.size());  // Sealing must not fail.
  mark(id);
  touched_.push_back(id);
  states_[index_of(id)].touched = true;
  return tables_[index_of(id)];
}

Word EGraph::add(TableId id, Key key) {
  if (const RowId row = table(id).find(key); row != kNoRow) {
    return table(id).result(row);
  }
  if (!committing_) {
    return append_fresh(id, key);
  }
  // The rebuild may already have handled the union that displaced an id from a merge function.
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
  meter_.charge(kWorkOfALoneRow);
  const Word fresh = classes_.make_sets(1);
  if (origins_) {
    origins_->record(fresh, id, key);
  }
  touch(id).append(key, fresh);
  return fresh;
}

void EGraph::write(TableId id, Key key, Word value) {
  // Matches that build the same absent term share one fresh class. A merge function must not see
  // them as equal yet, so each write gets a class of its own, which is then united with that one.
  const Schema& target = schema(id);
  if (target.merge && value >= committed_classes_ && values_.sort(target.result()).is_class()) {
    const Word own = classes_.make_sets(1);
    if (origins_) {
      origins_->copy(own, value);
    }
    unite(target.result(), std::exchange(value, own), own);
  }
  if (counts_waiting_rows_) {
    note_waiting(id, key);
  }
  Word* words = writes_.extend(key.size() + 2);
  ++write_count_;
  words[0] = index_of(id);
  std::ranges::copy(key, words + 1);
  words[key.size() + 1] = value;
}

void EGraph::note_waiting(TableId id, Key key) {
  if (table(id).find(key) != kNoRow) {
    return;
  }
  WordHasher hasher;
  hasher.add(index_of(id) + 1);
  for (const Word word : key) {
    hasher.add(word);
  }
  const auto halves = std::bit_cast<std::array<Word, 2>>(hasher.finish());
  if (waiting_keys_.find(halves) == kNoRow) {
    waiting_keys_.append(halves, kUnit);
    waiting_nodes_ += schema(id).holds_nodes() ? 1U : 0U;
  }
}

void EGraph::forget_waiting_keys() {
  counts_waiting_rows_ = false;
  waiting_nodes_ = 0;
  if (waiting_keys_.size() != 0) {
    waiting_keys_ = Table(2);
  }
}

// Each estimate can be too high: a new row may join an old class, and a class may have no analysis.
std::size_t EGraph::analysis_rows() const {
  std::size_t by_rows = 0;
  for (const TableId id : touched_) {
    const std::size_t added = schema(id).is_function() ? 0 : table(id).size() - table(id).sealed();
    by_rows += added * rows_per_class_[index_of(schema(id).result())];
  }
  return std::min(by_rows, most_rows_per_class_ *
                               (classes_.size() - committed_classes_ - early_.fresh_displaced));
}

// A row's other order may be there already.
std::size_t EGraph::derived_rows() const {
  std::size_t rows = analysis_rows();
  for (const TableId id : law_tables_) {
    rows += table(id).size() - table(id).sealed();
  }
  return rows;
}

void EGraph::remove(TableId id, Key key) {
  if (table(id).find(key) < table(id).sealed()) {
    removals_.push_back(index_of(id));
    removals_.append(key);
    if (const std::optional<Law>& law = schema(id).law) {
      removals_.push_back(index_of(id));
      removals_.append(law->swapped(key));
      laws_version_ += law->is_associative ? 1U : 0U;
    }
  }
}

void EGraph::subsume(TableId id, Key key) {
  write(id, key, add(id, key) | kSubsumed);
  if (const std::optional<Law>& law = schema(id).law) {
    const std::vector<Word> other = law->swapped(key);
    write(id, other, add(id, other) | kSubsumed);
    laws_version_ += law->is_associative ? 1U : 0U;
  }
}

Word EGraph::read(TableId id, Key key) const {
  const Table& rows = table(id);
  RowId row = rows.find(key);
  if (committing_ && row == kNoRow) {
    row = rows.find_by([&](std::uint32_t i) { return canonical(schema(id).columns[i], key[i]); });
  }
  return row < (committing_ ? rows.size() : rows.sealed()) ? rows.result(row) : kNoValue;
}

EGraph::Effects EGraph::effects() const {
  Effects effects{early_.rows_offset, unions_ + early_.unions_offset};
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
  forget_waiting_keys();
  early_.twinned_rows = 0;  // The rebuild kills the rows that have twins.
  if (!removals_.empty() || !writes_.empty() || !displaced_.empty()) {
    const WorkMeter::Polling polling(meter_, poll);
    committing_ = true;
    Rebuild(*this, workers, poll).run();
    committing_ = false;
  }
  bool changed = marked_subsumed_ || !displaced_.empty();
  bool removed = false;
  for (const TableId id : touched_) {
    changed = changed || table(id).size() > table(id).sealed();
    removed = removed || table(id).live() != table(id).live_when_sealed();
    tables_[index_of(id)].prepare_to_seal();
  }
  commit_log_.make_room(touched_.size());
  if (!scopes_.empty()) {
    scopes_.back().displaced.reserve(scopes_.back().displaced.size() + displaced_.size());
  }
  if (changed && epoch_ == std::numeric_limits<Epoch>::max()) {
    throw Error("an e-graph can go through at most 4294967295 changing iterations");
  }
  for (const Displaced& displaced : has_sums_ ? std::span(displaced_) : std::span<Displaced>()) {
    united_.push_back(displaced.word);
  }
  epoch_ += changed ? 1 : 0;
  version_ += changed || removed ? 1 : 0;
  for (const Displaced& displaced : displaced_) {
    if (displaced.word < kPooled) {
      classes_.settle(displaced.word);
    }
    if (!scopes_.empty() &&
        (displaced.word < scopes_.back().classes || displaced.word >= kPooled)) {
      scopes_.back().displaced.push_back(displaced.word);
    }
  }
  seal();
  return changed;
}

void EGraph::note_dead_rows(TableId id) {
  if (table(id).live() != table(id).size() && !std::exchange(states_[index_of(id)].untidy, true)) {
    untidy_.push_back(id);
  }
}

// These rows have been flagged or added, or that is about to be undone.
void EGraph::note_changed_classes(TableId id, std::span<const Table::Flagging> flaggings,
                                  RowId first) {
  if (states_[index_of(id)].holds_costs && (table(id).size() != first || !flaggings.empty())) {
    changed_classes_.stop();
  } else if (schema(id).makes_terms()) {
    changed_classes_.record(table(id), flaggings, first, sealed_size_.rows);
  }
}

void EGraph::seal() {
  sealed_size_ = size();
  sealed_nodes_ = nodes();
  committed_classes_ = classes_.size();
  for (const TableId id : touched_) {
    Table& table = tables_[index_of(id)];
    TableState& state = states_[index_of(id)];
    flag_log_.record(id, table, sealed_size_.words);
    note_changed_classes(id, table.flaggings(), table.sealed());
    if (table.size() != table.sealed()) {
      commit_log_.add({epoch_, to_u32(classes_.size()), id});
      table_uses_.note_rows(table.size() - table.sealed());
    }
    table.seal(epoch_);
    state.touched = false;
    note_dead_rows(id);
  }
  touched_.clear();
  displaced_.clear();
  creditors_.clear();
  write_count_ = 0;
  if (early_.displaced != 0 || early_.rows_offset != 0) {
    early_ = {};
  }
  if (origins_) {
    origins_->commit_merges();
  }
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
  if (origins_) {
    origins_->undo_merges();
  }
  removals_ = {};
  writes_ = {};
  forget_waiting_keys();
  committing_ = false;
  changed_classes_.stop();
  seal();
  drop_indexes();
}

void EGraph::adopt(Outcome outcome, Workers& workers) {
  keep_scope_start(workers);
  untidy_.reserve(tables_.size());
  retired_classes_ += classes_.adopt(outcome.leaders, workers);
  table_uses_ = {};
  for (auto& [id, newer] : outcome.tables) {
    const std::size_t gained = std::size_t{newer.live()} - table(id).live();  // May wrap.
    sealed_size_.rows += gained;
    sealed_nodes_ += schema(id).holds_nodes() ? gained : 0;
    sealed_size_.words += gained * newer.width();
    tables_[index_of(id)] = std::move(newer);
    note_dead_rows(id);
  }
  committed_classes_ = classes_.size();
  epoch_ = outcome.epoch;
  commit_log_.restart(epoch_);
  table_uses_.note_rows(sealed_size_.rows);
  ++laws_version_;
  index_version_ = ++version_;
  flag_log_.stop();
  changed_classes_.stop();
}

void EGraph::compact(Workers& workers) {
  while (!untidy_.empty()) {
    const TableId id = untidy_.back();
    untidy_.pop_back();
    states_[index_of(id)].untidy = false;
    mark(id);
    if (table(id).is_worth_compacting()) {
      index_version_ = ++version_;
      tables_[index_of(id)].compact(workers);
    }
  }
}

std::size_t EGraph::nodes() const {
  std::size_t nodes = sealed_nodes_ + waiting_nodes_;
  for (const TableId id : touched_) {
    if (schema(id).holds_nodes()) {
      nodes = nodes + table(id).live() - table(id).live_when_sealed();
    }
  }
  return nodes;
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
