#include "lowering/cpu/product_sums.h"

#include <utility>

namespace roe {

ProductSums product_sums_of(const Kernel& kernel, const std::vector<bool>& per_row) {
  const std::size_t count = kernel.code.size();
  std::vector<unsigned> uses(count);
  for (const Kernel::Instruction& instruction : kernel.code) {
    for (const std::uint32_t operand : instruction.operands()) {
      ++uses[operand];
    }
  }
  for (const Kernel::Store& store : kernel.stores) {
    ++uses[store.value];
  }
  const auto is_term = [&](std::uint32_t value) {
    const Kernel::Instruction& term = kernel.code[value];
    return term.op == TensorOp::Mul && uses[value] == 1 && !per_row[term.a] && !per_row[term.b];
  };
  ProductSums sums{std::vector<std::vector<std::uint32_t>>(count), std::vector<bool>(count)};
  for (std::size_t value = 0; value < count; ++value) {
    const Kernel::Instruction& sum = kernel.code[value];
    if (sum.op != TensorOp::Add) {
      continue;
    }
    const auto [rest, last] = is_term(sum.b) ? std::pair(sum.a, sum.b) : std::pair(sum.b, sum.a);
    if (is_term(last) && (is_term(rest) || (uses[rest] == 1 && !sums.factors[rest].empty()))) {
      std::vector<std::uint32_t>& factors = sums.factors[value];
      factors =
          is_term(rest) ? kernel.code[rest].operands() : std::exchange(sums.factors[rest], {});
      factors.insert(factors.end(), {kernel.code[last].a, kernel.code[last].b});
      sums.is_part[rest] = sums.is_part[last] = true;
    }
  }
  return sums;
}

}  // namespace roe
