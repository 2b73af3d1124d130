#include "egraph/values/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "egraph/values/big_numbers.h"
#include "roe/support/error.h"

namespace roe {

void check_value_size(std::size_t words) {
  if (words > kMaxValueWords) {
    throw Error(fmt::format("a string or container may take at most {} MiB",
                            kMaxValueWords * sizeof(Word) >> 20));
  }
}

Values::Values(bool exact_floats) : exact_floats_(exact_floats) {
  add_sort({"Unit", SortKind::Unit});
  add_sort({"bool", SortKind::Bool});
  add_sort({"i64", SortKind::I64});
  add_sort({"f64", SortKind::F64});
  add_sort({"String", SortKind::String});
  add_sort({"BigInt", SortKind::BigInt});
  add_sort({"BigRat", SortKind::BigRat});
  add_sort({"Rational", SortKind::Rational});
}

SortId Values::add_sort(SortInfo sort) {
  const bool holds =
      sort.is_class() || sort.kind == SortKind::Function ||
      std::ranges::any_of(sort.parameters, [this](SortId part) { return holds_classes(part); });
  holds_classes_.push_back(holds ? 1 : 0);
  sorts_.push_back(std::move(sort));
  return SortId{to_u32(sorts_.size() - 1)};
}

void Values::take_back(std::size_t sorts, std::size_t callees) {
  sorts_.resize(sorts);
  holds_classes_.resize(sorts);
  callees_.resize(callees);
}

Word Values::add_callee(std::shared_ptr<const Callee> callee) {
  callees_.push_back(std::move(callee));
  return to_u32(callees_.size() - 1);
}

Word Values::from_bits(SortId sort, std::uint64_t bits) {
  return pool_.intern(sort, std::array{static_cast<Word>(bits), static_cast<Word>(bits >> 32)});
}

Word Values::from_f64(double value) {
  if (std::isnan(value)) {
    value = std::numeric_limits<double>::quiet_NaN();
  }
  return from_bits(kF64Sort, std::bit_cast<std::uint64_t>(value));
}

Word Values::from_string(std::string_view text) {
  const std::size_t size = 1 + (text.size() + sizeof(Word) - 1) / sizeof(Word);
  check_value_size(size);
  std::array<Word, 16> few{};
  std::vector<Word> many(size > few.size() ? size : 0);
  const std::span words(many.empty() ? few.data() : many.data(), size);
  words[0] = to_u32(text.size());
  text.copy(reinterpret_cast<char*>(words.data() + 1), text.size());
  return pool_.intern(kStringSort, words);
}

std::string_view Values::to_string(Word word) const {
  const Word* words = pool_[word].words;
  return {reinterpret_cast<const char*>(words + 1), words[0]};
}

Word Values::intern(SortId id, Key words) {
  check_value_size(words.size());
  return pool_.intern(id, words, sort(id).is_container());
}

Word Values::make_container(SortId id, std::vector<Word>& items) {
  const SortInfo& container = sort(id);
  if (container.kind == SortKind::Set) {
    const SortId element = container.parameters[0];
    std::ranges::sort(items, [&](Word a, Word b) { return compare(element, a, b) < 0; });
    items.erase(std::unique(items.begin(), items.end()), items.end());
  } else if (container.kind == SortKind::Map || container.kind == SortKind::MultiSet) {
    fold_pairs(container, items);
  }
  return intern(id, items);
}

void Values::fold_pairs(const SortInfo& sort, std::vector<Word>& items) {
  std::vector<std::tuple<Word, Word, std::size_t>> pairs(items.size() / 2);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = {items[2 * i], items[2 * i + 1], i};
  }
  std::ranges::sort(pairs, [&](const auto& a, const auto& b) {
    const std::strong_ordering order = compare(sort.parameters[0], std::get<0>(a), std::get<0>(b));
    return order != 0 ? order < 0 : std::get<2>(a) < std::get<2>(b);
  });
  items.clear();
  std::int64_t total = 0;
  for (const auto& [key, value, position] : pairs) {
    const bool counts = sort.kind == SortKind::MultiSet;
    if (counts && __builtin_add_overflow(total, to_i64(value), &total)) {
      throw Error("a multiset's length must fit an i64");
    }
    if (!items.empty() && items[items.size() - 2] == key) {
      items.back() = counts ? from_i64(to_i64(items.back()) + to_i64(value)) : value;
    } else if (!counts || value != 0) {
      items.insert(items.end(), {key, value});
    }
  }
}

SortId Values::element_sort(SortId container, Key words, std::size_t position) const {
  const SortInfo& info = sort(container);
  if (info.kind == SortKind::Function) {
    return position == 0 ? kI64Sort : callee(words[0]).bound[position - 1];
  }
  return info.element(position);
}

std::strong_ordering Values::compare_pooled(SortId id, Word a, Word b) const {
  // Two containers compare as the first elements in which they differ.
  while (sort(id).is_container()) {
    const Key left = words(a);
    const Key right = words(b);
    const auto [in_left, in_right] = std::ranges::mismatch(left, right);
    if (in_left == left.end() || in_right == right.end()) {
      return left.size() <=> right.size();
    }
    id = element_sort(id, left, static_cast<std::size_t>(in_left - left.begin()));
    a = *in_left;
    b = *in_right;
  }
  switch (sort(id).kind) {
    case SortKind::I64:
      return static_cast<std::uint64_t>(to_i64(a)) <=> static_cast<std::uint64_t>(to_i64(b));
    case SortKind::F64:
      return std::strong_order(to_f64(a), to_f64(b));
    case SortKind::String:
      return to_string(a) <=> to_string(b);
    case SortKind::BigInt:
      return mpz_cmp(BigIntView(*this, a).get(), BigIntView(*this, b).get()) <=> 0;
    case SortKind::BigRat:
    case SortKind::Rational:
      return mpq_cmp(BigRatView(*this, a).get(), BigRatView(*this, b).get()) <=> 0;
    default:
      return a <=> b;
  }
}

}  // namespace roe
