#include "rewriting/group.h"

namespace roe::mlir_pass {
namespace {

// These bound the time for each root.
constexpr std::size_t kMostInCone = 32;
constexpr std::size_t kMostSources = 16;
constexpr std::size_t kMostNeighbours = 12;
constexpr std::size_t kMostUsersSeen = 12;

}  // namespace

Group Group::run_from(mlir::Operation* first, std::size_t limit, Function& function,
                      Encoding& encoding) {
  Group group;
  for (mlir::Operation* op = first; op != nullptr && group.ops.size() < limit;
       op = op->getNextNode()) {
    if (function.lifts(op) && !Function::is_constant(op)) {
      group.ops.insert(op);
    }
  }
  group.finish(function, encoding);
  return group;
}

Group Group::cone_of(mlir::Operation* root, Function& function, Encoding& encoding) {
  Group group;
  group.ops.insert(root);
  const auto is_within = [&](mlir::OpOperand& use) {
    return group.owns(use.getOwner()) && !encoding.hides(use);
  };
  for (std::size_t next = 0; next < group.ops.size(); ++next) {
    for (mlir::Value operand : group.ops[next]->getOperands()) {
      mlir::Operation* const source = operand.getDefiningOp();
      if (group.ops.size() < kMostInCone && operand.getParentBlock() == root->getBlock() &&
          function.lifts(source) && !Function::is_constant(source) &&
          llvm::all_of(source->getUses(), is_within)) {
        group.ops.insert(source);
      }
    }
  }
  auto ordered = group.ops.takeVector();
  llvm::sort(ordered, [&](auto* a, auto* b) { return function.is_before(a, b); });
  group.ops.insert(ordered.begin(), ordered.end());
  group.finish(function, encoding);
  return group;
}

void Group::finish(Function& function, Encoding& encoding) {
  for (mlir::Operation* const op : llvm::reverse(ops)) {
    visible.insert(op->result_begin(), op->result_end());
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      if (!encoding.hides(operand)) {
        visible.insert(operand.get());
      }
    }
  }
  for (mlir::Operation* const op : ops) {
    llvm::copy_if(op->getResults(), std::back_inserter(roots), [&](mlir::Value result) {
      return !llvm::all_of(result.getUsers(), [&](mlir::Operation* user) { return owns(user); });
    });
  }
  add_sources(kMostSources + ops.size(), function, encoding);
  add_neighbours(context.size() + kMostNeighbours, function, encoding);
}

// The ops that the group's operands come from, nearest first.
void Group::add_sources(std::size_t limit, Function& function, Encoding& encoding) {
  for (std::size_t next = 0; next < visible.size() && context.size() < limit; ++next) {
    mlir::Operation* const source = visible[next].getDefiningOp();
    if (!owns(source) && function.lifts(source) && !Function::is_constant(source) &&
        context.insert(source)) {
      for (mlir::OpOperand& operand : source->getOpOperands()) {
        if (!encoding.hides(operand)) {
          visible.insert(operand.get());
        }
      }
    }
  }
}

// Earlier ops on the same values, which may compute a part of the group already.
void Group::add_neighbours(std::size_t limit, Function& function, Encoding& encoding) {
  const auto is_constant = [](mlir::Value value) {
    return value.getDefiningOp() != nullptr && Function::is_constant(value.getDefiningOp());
  };
  const auto is_at_hand = [&](mlir::Value value) {
    return is_constant(value) || (visible.contains(value) && !owns(value.getDefiningOp()));
  };
  for (std::size_t next = 0; next < visible.size(); ++next) {
    const mlir::Value value = visible[next];
    std::size_t seen = is_constant(value) ? kMostUsersSeen : 0;
    for (auto user = value.user_begin();
         user != value.user_end() && seen++ < kMostUsersSeen && context.size() < limit; ++user) {
      if (!owns(*user) && !context.contains(*user) &&
          llvm::all_of(user->getOperands(), is_at_hand) && function.lifts(*user) &&
          encoding.is_harmless(*user) && function.dominates(user->getResult(0), ops.back())) {
        context.insert(*user);
        visible.insert(user->result_begin(), user->result_end());
      }
    }
  }
}

}  // namespace roe::mlir_pass
