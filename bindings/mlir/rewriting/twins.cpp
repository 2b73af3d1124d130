#include "rewriting/twins.h"

#include <mlir/Interfaces/SideEffectInterfaces.h>

namespace roe::mlir_pass {
namespace {

using Equivalence = mlir::OperationEquivalence;

bool is_plain(mlir::Operation* op) {
  return op->getNumResults() != 0 && op->getNumRegions() == 0 &&
         !op->hasTrait<mlir::OpTrait::IsTerminator>() && mlir::isMemoryEffectFree(op);
}

}  // namespace

unsigned remove_twins(Function& function) {
  std::vector<mlir::Operation*> ops;
  function.walk([&](mlir::Operation* op) { ops.push_back(op); });
  std::erase_if(ops, std::not_fn(is_plain));
  // The latest op of each hash. One that it has displaced is mostly out of reach by then.
  std::unordered_map<std::size_t, mlir::Operation*> latest;
  for (mlir::Operation* const op : ops) {
    mlir::Operation*& twin = latest[Equivalence::computeHash(op, Equivalence::directHashValue,
                                                             Equivalence::ignoreHashValue,
                                                             Equivalence::IgnoreLocations)];
    const bool is_same =
        twin != nullptr && Equivalence::isEquivalentTo(twin, op, Equivalence::IgnoreLocations);
    if (is_same && Function::is_constant(op) && !function.dominates(twin->getResult(0), op)) {
      function.move_to_start(twin);
    }
    if (is_same && function.dominates(twin->getResult(0), op)) {
      op->replaceAllUsesWith(twin);
    } else {
      twin = op;
    }
  }
  unsigned removed = 0;
  for (mlir::Operation* const op : llvm::reverse(ops)) {
    if (op->use_empty()) {
      function.discard(op);
      ++removed;
    }
  }
  return removed;
}

}  // namespace roe::mlir_pass
