#include "rewriting/function.h"

#include <mlir/IR/Matchers.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/RegionUtils.h>

namespace roe::mlir_pass {
namespace {

constexpr std::uint64_t kLowHalf = 0xFFFF'FFFF;

}  // namespace

Function::Function(mlir::Operation* op, Encoding& encoding) : op_(op), encoding_(encoding) {
  number(op);
}

void Function::walk(mlir::Operation* within, llvm::function_ref<void(mlir::Operation*)> visit) {
  within->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (op == within) {
      return mlir::WalkResult::advance();
    }
    visit(op);
    return op->hasTrait<mlir::OpTrait::IsIsolatedFromAbove>() ? mlir::WalkResult::skip()
                                                              : mlir::WalkResult::advance();
  });
}

void Function::number(mlir::Operation* within) {
  walk(within, [this](mlir::Operation* op) {
    positions_[op] = (std::uint64_t{++old_ops_} << 32U) | kLowHalf;
    if (is_constant(op)) {
      constants_.try_emplace(key_of(op), op);
    }
  });
}

bool Function::was_built_at(mlir::Operation* op, std::uint64_t root_position) const {
  return (position(op) | kLowHalf) == (root_position | kLowHalf) &&
         (position(op) & kLowHalf) != kLowHalf;
}

mlir::Operation* Function::first_from(std::uint64_t start, mlir::Block& block,
                                      mlir::Operation* end) const {
  mlir::Operation* before = end != nullptr  ? end->getPrevNode()
                            : block.empty() ? nullptr
                                            : &block.back();
  while (before != nullptr && (position(before) | kLowHalf) >= start) {
    end = std::exchange(before, before->getPrevNode());
  }
  return end;
}

bool Function::has_captures_of(mlir::Operation* op, mlir::Operation* user) {
  llvm::SetVector<mlir::Value> captures;
  mlir::getUsedValuesDefinedAbove(op->getRegions(), captures);
  return llvm::all_of(captures, [&](mlir::Value value) { return dominates(value, user); });
}

bool Function::dominates(mlir::Value value, mlir::Operation* user) {
  mlir::Block* const home = value.getParentBlock();
  if (mlir::Operation* const within = home->findAncestorOpInBlock(*user)) {
    return value.getDefiningOp() == nullptr || is_before(value.getDefiningOp(), within);
  }
  mlir::Block* const beside = home->getParent()->findAncestorBlockInRegion(*user->getBlock());
  return beside != nullptr && dominance_.isReachableFromEntry(beside) &&
         dominance_.properlyDominates(home, beside);
}

bool Function::lifts(mlir::Operation* op) {
  return op != nullptr && op->getNumResults() != 0 &&
         !op->hasTrait<mlir::OpTrait::IsTerminator>() && encoding_.lifts(op) &&
         llvm::all_of(op->getOperands(), [&](mlir::Value used) { return dominates(used, op); });
}

bool Function::is_constant(mlir::Operation* op) {
  return op->getNumResults() == 1 && mlir::matchPattern(op, mlir::m_Constant());
}

Function::ConstantKey Function::key_of(mlir::Operation* constant) {
  mlir::Attribute value;
  mlir::matchPattern(constant, mlir::m_Constant(&value));
  return {value, constant->getResult(0).getType()};
}

mlir::Operation* Function::constant(mlir::Attribute value, mlir::Type type, mlir::Operation* user) {
  mlir::Operation* const found = constants_.lookup({value, type});
  return found != nullptr && dominates(found->getResult(0), user) ? found : nullptr;
}

mlir::Operation* Function::adopt(mlir::Operation* built, mlir::Operation* root) {
  if (!is_constant(built)) {
    positions_[built] = (position(root) & ~kLowHalf) | ++new_ops_;
    // If the root is new too, it and the new ops after it move up.
    for (mlir::Operation* op = root; !is_before(op->getPrevNode(), op); op = op->getNextNode()) {
      positions_[op] = (position(op) & ~kLowHalf) | ++new_ops_;
      if (op->getNextNode() == nullptr) {
        break;
      }
    }
    number(built);
    return nullptr;
  }
  const ConstantKey key = key_of(built);
  if (mlir::Operation* const twin = constant(key.first, key.second, root);
      twin != nullptr && twin->getName() == built->getName()) {
    built->erase();
    return twin;
  }
  move_to_start(built);
  return nullptr;
}

void Function::move_to_start(mlir::Operation* constant) {
  mlir::Region* region = constant->getParentRegion();
  while (region->getParentOp() != op_) {
    region = region->getParentRegion();
  }
  constant->moveBefore(&region->front(), region->front().begin());
  positions_[constant] = 0;
  constants_[key_of(constant)] = constant;
}

void Function::discard(llvm::ArrayRef<mlir::Operation*> ops) {
  llvm::for_each(ops, [](mlir::Operation* op) { op->dropAllDefinedValueUses(); });
  llvm::for_each(ops, [this](mlir::Operation* op) { erase_one(op); });
}

void Function::erase(llvm::ArrayRef<mlir::Operation*> ops) {
  llvm::SetVector<mlir::Operation*> used;
  const auto note_operands = [&](mlir::Operation* op) {
    for (const mlir::Value operand : op->getOperands()) {
      if (mlir::Operation* const source = operand.getDefiningOp();
          source != nullptr && dominates(operand, op)) {
        used.insert(source);
      }
    }
  };
  llvm::for_each(ops, note_operands);
  const llvm::DenseSet<mlir::Operation*> doomed(ops.begin(), ops.end());
  used.remove_if([&](mlir::Operation* op) { return doomed.contains(op); });
  discard(ops);
  while (!used.empty()) {
    if (mlir::Operation* const op = used.pop_back_val();
        op->use_empty() && (lifts(op) || (op->getNumRegions() == 0 && mlir::isPure(op)))) {
      note_operands(op);
      erase_one(op);
    }
  }
}

void Function::erase_one(mlir::Operation* op) {
  if (op->getNumRegions() != 0) {
    dominance_.invalidate();
  }
  op->walk([&](mlir::Operation* gone) {
    encoding_.forget(gone);
    positions_.erase(gone);
    if (is_constant(gone) && constants_.lookup(key_of(gone)) == gone) {
      constants_.erase(key_of(gone));
    }
  });
  op->erase();
}

}  // namespace roe::mlir_pass
