#include "egraph/image/snapshot.h"

#include <algorithm>
#include <bit>

#include "egraph/image/row_signature.h"

namespace roe {
namespace {

static_assert(std::endian::native == std::endian::little, "images are little-endian");

bool has_classes(const EGraph& graph, TableId id) {
  return graph.values().sort(graph.schema(id).result()).is_class();
}

}  // namespace

InternedNumbers::InternedNumbers(const Values& values, std::uint32_t first) {
  const Pool& pool = values.pool();
  for (const Word word : pool.listed().subspan(first)) {
    if (pool[word].sort == kI64Sort || pool[word].sort == kF64Sort) {
      words.push_back(word);
    }
  }
  std::ranges::sort(words);
  for (const Word word : words) {
    payloads.append(values.words(word));
    kinds.push_back(static_cast<Word>(values.sort(pool[word].sort).kind));
  }
}

void Snapshot::pack(const EGraph& graph) {
  const InternedNumbers numbers(graph.values(), 0);
  layout_ = CudaEGraphDeviceByteLayout(count(graph, numbers.words.size()));
  words_.clear();
  words_.resize(layout_.byte_size() / sizeof(Word), 0);
  pack_ops(graph);
  pack_rows(graph);
  pack_groups(graph);
  std::ranges::copy(numbers.words, start_of(layout_.number_words()));
  std::ranges::copy(numbers.payloads, start_of(layout_.number_payloads()));
  std::ranges::copy(numbers.kinds, start_of(layout_.number_kinds()));
}

CudaEGraphDeviceByteLayout::Counts Snapshot::count(const EGraph& graph, std::size_t numbers) {
  CudaEGraphDeviceByteLayout::Counts counts{.ops = graph.table_count(), .numbers = numbers};
  class_rows_.clear();
  class_rows_.resize(graph.classes().size(), 0);
  for (std::uint32_t op = 0; op < counts.ops; ++op) {
    const Table& table = graph.table(TableId{op});
    const bool grouped = has_classes(graph, TableId{op});
    counts.columns += table.width();
    for (RowId row = 0; row < table.sealed(); ++row) {
      if (!table.is_dead(row)) {
        ++counts.rows;
        counts.children += table.arity();
        if (grouped) {
          ++counts.grouped_rows;
          counts.eclass_groups += class_rows_[table.result(row)]++ == 0 ? 1U : 0U;
        }
      }
    }
  }
  return counts;
}

void Snapshot::pack_ops(const EGraph& graph) {
  Word* offsets = start_of(layout_.op_column_offsets());
  Word* kinds = start_of(layout_.column_kinds());
  for (std::uint32_t op = 0; op < graph.table_count(); ++op) {
    offsets[op + 1] = offsets[op];
    for (const SortId sort : graph.schema(TableId{op}).columns) {
      kinds[offsets[op + 1]++] = static_cast<Word>(graph.values().sort(sort).kind);
    }
  }
}

void Snapshot::pack_rows(const EGraph& graph) {
  Word* results = start_of(layout_.row_eclass_ids());
  Word* ops = start_of(layout_.row_language_op_ids());
  Word* offsets = start_of(layout_.row_children_offsets());
  Word* lengths = start_of(layout_.row_children_lens());
  Word* signatures = start_of(layout_.row_signatures());
  Word* children = start_of(layout_.children());
  Word* ages = start_of(layout_.row_ages());
  Word* flags = start_of(layout_.row_flags());
  std::uint32_t next = 0;
  std::uint32_t next_child = 0;
  for (std::uint32_t op = 0; op < graph.table_count(); ++op) {
    const Table& table = graph.table(TableId{op});
    std::size_t age = 0;
    for (RowId row = 0; row < table.sealed(); ++row) {
      age += age + 1 < table.ages().size() && table.ages()[age + 1].first == row ? 1U : 0U;
      if (table.is_dead(row)) {
        continue;
      }
      results[next] = table.result(row);
      ops[next] = op;
      offsets[next] = next_child;
      lengths[next] = table.arity();
      ages[next] = table.ages()[age].epoch;
      flags[next] = table.is_subsumed(row) ? 1 : 0;
      RowSignature signature(op, table.arity());
      for (const Word child : table.key(row)) {
        signature.add(child);
        children[next_child++] = child;
      }
      signatures[next++] = signature.value();
    }
    start_of(layout_.op_row_offsets())[op + 1] = next;
  }
}

// A counting sort, which keeps each class's rows in ascending order.
void Snapshot::pack_groups(const EGraph& graph) {
  Word* ids = start_of(layout_.group_eclass_ids());
  Word* offsets = start_of(layout_.group_offsets());
  std::size_t group = 0;
  for (Word id = 0; id < class_rows_.size(); ++id) {
    if (class_rows_[id] != 0) {
      ids[group] = id;
      offsets[group + 1] = offsets[group] + class_rows_[id];
      class_rows_[id] = offsets[group++];
    }
  }
  const Key results = column(layout_.row_eclass_ids());
  Word* grouped = start_of(layout_.group_rows());
  for (std::uint32_t op = 0; op < graph.table_count(); ++op) {
    const RowRange rows = has_classes(graph, TableId{op}) ? rows_of(TableId{op}) : RowRange{};
    for (RowId row = rows.begin; row < rows.end; ++row) {
      grouped[class_rows_[results[row]]++] = row;
    }
  }
}

RowRange Snapshot::rows_of(TableId table) const {
  const Key offsets = column(layout_.op_row_offsets());
  return {offsets[index_of(table)], offsets[index_of(table) + 1]};
}

RowId Snapshot::first_after(TableId table, Epoch epoch) const {
  const RowRange rows = rows_of(table);
  const Word* ages = column(layout_.row_ages()).data();
  return static_cast<RowId>(std::upper_bound(ages + rows.begin, ages + rows.end, epoch) - ages);
}

}  // namespace roe
