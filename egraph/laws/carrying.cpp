#include "egraph/laws/carrying.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/distinct.h"

namespace roe {
namespace {

constexpr double kRuledOut = std::numeric_limits<double>::infinity();

// A shorter sum has fewer parts than a common operand may have equations.
constexpr std::size_t kLongestTakenApart = 6;

double weight_of(Operands operands, TableId table, const Carrying::Weight& weight) {
  double total = 0;
  for (const auto [id, count] : operands) {
    total += weight(table, id) * static_cast<double>(count);
  }
  return total;
}

}  // namespace

void Carrying::list_due(std::size_t first, std::vector<Word>& due) {
  std::erase(due, kNoValue);
  for (Word& id : due) {
    id = work_.graph.classes().leader(id);
  }
  sums_.begin_walk();
  for (const SumId id : closure_.changes().subspan(first)) {
    due.push_back(sums_[id].owner);
    if (sums_[id].is_equation) {
      closure_.list_holders(sums_[id].newest, due);
    }
  }
  std::erase_if(due, [this](Word id) { return !closure_.owner(id).is_visible(); });
  keep_distinct(due);
}

void Carrying::carry(std::vector<Word>& due, std::size_t shared_rows, std::size_t shared_steps) {
  // A leaf is as simple as a class gets, so its equations go first.
  const Weight by_count = [this](TableId /*table*/, Word id) {
    return closure_.owner(id).has_leaf ? 0.75 : 1.0;
  };
  for (Word& id : due) {
    const bool has_share = work_.graph.size().rows < shared_rows && steps_ < shared_steps;
    if (has_share || closure_.owner(id).is_input) {
      lighten(id, by_count);
      if (!carry_singly(id) || is_full_()) {
        return;
      }
      id = kNoValue;
    }
  }
}

void Carrying::lighten(const Weight& weight) {
  for (Word id = 0, end = to_u32(work_.graph.classes().size()); id < end; ++id) {
    if (closure_.owner(id).is_visible()) {
      lighten(id, weight);
    }
  }
}

std::vector<SumId> Carrying::long_sums(Word id) const {
  std::vector<SumId> found;
  closure_.for_each_active(id, [&](SumId sum) {
    if (sums_[sum].size > 2) {
      found.push_back(sum);
    }
  });
  return found;
}

// Counts through every choice of operands, as an odometer does.
void Carrying::look_up_parts(SumId sum) {
  std::array<std::int64_t, kLongestTakenApart> counts{};
  std::uint64_t hash = 0;
  std::int64_t size = 0;
  for (std::size_t place = 0; place < rest_.size();) {
    const std::int64_t change = counts.at(place) == rest_[place].count ? -counts.at(place) : 1;
    counts.at(place) += change;
    size += change;
    hash += Sums::hash_of(rest_[place].id) * static_cast<std::uint64_t>(change);
    place = change == 1 ? 0 : place + 1;
    work_.meter.charge(8);
    const SumId id = change == 1 && size > 1 ? sums_.find(sums_[sum].family, hash) : kNoSum;
    if (id != kNoSum && sums_[id].is_equation && sums_[id].owner != sums_[sum].owner &&
        times_within(id) != 0) {
      equations_.push_back(id);
    }
  }
}

void Carrying::list_equations(SumId sum) {
  const Operands operands = sums_.operands(sum);
  rest_.assign(operands.begin(), operands.end());
  equations_.clear();
  if (sums_[sum].size <= kLongestTakenApart) {
    look_up_parts(sum);
    return;
  }
  for (const Summand& operand : rest_) {
    work_.meter.charge(8);
    for (SumId id = closure_.owner(operand.id).equations; id != kNoSum;
         id = sums_[id].next_equation) {
      work_.meter.charge(8);
      ++steps_;
      const Sum& equation = sums_[id];
      if (equation.family == sums_[sum].family && equation.size < sums_[sum].size &&
          equation.owner != sums_[sum].owner && equation.same_as == kNoSum &&
          times_within(id) != 0) {
        equations_.push_back(id);
      }
    }
  }
}

std::int64_t Carrying::times_within(SumId equation) {
  std::int64_t times = Sums::kMostOperands;
  for (const auto [id, count] : sums_.operands(equation)) {
    const Summand* found = find_operand(rest_, id);
    if (found == nullptr) {
      return 0;
    }
    times = std::min(times, found->count / count);
  }
  return times;
}

void Carrying::take_out(Multiple equation) {
  for (const auto [id, count] : sums_.operands(equation.sum)) {
    find_operand(rest_, id)->count -= count * equation.count;
  }
}

Carrying::Packing Carrying::pack(SumId sum, const Weight& weight) {
  const TableId table = sums_.family(sums_[sum].family).table;
  list_equations(sum);
  Packing packing{weight_of(rest_, table, weight), sum};
  std::vector<std::pair<double, SumId>> losses;
  for (const SumId id : equations_) {
    const double loss =
        weight(table, sums_[id].owner) - weight_of(sums_.operands(id), table, weight);
    if (loss < 0) {
      losses.emplace_back(loss, id);
    }
  }
  std::ranges::sort(losses);
  for (const auto& [loss, id] : losses) {
    if (const std::int64_t times = times_within(id); times != 0) {
      take_out(packing.equations.emplace_back(Multiple{id, times}));
      packing.weight += loss * static_cast<double>(times);
    }
  }
  return packing;
}

void Carrying::lighten(Word id, const Weight& weight) {
  std::vector<SumId> sums = long_sums(id);
  std::ranges::sort(sums, {}, [this](SumId sum) { return std::pair(sums_[sum].family, sum); });
  for (std::size_t next = 0; next < sums.size();) {
    const FamilyId family = sums_[sums[next]].family;
    Packing best{kRuledOut};
    closure_.for_each_active(id, [&](SumId sum) {
      if (sums_[sum].family == family) {
        best.weight = std::min(best.weight,
                               weight_of(sums_.operands(sum), sums_.family(family).table, weight));
      }
    });
    for (; next < sums.size() && sums_[sums[next]].family == family; ++next) {
      if (Packing packing = pack(sums[next], weight); packing.weight < best.weight) {
        best = std::move(packing);
      }
    }
    std::vector<Multiple> classes = best.equations;
    for (Multiple& multiple : classes) {
      multiple.sum = closure_.operand(sums_[multiple.sum].owner);
    }
    if (!classes.empty()) {
      replace(best.sum, best.equations, classes);
    }
  }
}

bool Carrying::carry_singly(Word id) {
  std::uint32_t used = 0;
  closure_.for_each_active(id, [&](SumId /*sum*/) { ++used; });
  std::vector<SumId> sums = long_sums(id);
  std::ranges::sort(sums, {}, [this](SumId sum) { return std::pair(sums_[sum].size, sum); });
  std::vector<SumId> equals;
  for (const SumId sum : sums) {
    if (closure_.is_long_rest(sum) || used > 2 * closure_.breadth()) {
      has_left_any_ = true;
      continue;
    }
    list_equations(sum);
    for (const SumId equation : equations_) {
      const Word other = sums_[equation].owner;
      equals.clear();
      if (closure_.owner(other).is_mixed || closure_.owner(other).family != sums_[sum].family) {
        equals.push_back(closure_.operand(other));
      } else {
        closure_.for_each_active(other, [&](SumId equal) {
          if (equal != equation && sums_[equal].is_given &&
              sums_[equal].family == sums_[sum].family &&
              sums_[equal].size + sums_[sum].size <= Sums::kMostOperands) {
            equals.push_back(equal);
          }
        });
      }
      for (const SumId equal : equals) {
        const SumId known = sums_.find(sums_[sum].family,
                                       sums_[sum].hash - sums_[equation].hash + sums_[equal].hash);
        const UnionFind& classes = work_.graph.classes();
        if (known != kNoSum ? classes.leader(sums_[known].owner) != classes.leader(id)
                            : used++ < closure_.breadth()) {
          replace(sum, std::array{Multiple{equation}}, std::array{Multiple{equal}});
          if (is_full_()) {
            return false;
          }
        } else {
          has_left_any_ = has_left_any_ || known == kNoSum;
        }
      }
    }
  }
  return true;
}

// Each of `after` is in the class of its partner in `before`.
void Carrying::replace(SumId sum, std::span<const Multiple> before,
                       std::span<const Multiple> after) {
  const FamilyId family = sums_[sum].family;
  const Operands operands = sums_.operands(sum);
  rest_.assign(operands.begin(), operands.end());
  work_.meter.charge(8 * rest_.size());
  std::ranges::for_each(before, [this](Multiple equation) { take_out(equation); });
  std::vector<Summand> result = rest_;
  for (const auto [equal, times] : after) {
    for (const auto [id, count] : sums_.operands(equal)) {
      result.push_back({id, count * times});
    }
  }
  normalize(result);
  const SumId built = grouping_.build(family, result);
  work_.graph.unite(work_.graph.schema(sums_.family(family).table).result(), sums_[sum].owner,
                    sums_[built].owner);
  if (work_.witnesses != nullptr) {
    for (const auto& [whole, parts] : {std::pair(sum, before), std::pair(built, after)}) {
      std::vector<Multiple> side(parts.begin(), parts.end());
      for (const auto [id, count] : rest_) {
        if (count != 0) {
          side.push_back({closure_.operand(id), count});
        }
      }
      work_.witness(family, std::array{Multiple{whole}}, side);
    }
  }
}

}  // namespace roe
