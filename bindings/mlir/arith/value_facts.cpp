#include "arith/value_facts.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/IR/InstrTypes.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Interfaces/DataLayoutInterfaces.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

namespace roe::mlir_pass {
namespace {

namespace arith = mlir::arith;
using llvm::ConstantRange;
using llvm::KnownBits;

Facts exactly(const llvm::APInt& value) { return {value, KnownBits::makeConstant(value)}; }

Facts either(const Facts& a, const Facts& b) {
  return {a.range.unionWith(b.range, ConstantRange::Signed), a.bits.intersectWith(b.bits)};
}

Facts resized(const Facts& facts, unsigned width, bool is_signed) {
  return is_signed ? Facts{facts.range.sextOrTrunc(width), facts.bits.sextOrTrunc(width)}
                   : Facts{facts.range.zextOrTrunc(width), facts.bits.zextOrTrunc(width)};
}

std::optional<Facts> compared(arith::CmpIPredicate predicate, const Facts& a, const Facts& b) {
  using Llvm = llvm::CmpInst;
  constexpr std::array kPredicates = {
      Llvm::ICMP_EQ,  Llvm::ICMP_NE,  Llvm::ICMP_SLT, Llvm::ICMP_SLE, Llvm::ICMP_SGT,
      Llvm::ICMP_SGE, Llvm::ICMP_ULT, Llvm::ICMP_ULE, Llvm::ICMP_UGT, Llvm::ICMP_UGE};
  const Llvm::Predicate asked = kPredicates.at(static_cast<std::size_t>(predicate));
  for (const bool answer : {true, false}) {
    const Llvm::Predicate claim = answer ? asked : Llvm::getInversePredicate(asked);
    if (a.range.icmp(claim, b.range) ||
        (claim == Llvm::ICMP_NE && KnownBits::ne(a.bits, b.bits).value_or(false))) {
      return exactly(llvm::APInt(1, answer ? 1 : 0));
    }
  }
  return std::nullopt;
}

// A rounded quotient is at most one further from zero than the truncated one.
Facts near(const ConstantRange& quotient, std::int64_t step) {
  const ConstantRange moved = quotient.add(
      llvm::APInt(quotient.getBitWidth(), static_cast<std::uint64_t>(step), /*isSigned=*/true));
  return {quotient.unionWith(moved), KnownBits(quotient.getBitWidth())};
}

bool is_named(mlir::Operation* op, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

}  // namespace

ValueFacts::ValueFacts(mlir::Operation* function)
    : index_width_(static_cast<unsigned>(mlir::DataLayout::closest(function).getTypeSizeInBits(
          mlir::IndexType::get(function->getContext())))) {
  function->walk([&](mlir::Operation* op, const mlir::WalkStage& stage) {
    if (op != function && op->hasTrait<mlir::OpTrait::IsIsolatedFromAbove>()) {
      return mlir::WalkResult::skip();
    }
    if (stage.isBeforeAllRegions()) {
      add_counters(op);
    }
    if (stage.isAfterAllRegions()) {
      add(op);
    }
    return mlir::WalkResult::advance();
  });
}

unsigned ValueFacts::width_of(mlir::Type type) const {
  const unsigned width = type.isIndex()             ? index_width_
                         : type.isSignlessInteger() ? type.getIntOrFloatBitWidth()
                                                    : 0;
  return width <= 64 ? width : 0;
}

Facts ValueFacts::of(mlir::Value value) const {
  const unsigned width = width_of(value.getType());
  const auto found = known_.find(value);
  return found != known_.end() ? found->second
                               : Facts{ConstantRange::getFull(width), KnownBits(width)};
}

Facts ValueFacts::of(mlir::OpFoldResult bound, unsigned width) const {
  const auto value = llvm::dyn_cast<mlir::Value>(bound);
  return value ? of(value)
               : exactly(llvm::cast<mlir::IntegerAttr>(bound.get<mlir::Attribute>())
                             .getValue()
                             .sextOrTrunc(width));
}

void ValueFacts::add(mlir::Operation* op) {
  const auto has_width = [this](mlir::Type type) { return width_of(type) != 0; };
  for (const mlir::OpResult result : op->getResults()) {
    if (has_width(result.getType()) && llvm::all_of(op->getOperandTypes(), has_width)) {
      if (std::optional<Facts> facts = infer(result)) {
        set(result, *std::move(facts));
      }
    }
  }
}

void ValueFacts::forget(mlir::Operation* op) {
  llvm::for_each(op->getResults(), [this](mlir::Value result) { known_.erase(result); });
  for (mlir::Region& region : op->getRegions()) {
    llvm::for_each(region.getArguments(), [this](mlir::Value value) { known_.erase(value); });
  }
}

// The range and the bits sharpen each other. Facts that no value fits are of no use.
void ValueFacts::set(mlir::Value value, Facts facts) {
  if (facts.bits.hasConflict()) {
    return;
  }
  for (const bool is_signed : {false, true}) {
    facts.range = facts.range.intersectWith(ConstantRange::fromKnownBits(facts.bits, is_signed),
                                            ConstantRange::Signed);
  }
  facts.bits = facts.bits.unionWith(facts.range.toKnownBits());
  if (!facts.range.isEmptySet() && !facts.bits.hasConflict()) {
    known_.insert_or_assign(value, std::move(facts));
  }
}

// These loops count up by a positive step, and stop before their upper bounds.
void ValueFacts::add_counters(mlir::Operation* loop) {
  if (!is_named(loop, {"scf.for", "scf.parallel", "scf.forall", "affine.for"})) {
    return;
  }
  auto bounded = llvm::cast<mlir::LoopLikeOpInterface>(loop);
  const auto counters = bounded.getLoopInductionVars();
  const auto lower = bounded.getLoopLowerBounds();
  const auto upper = bounded.getLoopUpperBounds();
  const auto steps = bounded.getLoopSteps();
  if (!counters || !lower || !upper || !steps) {
    return;
  }
  for (const auto [counter, from, to, by] : llvm::zip(*counters, *lower, *upper, *steps)) {
    const unsigned width = width_of(counter.getType());
    if (width == 0) {
      continue;
    }
    const Facts start = of(from, width);
    const Facts step = of(by, width);
    const llvm::APInt first = start.range.getSignedMin();
    llvm::APInt end = of(to, width).range.getSignedMax();
    if (first.sge(end)) {
      continue;
    }
    if (start.range.isSingleElement() && step.range.isSingleElement() &&
        step.range.getLower().isStrictlyPositive()) {
      end -= (end - 1 - first).urem(step.range.getLower());
    }
    KnownBits bits(width);
    bits.Zero.setLowBits(
        std::min(start.bits.countMinTrailingZeros(), step.bits.countMinTrailingZeros()));
    set(counter, {ConstantRange(first, end), bits});
  }
}

std::optional<Facts> ValueFacts::infer(mlir::OpResult result) const {
  mlir::Operation* const op = result.getOwner();
  const unsigned width = width_of(result.getType());
  const auto operand = [&](unsigned i) { return of(op->getOperand(i)); };
  if (llvm::APInt value; mlir::matchPattern(result, mlir::m_ConstantInt(&value))) {
    return exactly(value.sextOrTrunc(width));
  }
  if (is_named(op, {"scf.if"})) {
    const auto yielded = [&](unsigned branch) {
      return of(op->getRegion(branch).front().back().getOperand(result.getResultNumber()));
    };
    return either(yielded(0), yielded(1));
  }
  return llvm::TypeSwitch<mlir::Operation*, std::optional<Facts>>(op)
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(
          [&](auto) { return resized(operand(0), width, true); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto) { return resized(operand(0), width, false); })
      .Case(
          [&](arith::CmpIOp test) { return compared(test.getPredicate(), operand(0), operand(1)); })
      .Case([&](arith::SelectOp) {
        const KnownBits choice = operand(0).bits;
        return choice.isConstant() ? operand(choice.isZero() ? 2 : 1)
                                   : either(operand(1), operand(2));
      })
      .Default([&](auto) { return op->getNumOperands() == 2 ? infer_binary(op) : std::nullopt; });
}

std::optional<Facts> ValueFacts::infer_binary(mlir::Operation* op) const {
  const Facts a = of(op->getOperand(0));
  const Facts b = of(op->getOperand(1));
  const auto sum = [&](bool adds, auto flagged) {
    const bool nsw = flagged.hasNoSignedWrap();
    const bool nuw = flagged.hasNoUnsignedWrap();
    const unsigned flags = (nuw ? 1U : 0U) | (nsw ? 2U : 0U);  // LLVM's bits.
    return Facts{
        adds ? a.range.addWithNoWrap(b.range, flags) : a.range.subWithNoWrap(b.range, flags),
        KnownBits::computeForAddSub(adds, nsw, nuw, a.bits, b.bits)};
  };
  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a member.
#define ROE_CASE(OP, RANGE, BITS) \
  Case([&](arith::OP) { return Facts{a.range.RANGE(b.range), BITS(a.bits, b.bits)}; })
  // NOLINTEND(bugprone-macro-parentheses)
  return llvm::TypeSwitch<mlir::Operation*, std::optional<Facts>>(op)
      .Case([&](arith::AddIOp add) { return sum(true, add); })
      .Case([&](arith::SubIOp sub) { return sum(false, sub); })
      .ROE_CASE(MulIOp, multiply, KnownBits::mul)
      .ROE_CASE(DivUIOp, udiv, KnownBits::udiv)
      .ROE_CASE(DivSIOp, sdiv, KnownBits::sdiv)
      .ROE_CASE(RemUIOp, urem, KnownBits::urem)
      .ROE_CASE(RemSIOp, srem, KnownBits::srem)
      .ROE_CASE(AndIOp, binaryAnd, std::bit_and())
      .ROE_CASE(OrIOp, binaryOr, std::bit_or())
      .ROE_CASE(XOrIOp, binaryXor, std::bit_xor())
      .ROE_CASE(ShLIOp, shl, KnownBits::shl)
      .ROE_CASE(ShRUIOp, lshr, KnownBits::lshr)
      .ROE_CASE(ShRSIOp, ashr, KnownBits::ashr)
      .ROE_CASE(MinSIOp, smin, KnownBits::smin)
      .ROE_CASE(MaxSIOp, smax, KnownBits::smax)
      .ROE_CASE(MinUIOp, umin, KnownBits::umin)
      .ROE_CASE(MaxUIOp, umax, KnownBits::umax)
      .Case([&](arith::FloorDivSIOp) { return near(a.range.sdiv(b.range), -1); })
      .Case([&](arith::CeilDivSIOp) { return near(a.range.sdiv(b.range), 1); })
      .Case([&](arith::CeilDivUIOp) { return near(a.range.udiv(b.range), 1); })
      .Default([](auto) { return std::nullopt; });
#undef ROE_CASE
}

}  // namespace roe::mlir_pass
