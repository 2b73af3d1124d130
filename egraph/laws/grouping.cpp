#include "egraph/laws/grouping.h"

#include <algorithm>
#include <bit>

namespace roe {

SumId Grouping::join(FamilyId family, SumId left, SumId right) {
  EGraph& graph = work_.graph;
  const TableId table = sums_.family(family).table;
  sums_.family(family).fill(key_, sums_[left].owner, sums_[right].owner);
  const bool is_new = graph.table(table).find(key_) == kNoRow;
  changes_ += is_new ? 1 : 0;
  const SumId known = is_new ? sums_.find(family, sums_[left].hash + sums_[right].hash) : kNoSum;
  if (known == kNoSum ||
      !sums_.cancel(std::array{Multiple{left}, Multiple{right}, Multiple{known, -1}})) {
    return closure_.note_row(work_, family, left, right, graph.add(table, key_), is_new);
  }
  columns_.resize(key_.size());
  std::ranges::transform(key_, columns_.begin(), [](const Word& word) { return Column{&word}; });
  graph.add_many_to(table, {columns_, 1}, {&sums_[known].owner}, work_.workers);
  work_.witness(family, std::array{Multiple{known}}, std::array{Multiple{left}, Multiple{right}});
  return known;
}

SumId Grouping::find(FamilyId family, Operands operands) {
  const SumId known = sums_.find(family, Sums::hash_of(operands));
  return known != kNoSum && std::ranges::equal(sums_.operands(known), operands) ? known : kNoSum;
}

SumId Grouping::multiply(FamilyId family, SumId sum, std::int64_t count) {
  SumId total = sum;
  for (auto bit = std::bit_floor(static_cast<std::uint64_t>(count)) / 2; bit != 0; bit /= 2) {
    total = join(family, total, total);
    total = (static_cast<std::uint64_t>(count) & bit) != 0 ? join(family, total, sum) : total;
  }
  return total;
}

// NOLINTBEGIN(misc-no-recursion): each level splits at a lower bit of the ids.
SumId Grouping::build(FamilyId family, Operands operands) {
  if (operands.size() == 1 && operands.front().count == 1) {
    return closure_.operand(operands.front().id);
  }
  if (const SumId known = find(family, operands); known != kNoSum) {
    return known;
  }
  const std::size_t classes = work_.graph.classes().size();
  const SumId built = operands.size() == 1 ? multiply(family, closure_.operand(operands.front().id),
                                                      operands.front().count)
                                           : split(family, operands);
  if (sums_[built].owner >= classes) {
    closure_.note_rest(sums_[built].owner);
  }
  return built;
}

SumId Grouping::split(FamilyId family, Operands operands) {
  const Word bit = std::bit_floor(operands.front().id ^ operands.back().id);
  const auto middle = std::ranges::partition_point(
      operands, [bit](const Summand& operand) { return (operand.id & bit) == 0; });
  const SumId left = build(family, {operands.begin(), middle});
  return join(family, left, build(family, {middle, operands.end()}));
}
// NOLINTEND(misc-no-recursion)

}  // namespace roe
