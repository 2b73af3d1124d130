#pragma once

#include <mlir/IR/Dominance.h>

#include "rewriting/encoding.h"

namespace roe::mlir_pass {

/// An op that is isolated from above, with the order of its ops and its constants. Ops must be
/// added and erased through this. MLIR's own order is renumbered after an insertion, which would
/// take quadratic time in a long block.
class Function {
 public:
  Function(mlir::Operation* op, Encoding& encoding);

  /// Visits its ops in order, but not those within another op that is isolated from above.
  void walk(llvm::function_ref<void(mlir::Operation*)> visit) const { walk(op_, visit); }

  bool dominates(mlir::Value value, mlir::Operation* user);

  /// Grows along a block. An op that is built before a root has a position just below the root's.
  std::uint64_t position(mlir::Operation* op) const { return positions_.lookup(op); }
  bool is_before(mlir::Operation* a, mlir::Operation* b) const { return position(a) < position(b); }
  bool was_built_at(mlir::Operation* op, std::uint64_t root_position) const;

  /// The first op of the block that is at or was built at `start`, or comes after it. It looks back
  /// from `end`, which is null for the block's end.
  mlir::Operation* first_from(std::uint64_t start, mlir::Block& block, mlir::Operation* end) const;

  /// Whether the values that the op's regions take from outside dominate `user`.
  bool has_captures_of(mlir::Operation* op, mlir::Operation* user);

  /// Whether the encoding lifts the op, and its operands come before it. In a graph region or an
  /// unreachable block they need not.
  bool lifts(mlir::Operation* op);

  static bool is_constant(mlir::Operation* op);

  /// A constant of this value that dominates `user`, or null.
  mlir::Operation* constant(mlir::Attribute value, mlir::Type type, mlir::Operation* user);

  /// Takes note of an op that has been built just before `root`. A constant moves to the start of
  /// the function; or it is erased, and an equal one is returned.
  mlir::Operation* adopt(mlir::Operation* built, mlir::Operation* root);

  void move_to_start(mlir::Operation* constant);

  /// Erases the ops, which may use each other. `erase` then also erases the pure ops that only they
  /// used.
  void discard(llvm::ArrayRef<mlir::Operation*> ops);
  void erase(llvm::ArrayRef<mlir::Operation*> ops);

 private:
  using ConstantKey = std::pair<mlir::Attribute, mlir::Type>;

  static ConstantKey key_of(mlir::Operation* constant);
  static void walk(mlir::Operation* within, llvm::function_ref<void(mlir::Operation*)> visit);
  void number(mlir::Operation* within);
  void erase_one(mlir::Operation* op);

  mlir::Operation* op_;
  Encoding& encoding_;
  mlir::DominanceInfo dominance_;
  // The high half is an old op's number. A new op has its root's, and a lower low half.
  llvm::DenseMap<mlir::Operation*, std::uint64_t> positions_;
  std::uint32_t old_ops_ = 0;
  std::uint32_t new_ops_ = 0;
  llvm::DenseMap<ConstantKey, mlir::Operation*> constants_;
};

}  // namespace roe::mlir_pass
