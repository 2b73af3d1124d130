#pragma once

#include <roe/pass/optimizer.h>

#include <vector>

namespace llvm {
class Function;
}  // namespace llvm

/// The constructors of rules/bitvector.egg.
struct Bitvectors {
  explicit Bitvectors(const roe::Rules& rules);

  /// Null unless a constructor means this LLVM opcode.
  const roe::Op* op_for(unsigned opcode) const;
  unsigned opcode_for(const roe::Op& op) const;

  roe::Sort sort;
  roe::Op constant, negate, invert;
  std::vector<std::pair<unsigned, roe::Op>> instructions;
};

/// Replaces integer expressions by equal ones of fewer instructions.
class ArithmeticOptimizer {
 public:
  explicit ArithmeticOptimizer(const roe::Rules& rules = roe::Rules::shipped("bitvector"));

  /// Returns whether the function changed.
  bool optimize(llvm::Function& function) const;

 private:
  Bitvectors ops_;
  roe::Optimizer optimizer_;
};
