#pragma once

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>

namespace roe::mlir_pass {

/// Whether it is unsafe to run an op that would not have run. MLIR 19 wrongly says that remainders
/// and `floordivsi` are always safe.
inline bool may_trap(mlir::Operation* op) {
  namespace arith = mlir::arith;
  if (!llvm::isa<arith::RemUIOp, arith::RemSIOp, arith::FloorDivSIOp>(op)) {
    return !mlir::isSpeculatable(op);
  }
  llvm::APInt divisor;
  return !mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&divisor)) ||
         divisor.isZero() || (divisor.isAllOnes() && !llvm::isa<arith::RemUIOp>(op));
}

}  // namespace roe::mlir_pass
