#pragma once

#include "rewriting/function.h"

namespace roe::mlir_pass {

/// The ops of one block that are optimized in one e-graph. Constants belong to no group, and are
/// lifted wherever they are used.
struct Group {
  /// Up to `limit` lifted ops from `first` on, with any number of roots.
  static Group run_from(mlir::Operation* first, std::size_t limit, Function& function,
                        Encoding& encoding);

  /// `root`, and the ops that would have no use without it.
  static Group cone_of(mlir::Operation* root, Function& function, Encoding& encoding);

  bool owns(mlir::Operation* op) const { return ops.contains(op); }

  llvm::SetVector<mlir::Operation*> ops;  ///< In the block's order.
  std::vector<mlir::Value> roots;         ///< Their results that something else uses.

  /// Other ops, which stay. Rules see how they are computed, and may use their results for free.
  llvm::SetVector<mlir::Operation*> context;

  /// The values that the group and its context use or make, but for those that rules may not see.
  llvm::SetVector<mlir::Value> visible;

 private:
  void finish(Function& function, Encoding& encoding);
  void add_sources(std::size_t limit, Function& function, Encoding& encoding);
  void add_neighbours(std::size_t limit, Function& function, Encoding& encoding);
};

}  // namespace roe::mlir_pass
