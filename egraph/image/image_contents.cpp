#include "egraph/image/image_contents.h"

#include <algorithm>

#include "egraph/values/big_numbers.h"

namespace roe {
namespace {

ImageContents::StoredValue stored_form(const Values& values, Word word) {
  const SortId sort = values.pool()[word].sort;
  switch (values.sort(sort).kind) {
    case SortKind::String:
      return {sort, std::string(values.to_string(word)), {}};
    case SortKind::BigInt:
      return {sort, mpz_class(BigIntView(values, word).get()).get_str(), {}};
    case SortKind::BigRat:
    case SortKind::Rational:
      return {sort, mpq_class(BigRatView(values, word).get()).get_str(), {}};
    default:
      return {sort, "", {values.words(word).begin(), values.words(word).end()}};
  }
}

// The value pool keeps values that no row uses any more, so only those in rows are listed. Numbers
// are left out, since the layout has its own spans for them.
void store_values(const Values& values, ImageContents& image) {
  std::vector<bool> is_held(values.pool().index_bound());
  const auto hold = [&](Key words) {
    for (const Word word : words) {
      if (word >= kPooled) {
        is_held[word - kPooled] = true;
      }
    }
  };
  hold(image.column(image.layout.children()));
  hold(image.column(image.layout.row_eclass_ids()));
  for (Word end = values.pool().index_bound(); end != 0; --end) {
    const Word word = kPooled + end - 1;
    if (const SortId sort = values.pool()[word].sort;
        is_held[end - 1] && sort != kI64Sort && sort != kF64Sort) {
      hold(image.values.emplace(word, stored_form(values, word)).first->second.words);
    }
  }
}

}  // namespace

RowRange ImageContents::rows_of(std::size_t op) const {
  const Key offsets = column(layout.op_row_offsets());
  return {offsets[op], offsets[op + 1]};
}

Word ImageContents::cell(RowId row, std::uint32_t position) const {
  return position == column(layout.row_children_lens())[row]
             ? column(layout.row_eclass_ids())[row]
             : column(layout.children())[column(layout.row_children_offsets())[row] + position];
}

SortId ImageContents::element_sort(const StoredValue& container, std::size_t position) const {
  const SortInfo& stored = sort(container.sort);
  if (stored.kind == SortKind::Function) {
    return position == 0 ? kI64Sort : callees[container.words[0]].bound[position - 1];
  }
  return stored.element(position);
}

std::size_t ImageContents::find_number(Word word) const {
  const Key numbers = column(layout.number_words());
  const auto found = std::ranges::lower_bound(numbers, word);
  return found != numbers.end() && *found == word
             ? static_cast<std::size_t>(found - numbers.begin())
             : numbers.size();
}

std::uint64_t ImageContents::number_bits(std::size_t position) const {
  const Key halves = column(layout.number_payloads()).subspan(2 * position);
  return halves[0] | std::uint64_t{halves[1]} << 32;
}

SnapshotImage capture_image(const EGraph& graph) {
  const Values& values = graph.values();
  Snapshot snapshot;
  snapshot.pack(graph);
  ImageContents image;
  image.layout = snapshot.layout();
  image.words = std::move(snapshot).take_words();
  image.exact_floats = values.exact_floats();
  for (std::uint32_t index = 0; index < values.sort_count(); ++index) {
    const auto& sort = values.sort(SortId{index});
    image.sorts.push_back({sort.name, sort.kind, sort.parameters});
  }
  for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
    const Schema& schema = graph.schema(TableId{index});
    image.ops.push_back({schema.name, schema.kind, schema.columns});
  }
  for (Word index = 0; index < values.callee_count(); ++index) {
    image.callees.push_back({values.callee(index).name, values.callee(index).bound});
  }
  store_values(values, image);
  return std::move(image).into_image();
}

}  // namespace roe
