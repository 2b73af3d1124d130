#include "egraph/rebuild.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "egraph/values/value_text.h"
#include "roe/support/error.h"

namespace roe {
namespace {

constexpr std::size_t kWorkOfARow = 16;

// Of waiting writes.
constexpr std::size_t kLeastWordsToJoin = 256;

// Rows or ids for which the graph keeps scratch space between commits.
constexpr std::size_t kMostKeptScratch = 32768;

}  // namespace

void Rebuild::run() {
  std::size_t done = 0;
  do {
    apply_removals();
    apply_writes();
    if (done < graph_.displaced_.size()) {
      shorten_paths();
      graph_.containers_.update(graph_.values_, graph_.classes_, graph_.displaced_, graph_.meter_);
      const std::size_t begin = std::exchange(done, graph_.displaced_.size());
      closing_ = true;
      run_round(begin, done);
    }
  } while (done < graph_.displaced_.size() || !graph_.writes_.empty() || !graph_.removals_.empty());
  keep_scratch(done);
}

void Rebuild::run_early(std::size_t least_unions) {
  is_early_ = true;
  std::size_t& done = graph_.early_.displaced;
  const std::size_t first = shortened_ = done;
  for (std::size_t wanted = 1; graph_.displaced_.size() - done >= wanted;) {
    const std::size_t begin = std::exchange(done, graph_.displaced_.size());
    run_round(begin, done);
    wanted = std::clamp<std::size_t>(least_unions, 1, 2 * (done - begin));
  }
  keep_scratch(done - first);
}

void Rebuild::keep_scratch(std::size_t displaced) {
  if (std::max(displaced, scratch_.stale.capacity()) <= kMostKeptScratch) {
    graph_.rebuild_scratch_ = std::move(scratch_);
  }
}

void Rebuild::apply_removals() {
  const Buffer<Word>& removals = graph_.removals_;
  for (std::size_t at = 0; at < removals.size();) {
    Table& table = graph_.touch(TableId{removals[at]});
    const RowId row = table.find({removals.data() + at + 1, table.arity()});
    if (row != kNoRow) {
      table.kill(row);
    }
    at += table.width();
    count_work(1);
  }
  graph_.removals_.clear();
}

void Rebuild::apply_writes() {
  if (graph_.writes_.empty()) {
    return;
  }
  if (!graph_.displaced_.empty()) {
    shorten_paths();
    graph_.containers_.update(graph_.values_, graph_.classes_, graph_.displaced_, graph_.meter_);
  }
  Buffer<Word> writes = std::move(graph_.writes_);  // A merge function may queue more.
  if (graph_.joins_containers_ && writes.size() >= kLeastWordsToJoin && !closing_ &&
      !graph_.origins_) {
    join_in_pairs(writes);
  }
  std::size_t done = 0;
  for (const auto& [end, account] : std::exchange(graph_.creditors_, {})) {
    const EGraph::Effects before = graph_.effects();
    apply_writes(writes, done, end);
    graph_.credit(*account, before);
    done = end;
  }
  apply_writes(writes, done, writes.size());
  if (graph_.writes_.empty()) {
    writes.clear();
    graph_.writes_.swap(writes);
  }
}

// Joining n small sets into one, one after another, would copy it n times. So a key's writes are
// first joined in pairs, then the results, and so on. The first write gets the whole, and the
// others get `kNoValue`.
void Rebuild::join_in_pairs(std::span<Word> writes) {
  std::map<TableId, Table> keys;  // Each gives its place in `values`.
  std::vector<std::vector<Word*>> values;
  for (std::span<Word> rest = writes; !rest.empty();) {
    const TableId id{rest[0]};
    const Schema& schema = graph_.schema(id);
    if (schema.merge_is_join && graph_.values_.sort(schema.result()).is_container()) {
      const Key key = rest.subspan(1, schema.arity());
      Table& of_table = keys.try_emplace(id, schema.arity()).first->second;
      RowId row = of_table.find(key);
      if (row == kNoRow) {
        row = of_table.append(key, to_u32(values.size()));
        values.emplace_back();
      }
      values[of_table.result(row)].push_back(&rest[1 + key.size()]);
    }
    rest = rest.subspan(schema.arity() + 2);
  }
  for (const auto& [id, of_table] : keys) {
    for (RowId row = 0; row < of_table.size(); ++row) {
      const std::vector<Word*>& of_key = values[of_table.result(row)];
      for (std::size_t apart = 1; apart < of_key.size(); apart *= 2) {
        for (std::size_t i = 0; i + apart < of_key.size(); i += 2 * apart) {
          *of_key[i] = graph_.schema(id).merge(graph_, *of_key[i], *of_key[i + apart]);
          *of_key[i + apart] = kNoValue;
          collect_own_values(writes);
        }
      }
    }
  }
}

void Rebuild::apply_writes(std::span<Word> writes, std::size_t begin, std::size_t end) {
  const bool foresees =
      workers_.threads() > 1 && !closing_ && !graph_.origins_ && end - begin >= 8 * grain::kKeys;
  for (std::size_t at = begin; at < end;) {
    const std::size_t covered =
        foresees ? at + forecast_.make(graph_, writes.subspan(at, end - at), workers_, poll_) : end;
    for (std::size_t number = 0; at < covered; ++number) {
      apply_write(&writes[at], foresees ? forecast_[number] : MergeForecast::Merge{});
      at += graph_.table(TableId{writes[at]}).arity() + 2;
      count_work(1);
      collect_own_values(writes.subspan(at));
    }
  }
}

inline void Rebuild::apply_write(Word* words, MergeForecast::Merge foreseen) {
  const TableId id{words[0]};
  const std::span key(words + 1, graph_.table(id).arity());
  if (words[key.size() + 1] == kNoValue) {
    return;
  }
  if (foreseen.row == kNoRow || graph_.table(id).is_dead(foreseen.row)) {
    for (std::size_t i = 0; closing_ && i < key.size(); ++i) {
      key[i] = graph_.canonical(graph_.schema(id).columns[i], key[i]);
    }
    write(id, key, words[key.size() + 1]);
  } else if (foreseen.changes) {
    Table& table = graph_.touch(id);
    table.kill(foreseen.row);
    table.append(key, foreseen.value);
  }
}

void Rebuild::write(TableId id, Key key, Word value) {
  const Schema& schema = graph_.schema(id);
  Table& table = graph_.touch(id);
  const RowId row = table.find(key);
  if (row == kNoRow) {
    table.append(key, stored_form(schema, value & kValueMask) | (value & kSubsumed));
  } else if (!schema.is_function()) {
    graph_.unite(schema.result(), table.result(row), value & kValueMask);
    if ((value & kSubsumed) != 0 && !table.is_subsumed(row)) {
      if (graph_.renews_subsumed_rows_) {
        const Word result = table.result(row);
        table.kill(row);
        table.append(key, stored_form(schema, result) | kSubsumed);
      } else {
        table.subsume(row);
      }
      graph_.marked_subsumed_ = true;
    }
  } else {
    const Word merged = merge(id, key, table.result(row), value);
    if (graph_.canonical(schema.result(), merged) !=
        graph_.canonical(schema.result(), table.result(row))) {
      table.kill(row);
      table.append(key, stored_form(schema, merged));
    }
  }
}

// A non-canonical value may be stored before the first round of congruence, which will repair it.
Word Rebuild::stored_form(const Schema& schema, Word result) const {
  return closing_ ? graph_.canonical(schema.result(), result) : result;
}

Word Rebuild::merge(TableId id, Key key, Word old_value, Word new_value) {
  const Schema& schema = graph_.schema(id);
  // As in egglog, a write does not see the unions of its own iteration, and a rebuild does.
  if (closing_ || !schema.merge) {
    old_value = graph_.canonical(schema.result(), old_value);
    new_value = graph_.canonical(schema.result(), new_value);
  }
  if (schema.merge) {
    const Word merged = schema.merge(graph_, old_value, new_value);
    if (graph_.origins_ && !schema.is_generated() &&
        (new_value != old_value || merged != old_value)) {
      graph_.origins_->record_merge(id, key, old_value, new_value);
    }
    return merged;
  }
  if (old_value != new_value) {
    const Values& values = graph_.values_;
    throw Conflict(fmt::format("`{}` is declared :no-merge, but {} is set to both {} and {}",
                               schema.name, describe_call(values, schema.name, schema.columns, key),
                               describe(values, schema.result(), old_value),
                               describe(values, schema.result(), new_value)),
                   id, key);
  }
  return old_value;
}

// Rows are canonicalised without path compression, so the paths are shortened here first.
void Rebuild::shorten_paths() {
  for (; shortened_ < graph_.displaced_.size(); ++shortened_) {
    if (const Word word = graph_.displaced_[shortened_].word; word < kPooled) {
      graph_.classes_.find(word);
    }
  }
}

void Rebuild::count_work(std::size_t rows) { graph_.meter_.charge(rows * kWorkOfARow); }

// Merging many writes to one key leaves all but the last result unused. This frees only values that
// this commit made, since nothing outside the graph can hold those.
void Rebuild::collect_own_values(Key waiting) {
  if (graph_.values_.pool().bytes() >= collect_at_) [[unlikely]] {
    const std::array held = {waiting, forecast_.values()};
    if (collect_at_ != 0) {
      graph_.free_values(older_values_, held);
    }
    collect_at_ = graph_.next_collection(held);
  }
}

}  // namespace roe
