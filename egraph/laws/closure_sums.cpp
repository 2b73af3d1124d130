// Which sums a `Closure` derives from a row, and which of them it keeps active.

#include <algorithm>

#include "egraph/laws/closure.h"

namespace roe {
namespace {

// A row has the product of its operands' readings, so each class passes on only a few.
constexpr std::uint32_t kMostPassedOn = 3;

}  // namespace

SumId Closure::operand(Word id) {
  if (at(id).operands == kNoSum) {
    at(id).operands = sums_.add_operand(id);
  }
  return at(id).operands;
}

SumId Closure::known_reading(Word id, FamilyId family) const {
  SumId least = kNoSum;
  for_each_in(owner(id).is_mixed ? kNoSum : owner(id).active, [&](SumId sum) {
    if (sums_[sum].is_passed_on && sums_[sum].family == family &&
        (least == kNoSum || sums_[sum].size <= sums_[least].size)) {
      least = sum;
    }
  });
  return least != kNoSum ? least : owner(id).operands;
}

SumId Closure::reading(Word id, FamilyId family) {
  const SumId known = known_reading(id, family);
  return known != kNoSum ? known : operand(id);
}

void Closure::list_readings(Word id, FamilyId family, std::vector<SumId>& readings) {
  readings.assign(1, reading(id, family));
  for_each_in(owner(id).has_leaf ? kNoSum : owner(id).active, [&](SumId sum) {
    if (sums_[sum].is_passed_on && sums_[sum].family == family && sum != readings.front()) {
      readings.push_back(sum);
    }
  });
}

void Closure::derive(const LawWork& work, Row row) {
  for (const Word id : {row.newer, row.older}) {
    if (owner(id).family != row.family) {
      show(id);
    }
    at(id).is_inner = true;
  }
  list_readings(row.newer, row.family, lefts_);
  list_readings(row.older, row.family, rights_);
  note(work, {.owner = row.owner,
              .family = row.family,
              .left = lefts_.front(),
              .right = rights_.front(),
              .is_given = true,
              .is_subsumed = row.is_subsumed});
  for (std::size_t pair = 1; !row.is_subsumed && pair < lefts_.size() * rights_.size(); ++pair) {
    offer(work, row.family, lefts_[pair / rights_.size()], rights_[pair % rights_.size()],
          row.owner);
  }
}

void Closure::pass_on(const LawWork& work, SumId sum) {
  const Word id = sums_[sum].owner;
  const bool is_operand = sums_[sum].is_operand();
  if (!is_operand && (!sums_[sum].is_passed_on || owner(id).has_leaf || sums_.is_repeat(sum))) {
    return;
  }
  for (const TableId user : work.graph.law_tables()) {
    const Law law = work.graph.schema(user).law.value_or(Law());
    if (!law.is_associative || (!is_operand && sums_.family(sums_[sum].family).table != user)) {
      continue;
    }
    const Table& table = work.graph.table(user);
    for (const std::uint32_t column : {law.first, law.second}) {
      for (const RowId row : work.graph.index(user, {&column, 1}, work.workers, {}).find(id)) {
        work.meter.charge(64);
        const Word other = table.value(row, law.first + law.second - column);
        if (row >= table.sealed() || table.is_dead(row) || table.is_subsumed(row)) {
          continue;
        }
        const FamilyId family = sums_.family_of(user, law, table.key(row));
        if (is_operand || family == sums_[sum].family) {
          list_readings(other, family, rights_);
          for (const SumId right : rights_) {
            offer(work, family, sum, right, table.result(row));
          }
        }
      }
    }
  }
}

// A further reading is kept only if it would be active, or shows that two classes are equal.
void Closure::offer(const LawWork& work, FamilyId family, SumId left, SumId right, Word owner) {
  const SumId known = sums_.find(family, sums_[left].hash + sums_[right].hash);
  if (known == kNoSum) {
    const Census has = census(owner, family);
    const bool is_shorter = sums_[left].size + sums_[right].size < has.least;
    const bool has_room =
        this->owner(owner).is_visible() ? has.active < breadth_ : has.passed_on < kMostPassedOn;
    if ((!has_room && !is_shorter) || holds(left, right, owner, has.least)) {
      return;
    }
  }
  note(work, {.owner = owner, .family = family, .left = left, .right = right});
}

SumId Closure::note_row(const LawWork& work, FamilyId family, SumId left, SumId right, Word owner,
                        bool is_given) {
  return note(
      work, {.owner = owner, .family = family, .left = left, .right = right, .is_given = is_given});
}

SumId Closure::note(const LawWork& work, const Sum& draft) {
  if (sums_[draft.left].size + sums_[draft.right].size > Sums::kMostOperands) {
    return kNoSum;
  }
  const UnionFind& classes = work.graph.classes();
  const SumId known = sums_.find(draft.family, sums_[draft.left].hash + sums_[draft.right].hash);
  // Any sum of the class is a true one, so within a class the hash alone may decide.
  if (known != kNoSum && classes.leader(sums_[known].owner) == classes.leader(draft.owner)) {
    if (draft.is_given && !sums_[known].is_given) {
      give(known);
    }
    return known;
  }
  const SumId id = sums_.add(draft.family, draft.left, draft.right, draft.owner);
  sums_[id].is_given = draft.is_given;
  sums_[id].is_subsumed = draft.is_subsumed;
  if (known == kNoSum) {
    sums_.enter(id);
  } else if (sums_.cancel(std::array{Multiple{id}, Multiple{known, -1}})) {
    unite(work, id, known);
  }
  admit(id);
  return id;
}

void Closure::unite(const LawWork& work, SumId repeat, SumId first) {
  const Sum& sum = sums_[repeat];
  work.witness(sum.family, std::array{Multiple{repeat}}, std::array{Multiple{first}});
  work.graph.unite(work.graph.schema(sums_.family(sum.family).table).result(), sum.owner,
                   sums_[first].owner);
  sums_[repeat].same_as = first;
  if (sum.is_given && !sums_[first].is_given) {
    give(first);
  }
}

Closure::Census Closure::census(Word id, FamilyId family) const {
  Census counted;
  for_each_active(id, [&](SumId sum) {
    if (sums_[sum].family == family) {
      ++counted.active;
      counted.passed_on += sums_[sum].is_passed_on ? 1U : 0U;
      counted.least = std::min(counted.least, sums_[sum].size);
    }
  });
  return counted;
}

// Whether the class is in either tree. `least` is the size of its shortest sum.
bool Closure::holds(SumId left, SumId right, Word id, std::uint32_t least) {
  least = owner(id).operands != kNoSum ? 1 : least;
  sums_.begin_walk();
  for (open_ = {left, right}; !open_.empty();) {
    const SumId next = open_.back();
    open_.pop_back();
    const Sum& sum = sums_[next];
    if (sum.owner == id) {
      return true;
    }
    if (sum.size > least && sums_.visit(next)) {
      open_.insert(open_.end(), {sum.left, sum.right});
    }
  }
  return false;
}

void Closure::admit(SumId id) {
  Sum& sum = sums_[id];
  const Census has = census(sum.owner, sum.family);
  const bool is_shorter = sum.size < has.least;
  sum.is_active = !sum.is_subsumed && !sums_.is_repeat(id) &&
                  (has.active < breadth_ || is_shorter) &&
                  !holds(sum.left, sum.right, sum.owner, has.least);
  sum.is_passed_on = sum.is_active && (has.passed_on < kMostPassedOn || is_shorter);
  sum.next_of_owner =
      std::exchange(sum.is_active ? at(sum.owner).active : at(sum.owner).passive, id);
  touch(id);
  if (sum.is_passed_on && owner(sum.owner).is_inner) {
    news_.push_back(id);
  }
  if (sum.is_given && !sums_.is_repeat(id)) {
    give(id);
  }
}

void Closure::give(SumId id) {
  sums_[id].is_given = true;
  const Word a_class = sums_[id].owner;
  bool has_another = owner(a_class).is_mixed;
  if (!owner(a_class).is_equation) {
    for_each_sum(a_class, [&](SumId sum) { has_another |= sum != id && sums_[sum].is_given; });
  }
  if (has_another) {
    make_equation(a_class);
  }
  if (owner(a_class).is_equation) {
    file(id);
  }
}

void Closure::make_equation(Word id) {
  if (!std::exchange(at(id).is_equation, true)) {
    for_each_sum(id, [this](SumId sum) { sums_[sum].is_given ? file(sum) : void(); });
  }
}

void Closure::file(SumId equation) {
  Sum& sum = sums_[equation];
  if (!std::exchange(sum.is_equation, true)) {
    sum.next_equation = std::exchange(at(sum.newest).equations, equation);
    touch(equation);
  }
}

}  // namespace roe
