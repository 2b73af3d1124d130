// Merging and counting a transaction's duplicates before it is committed.

#include <map>

#include "egraph/rebuild.h"

namespace roe {

void EGraph::merge_early(Merging merging, Workers& workers, const Poll& poll) {
  constexpr std::size_t kRowsForAUnion = 512;
  const std::size_t first = early_.displaced;
  if (first == displaced_.size()) {
    return;
  }
  const Effects before = effects();
  const WorkMeter::Polling polling(meter_, poll);
  Rebuild(*this, workers, poll)
      .run_early(merging == Merging::All ? 0 : size().rows / kRowsForAUnion);
  for (const Displaced displaced : std::span(displaced_).subspan(first, early_.displaced - first)) {
    early_.fresh_displaced += displaced.word >= committed_classes_ ? 1 : 0;
  }
  const Effects after = effects();
  early_.rows_offset += before.rows - after.rows;
  early_.unions_offset += before.unions - after.unions;
}

void EGraph::drop_duplicates(bool has_merged, Workers& workers) {
  for (const TableId id : touched_) {
    early_.rows_offset += tables_[index_of(id)].compact_pending(workers);
  }
  if (!origins_) {  // A history records each merge.
    fold_writes(has_merged);
  }
}

// Combines the waiting writes that have the same key, where the commit would give the same result.
void EGraph::fold_writes(bool follows_unions) {
  std::map<TableId, Table> places;  // By key: where the first write's value is in `kept`.
  Buffer<Word> kept;
  std::vector<Word> key;
  const auto fold = [&](const Schema& target, Word& known, Word value) {
    if (!target.is_function()) {
      unite(target.result(), known & kValueMask, value & kValueMask);
      known |= value & kSubsumed;
    } else if (target.merge_ignores_repeats && target.pure_merge) {
      known = target.pure_merge(*this, meter_, known, value);
    } else {
      return known == value;
    }
    return true;
  };
  std::vector<Creditor> creditors = creditors_;
  auto creditor = creditors.begin();
  std::size_t count = 0;
  for (std::size_t at = 0;;) {
    for (; creditor != creditors.end() && creditor->writes_end == at; ++creditor) {
      creditor->writes_end = kept.size();
    }
    if (at == writes_.size()) {
      break;
    }
    const TableId id{writes_[at]};
    const Schema& target = schema(id);
    const Key write = Key(writes_).subspan(at, target.arity() + 2);
    at += write.size();
    if ((!target.merge || target.merge_ignores_repeats) && kept.size() + write.size() < kPooled) {
      key.assign(write.begin() + 1, write.end() - 1);
      for (std::size_t i = 0; follows_unions && i < key.size(); ++i) {
        key[i] = canonical(target.columns[i], key[i]);
      }
      Table& of_table = places.try_emplace(id, target.arity()).first->second;
      if (const RowId row = of_table.find(key); row == kNoRow) {
        of_table.append(key, to_u32(kept.size() + write.size() - 1));
      } else if (fold(target, kept[of_table.result(row)], write.back())) {
        continue;
      }
    }
    kept.append(write);
    ++count;
  }
  writes_ = std::move(kept);
  write_count_ = count;
  creditors_ = std::move(creditors);
}

// `merge_early` does not look into functions or containers.
bool EGraph::may_have_duplicates(bool writes_may_unite) const {
  if (!removals_.empty() || early_.displaced != displaced_.size() ||
      (!writes_.empty() && (writes_may_unite || !displaced_.empty()))) {
    return true;
  }
  for (std::uint32_t index = 0; index < tables_.size() && !displaced_.empty(); ++index) {
    const Schema& of_table = *schemas_[index];
    const auto is_unmerged = [&](SortId sort) {
      return values_.holds_classes(sort) &&
             (of_table.is_function() || values_.sort(sort).is_container());
    };
    if (tables_[index].live() != 0 && std::ranges::any_of(of_table.columns, is_unmerged)) {
      return true;
    }
  }
  return false;
}

std::size_t EGraph::rows_after_commit(Workers& workers, const Poll& poll) const {
  EGraph copy(*this);
  copy.creditors_.clear();
  copy.origins_.reset();
  for (std::shared_ptr<const Schema>& of_table : copy.schemas_) {
    if (of_table->is_function()) {
      of_table = std::make_shared<const Schema>(Schema{
          .name = {},
          .kind = TableKind::Function,
          .columns = of_table->columns,
          .merge = [](EGraph& /*graph*/, Word old_value, Word /*new*/) { return old_value; }});
    }
  }
  copy.commit(workers, poll);
  std::size_t fresh_classes = 0;
  for (std::size_t id = committed_classes_; id < classes_.size(); ++id) {
    fresh_classes += copy.classes_.is_displaced(to_u32(id)) ? 0U : 1U;
  }
  std::size_t other_orders = 0;
  for (const TableId id : law_tables_) {
    const Table& rows = copy.table(id);
    for (RowId row = rows.first_after(epoch_); row < rows.sealed(); ++row) {
      const std::vector<Word> other = schema(id).law.value_or(Law()).swapped(rows.key(row));
      other_orders += !rows.is_dead(row) && rows.find(other) == kNoRow ? 1U : 0U;
    }
  }
  return copy.size().rows + other_orders +
         std::min(analysis_rows(), most_rows_per_class_ * fresh_classes);
}

}  // namespace roe
