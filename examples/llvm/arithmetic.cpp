// Each expression is lifted, optimized and written back on its own. What keeps that right:
//
// - Widths. Every node carries its own, and only scalars of up to 64 bits are lifted.
// - Poison. A lifted instruction gives poison if an operand is poison, so where any part of the old
//   expression is poison, all of it is. The new one uses only parts of the old one, and its own
//   instructions have no flags, so it is never poison where the old one was not.
// - Undefined behaviour. Shifts and divisions are lifted, and written, only with a constant that
//   makes them total.
// - Undef. Each use of an undef may differ, so a leaf that may be one is frozen if it is reused.
// - Dominance. The adapter puts new instructions just before the root, and uses only values that
//   come before it. An expression stays within one block, so no work moves into a loop.

#include "arithmetic.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

using llvm::Instruction;
using llvm::Value;

namespace {

// Beyond this many instructions an expression's operands are opaque, which bounds the time.
constexpr std::size_t kMostLifted = 48;

bool fits(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() <= 64;
}

bool is_total_with(unsigned opcode, unsigned width, std::optional<std::int64_t> right) {
  if (Instruction::isShift(opcode)) {
    return right && *right >= 0 && *right < width;
  }
  return !Instruction::isIntDivRem(opcode) || (right && *right != 0);
}

bool can_lift(const Bitvectors& ops, const Instruction& instruction) {
  if (ops.op_for(instruction.getOpcode()) == nullptr || !fits(&instruction) ||
      !fits(instruction.getOperand(0))) {
    return false;
  }
  const auto* right =
      llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  return is_total_with(instruction.getOpcode(), instruction.getType()->getIntegerBitWidth(),
                       right != nullptr ? std::optional(right->getSExtValue()) : std::nullopt);
}

// An instruction costs 1, and a little more where it is slow.
double cost_of(const Bitvectors& ops, const roe::Graph& graph, const roe::Term& node) {
  if (node.is(ops.constant) || node.op().is_opaque()) {
    return 0;
  }
  const unsigned opcode = ops.opcode_for(node.op());
  if (Instruction::isShift(opcode) || Instruction::isIntDivRem(opcode)) {
    std::optional<std::int64_t> right;
    for (const roe::Term& operand : graph.nodes(node[2])) {
      right = operand.is(ops.constant) ? operand[1].as_i64() : right;
    }
    if (!is_total_with(opcode, static_cast<unsigned>(node[0].as_i64()), right)) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return Instruction::isIntDivRem(opcode) ? 1.2 : opcode == Instruction::Mul ? 1.05 : 1;
}

// One root, and the instructions that it is computed from.
class Expression {
 public:
  Expression(const Bitvectors& ops, Instruction& root) : ops_(ops), root_(root) {}

  bool improve(const roe::Optimizer& optimizer) {
    const roe::Term term = ir_.lift(&root_, [this](Value* value) { return describe(value); });
    if (lifted_.size() < 2) {
      return false;
    }
    const roe::Term best = optimizer.optimize(term).term;
    const auto build_here = [this](const roe::Term& node, auto operands, Value* /*root*/) {
      return build(node, operands);
    };
    Value* replacement = ir_.place({&root_}, {best}, dominates, build_here).front();
    if (replacement == &root_) {
      return false;
    }
    const std::vector<Value*> unsafe = reused_undefs(best);
    const std::vector<Instruction*> dying = dying_without_root(replacement);
    const bool is_better = dying.size() > built_.size() + unsafe.size();
    if (is_better) {
      std::ranges::for_each(unsafe, [this](Value* leaf) { freeze(leaf); });
      root_.replaceAllUsesWith(replacement);
    }
    erase(is_better ? dying : built_);
    return is_better;
  }

 private:
  roe::Term describe(Value* value) {
    const roe::Term width = width_of(value);
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      return ops_.constant(width, constant->getSExtValue());
    }
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || instruction->getParent() != root_.getParent() ||
        !can_lift(ops_, *instruction) || lifted_.size() == kMostLifted ||
        comes_too_late(*instruction)) {
      return ir_.opaque(value, ops_.sort);
    }
    lifted_.push_back(instruction);
    const roe::Op& op = *ops_.op_for(instruction->getOpcode());
    Value* first = instruction->getOperand(0);
    return instruction->isCast()
               ? op(width, width_of(first), ir_.operand(first))
               : op(width, ir_.operand(first), ir_.operand(instruction->getOperand(1)));
  }

  roe::Term width_of(const Value* value) {
    return types_.term_of(value->getType(),
                          [](const llvm::Type* type) { return type->getIntegerBitWidth(); });
  }

  // A value from another block dominates the instruction that uses it, and so its whole block.
  static bool dominates(const Value* value, const Value* root) {
    const auto* defined = llvm::dyn_cast<Instruction>(value);
    const auto* user = llvm::cast<Instruction>(root);
    return defined == nullptr || defined->getParent() != user->getParent() ||
           defined->comesBefore(user);
  }

  // Unreachable code may use a value before it is defined, even in a cycle.
  static bool comes_too_late(const Instruction& user) {
    return std::ranges::any_of(user.operands(),
                               [&](const Value* operand) { return !dominates(operand, &user); });
  }

  Value* build(const roe::Term& node, std::span<Value* const> operands) {
    llvm::Type* type = types_.value_of(node[0], [this](const roe::Term& width) {
      return llvm::IntegerType::get(root_.getContext(), static_cast<unsigned>(width.as_i64()));
    });
    if (node.is(ops_.constant)) {
      return llvm::ConstantInt::getSigned(type, node[1].as_i64());
    }
    const unsigned opcode = ops_.opcode_for(node.op());
    if (node.is(ops_.negate)) {
      return insert(llvm::BinaryOperator::CreateNeg(operands[0]));
    }
    if (node.is(ops_.invert)) {
      return insert(llvm::BinaryOperator::CreateNot(operands[0]));
    }
    if (Instruction::isCast(opcode)) {
      return insert(llvm::CastInst::Create(Instruction::CastOps(opcode), operands[0], type));
    }
    return insert(
        llvm::BinaryOperator::Create(Instruction::BinaryOps(opcode), operands[0], operands[1]));
  }

  Instruction* insert(Instruction* instruction) {
    instruction->insertBefore(&root_);
    instruction->setDebugLoc(root_.getDebugLoc());
    return built_.emplace_back(instruction);
  }

  // The leaves that may be undef, and that `term` reaches by more than one path.
  std::vector<Value*> reused_undefs(const roe::Term& term) const {
    std::unordered_map<roe::Term, int> paths = {{term, 1}};
    std::vector<Value*> leaves;
    const std::vector<roe::Term> nodes = roe::subterms(term);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      const int count = std::min(paths[*node], 2);
      for (const roe::Term& argument : node->args()) {
        paths[argument] += count;
      }
      const std::optional<Value*> leaf =
          node->op().is_opaque() ? ir_.original(*node) : std::nullopt;
      if (leaf && count > 1 && !llvm::isGuaranteedNotToBeUndef(*leaf)) {
        leaves.push_back(*leaf);
      }
    }
    return leaves;
  }

  // In the old instructions too, since the new ones may use those.
  void freeze(Value* leaf) {
    std::vector<Instruction*> users = built_;
    users.insert(users.end(), lifted_.begin(), lifted_.end());
    std::erase_if(users,
                  [&](Instruction* user) { return !llvm::is_contained(user->operands(), leaf); });
    Instruction* frozen = new llvm::FreezeInst(leaf);
    frozen->insertBefore(std::ranges::min(users, &Instruction::comesBefore));
    for (Instruction* user : users) {
      user->replaceUsesOfWith(leaf, frozen);
    }
  }

  // The old instructions that nothing would use, were the root replaced.
  std::vector<Instruction*> dying_without_root(const Value* replacement) {
    std::ranges::sort(lifted_, [](Instruction* a, Instruction* b) { return b->comesBefore(a); });
    std::vector<Instruction*> dying;
    const auto dies = [&](const llvm::User* user) { return std::ranges::count(dying, user) != 0; };
    for (Instruction* old : lifted_) {
      if (old == &root_ ||
          (old != replacement && std::all_of(old->user_begin(), old->user_end(), dies))) {
        dying.push_back(old);
      }
    }
    return dying;
  }

  static void erase(const std::vector<Instruction*>& instructions) {
    std::ranges::for_each(instructions, &Instruction::dropAllReferences);
    std::ranges::for_each(instructions, &Instruction::eraseFromParent);
  }

  const Bitvectors& ops_;
  Instruction& root_;
  roe::Adapter<Value*> ir_;
  roe::AttributeMap<llvm::Type*> types_;
  std::vector<Instruction*> lifted_;
  std::vector<Instruction*> built_;
};

}  // namespace

Bitvectors::Bitvectors(const roe::Rules& rules)
    : sort(rules.sort("Bv")),
      constant(rules.op("BvConst")),
      negate(rules.op("BvNeg")),
      invert(rules.op("BvNot")),
      instructions{
          {Instruction::Add, rules.op("BvAdd")},   {Instruction::Sub, rules.op("BvSub")},
          {Instruction::Mul, rules.op("BvMul")},   {Instruction::UDiv, rules.op("BvUDiv")},
          {Instruction::URem, rules.op("BvURem")}, {Instruction::And, rules.op("BvAnd")},
          {Instruction::Or, rules.op("BvOr")},     {Instruction::Xor, rules.op("BvXor")},
          {Instruction::Shl, rules.op("BvShl")},   {Instruction::LShr, rules.op("BvLShr")},
          {Instruction::AShr, rules.op("BvAShr")}, {Instruction::ZExt, rules.op("BvZExt")},
          {Instruction::SExt, rules.op("BvSExt")}, {Instruction::Trunc, rules.op("BvTrunc")}} {}

const roe::Op* Bitvectors::op_for(unsigned opcode) const {
  const auto found = std::ranges::find(instructions, opcode, &std::pair<unsigned, roe::Op>::first);
  return found != instructions.end() ? &found->second : nullptr;
}

unsigned Bitvectors::opcode_for(const roe::Op& op) const {
  const auto found = std::ranges::find(instructions, op, &std::pair<unsigned, roe::Op>::second);
  return found != instructions.end() ? found->first : 0;
}

ArithmeticOptimizer::ArithmeticOptimizer(const roe::Rules& rules)
    : ops_(rules),
      optimizer_(rules, {.row_limit = 5000,
                         .scheduler = roe::Scheduler::back_off(200, 2),
                         .extraction = roe::ExtractionMethod::Greedy,
                         .cost = [ops = ops_](const roe::Graph& graph, const roe::Term& node) {
                           return cost_of(ops, graph, node);
                         }}) {}

bool ArithmeticOptimizer::optimize(llvm::Function& function) const {
  // A root is a value that something other than its own block's arithmetic uses, or that several
  // things do. A handle becomes null if its instruction dies as part of an earlier expression.
  std::vector<llvm::WeakVH> roots;
  for (llvm::BasicBlock& block : function) {
    for (Instruction& instruction : block) {
      const auto* user =
          instruction.hasOneUse() ? llvm::cast<Instruction>(instruction.user_back()) : nullptr;
      if (can_lift(ops_, instruction) &&
          (user == nullptr || user->getParent() != &block || !can_lift(ops_, *user))) {
        roots.emplace_back(&instruction);
      }
    }
  }
  bool changed = false;
  for (Value* root : roots) {
    if (root != nullptr) {
      changed = Expression(ops_, *llvm::cast<Instruction>(root)).improve(optimizer_) || changed;
    }
  }
  return changed;
}
