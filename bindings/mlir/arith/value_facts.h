#pragma once

#include <llvm/IR/ConstantRange.h>
#include <llvm/Support/KnownBits.h>
#include <mlir/IR/Operation.h>

namespace roe::mlir_pass {

/// What holds of an integer whenever it is not poison.
struct Facts {
  llvm::ConstantRange range;
  llvm::KnownBits bits;
};

/// The ranges and known bits of a function's integers, from their ops and from the bounds of loops.
class ValueFacts {
 public:
  explicit ValueFacts(mlir::Operation* function);

  /// 0 unless it is a signless integer of up to 64 bits, or an index.
  unsigned width_of(mlir::Type type) const;

  /// The value must have a width.
  Facts of(mlir::Value value) const;

  /// Takes an op whose operands have been taken.
  void add(mlir::Operation* op);
  void forget(mlir::Operation* op);

 private:
  std::optional<Facts> infer(mlir::OpResult result) const;
  std::optional<Facts> infer_binary(mlir::Operation* op) const;
  Facts of(mlir::OpFoldResult bound, unsigned width) const;
  void add_counters(mlir::Operation* loop);
  void set(mlir::Value value, Facts facts);

  unsigned index_width_;
  llvm::DenseMap<mlir::Value, Facts> known_;
};

}  // namespace roe::mlir_pass
