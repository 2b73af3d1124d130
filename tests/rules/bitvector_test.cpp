#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "rules/rule_files.h"

namespace roe::test {
namespace {

using Lanes = std::vector<std::uint64_t>;

constexpr std::int64_t kSmallWidth = 4;

std::uint64_t mask_of(std::int64_t width) { return ~std::uint64_t{0} >> (64 - width); }

std::int64_t signed_value(std::uint64_t bits, std::int64_t width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

bool changes_width(const Term& call) {
  return call.op().name().ends_with("Ext") || call.op().name() == "BvTrunc";
}
const Term& operand_width(const Term& call) { return call[changes_width(call) ? 1 : 0]; }

// What the file's header assumes.
bool is_well_formed_bitvector(const Term& term) {
  return std::ranges::all_of(subterms(term), [](const Term& call) {
    const std::int64_t width = call[0].as_i64();
    const std::int64_t from = operand_width(call).as_i64();
    if (call.op().name() == "BvConst") {
      return signed_value(static_cast<std::uint64_t>(call[1].as_i64()), width) == call[1].as_i64();
    }
    if (changes_width(call) && (call.op().name() == "BvTrunc" ? from <= width : from >= width)) {
      return false;
    }
    return std::ranges::all_of(call.args(), [&](const Term& argument) {
      return argument.kind() != Term::Kind::Call || argument[0].as_i64() == from;
    });
  });
}

// The operands have `width` bits, and the result may have more that are to be dropped.
using BitOperation = std::uint64_t (*)(std::uint64_t a, std::uint64_t b, std::uint64_t width);

BitOperation bit_operation(const std::string& name) {
  using U = std::uint64_t;
  static const std::unordered_map<std::string, BitOperation> operations = {
      {"BvNeg", [](U a, U, U) { return 0 - a; }},
      {"BvNot", [](U a, U, U) { return ~a; }},
      {"BvAdd", [](U a, U b, U) { return a + b; }},
      {"BvSub", [](U a, U b, U) { return a - b; }},
      {"BvMul", [](U a, U b, U) { return a * b; }},
      {"BvUDiv", [](U a, U b, U) { return b == 0 ? ~U{0} : a / b; }},
      {"BvURem", [](U a, U b, U) { return b == 0 ? a : a % b; }},
      {"BvAnd", [](U a, U b, U) { return a & b; }},
      {"BvOr", [](U a, U b, U) { return a | b; }},
      {"BvXor", [](U a, U b, U) { return a ^ b; }},
      {"BvShl", [](U a, U b, U w) { return b < w ? a << b : 0; }},
      {"BvLShr", [](U a, U b, U w) { return b < w ? a >> b : 0; }},
      {"BvAShr",
       [](U a, U b, U w) { return U(signed_value(a, std::int64_t(w)) >> std::min(b, w - 1)); }},
      {"BvZExt", [](U a, U, U) { return a; }},
      {"BvTrunc", [](U a, U, U) { return a; }},
      {"BvSExt", [](U a, U, U w) { return U(signed_value(a, std::int64_t(w))); }}};
  return operations.at(name);
}

// Every combination of values if the leaves are narrow, and otherwise random ones.
std::unordered_map<Term, Lanes> leaf_values(const Term& term, std::size_t& lanes) {
  std::unordered_map<Term, Lanes> leaves;
  std::int64_t bits = 0;
  for (const Term& call : subterms(term)) {
    if (call.op().name() == "BvVar" && leaves.try_emplace(call).second) {
      bits += call[0].as_i64();
    }
  }
  const bool is_exhaustive = bits <= 3 * kSmallWidth;
  lanes = is_exhaustive ? std::size_t{1} << bits : 64;
  std::minstd_rand random(3);
  for (auto& [leaf, values] : leaves) {
    bits -= leaf[0].as_i64();
    values.resize(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::uint64_t any = random() * 0x9E3779B97F4A7C15ULL;
      values[lane] = is_exhaustive ? lane >> bits : any >> (lane % 2 == 0 ? 0 : random() % 64);
    }
  }
  return leaves;
}

bool are_equal_bitvectors(const Term& left, const Term& right) {
  std::size_t lanes = 0;
  const auto leaves = leaf_values(left, lanes);
  const auto node = [&](const Term& call, const std::vector<Lanes>& in) {
    Lanes out(lanes);
    if (call.op().name() == "BvConst") {
      out.assign(lanes, static_cast<std::uint64_t>(call[1].as_i64()));
    } else if (call.op().name() == "BvVar") {
      out = leaves.at(call);
    } else {
      const BitOperation operation = bit_operation(call.op().name());
      const auto width = static_cast<std::uint64_t>(operand_width(call).as_i64());
      std::ranges::transform(
          in.front(), in.back(), out.begin(),
          [&](std::uint64_t a, std::uint64_t b) { return operation(a, b, width); });
    }
    const std::uint64_t mask = mask_of(call[0].as_i64());
    for (std::uint64_t& lane : out) {
      lane &= mask;
    }
    return out;
  };
  return is_well_formed_bitvector(right) && left[0] == right[0] &&
         fold<Lanes>(left, node) == fold<Lanes>(right, node);
}

std::vector<std::int64_t> constants_of(std::int64_t width) {
  const auto top = static_cast<std::uint64_t>(width - 1);
  Lanes values = {0, 1, 2, top, top + 1, ~0ULL, 1ULL << top, ~(1ULL << top), 0x9E3779B97F4A7C15};
  if (width <= kSmallWidth) {
    values.resize(std::size_t{1} << width);
    std::iota(values.begin(), values.end(), 0);
  }
  std::vector<std::int64_t> constants(values.size());
  std::ranges::transform(values, constants.begin(),
                         [&](std::uint64_t value) { return signed_value(value, width); });
  return constants;
}

// With every choice of the pattern's widths from `widths`, and of its constants.
std::vector<Term> bitvector_instances(const Term& left, const Op& leaf,
                                      const std::vector<std::int64_t>& widths) {
  std::vector<VariableUse> uses = variable_uses(left);
  const auto is_width = [](const VariableUse& use) {
    return use.index == 0 || (use.index == 1 && changes_width(use.parent));
  };
  std::ranges::partition(uses, is_width);
  std::vector<std::unordered_map<Term, Term>> choices(1);
  for (const VariableUse& use : uses) {
    if (choices.front().contains(use.variable)) {
      continue;
    }
    for (auto& choice : std::exchange(choices, {})) {
      const std::int64_t width = is_width(use) ? 0 : choice.at(operand_width(use.parent)).as_i64();
      if (use.parent.op().parameters()[use.index].is_class()) {
        choice[use.variable] = leaf(width, use.variable.to_string());
        choices.push_back(choice);
        continue;
      }
      for (const std::int64_t number : is_width(use) ? widths : constants_of(width)) {
        choice[use.variable] = number;
        choices.push_back(choice);
      }
    }
  }
  std::vector<Term> instances;
  for (const auto& choice : choices) {
    const Term instance =
        substitute(left, [&](const Term& variable) { return choice.at(variable); });
    if (is_well_formed_bitvector(instance)) {
      instances.push_back(instance);
    }
  }
  return instances;
}

// The extra rule is wrong only in that its constant does not wrap.
void check_bitvector_rules(const std::vector<std::int64_t>& widths) {
  const RuleFile file("bitvector",
                      "(rewrite (BvNeg w (BvConst w m)) (BvConst w k) :when ((= k (- 0 m))))");
  const auto instances = [&](const Term& left) {
    return bitvector_instances(left, file.without_rewrites.op("BvVar"), widths);
  };
  EXPECT_THAT(
      faulty_rewrites(file, instances, are_equal_bitvectors),
      testing::ElementsAre(testing::HasSubstr("(BvConst w k) :when ((= k (- 0 m)))) takes")));
}

TEST(BitvectorRules, HoldForEveryValueUpToFourBits) { check_bitvector_rules({1, 2, 3, 4}); }
TEST(BitvectorRules, HoldForRandomValuesUpToSixtyFourBits) {
  check_bitvector_rules({8, 32, 63, 64});
}

}  // namespace
}  // namespace roe::test
