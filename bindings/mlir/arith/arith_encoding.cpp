// The rules take every term of a graph to be well defined: not poison, and without undefined
// behaviour. `roe verify` proves that they keep it so. What makes that assumption safe:
//
// - A graph has one root. If any op below it gives poison, so does the root, and then anything may
//   replace the root.
// - A select does not pass on the poison of the operand that it does not choose. So the rules see
//   those operands only as leaves, and none of them moves one out of its select unless it is
//   chosen.
// - A division that may trap keeps its very operands, and none is ever built.
// - An op that is not below the root joins the graph only if it cannot make poison itself.
// - Floats are rewritten only among ops that have the same fastmath flags.

#include "arith/arith_encoding.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>

#include "arith/value_facts.h"
#include "rewriting/traps.h"

namespace roe::mlir_pass {
namespace {

namespace arith = mlir::arith;

// Which attribute an op's term has between its type and its operands.
enum class Detail : std::uint8_t { None, Overflow, FastMath };

struct PlainOp {
  const char* constructor;
  const char* name;
  Detail detail = Detail::None;
};

constexpr std::array<PlainOp, 29> kPlainOps = {{
    {"Add", "arith.addi"},
    {"AddFlagged", "arith.addi", Detail::Overflow},
    {"Sub", "arith.subi"},
    {"SubFlagged", "arith.subi", Detail::Overflow},
    {"Mul", "arith.muli"},
    {"MulFlagged", "arith.muli", Detail::Overflow},
    {"Shl", "arith.shli"},
    {"ShlFlagged", "arith.shli", Detail::Overflow},
    {"ShrU", "arith.shrui"},
    {"ShrS", "arith.shrsi"},
    {"DivU", "arith.divui"},
    {"DivS", "arith.divsi"},
    {"RemU", "arith.remui"},
    {"RemS", "arith.remsi"},
    {"FloorDiv", "arith.floordivsi"},
    {"CeilDiv", "arith.ceildivsi"},
    {"And", "arith.andi"},
    {"Or", "arith.ori"},
    {"Xor", "arith.xori"},
    {"Select", "arith.select"},
    {"MinS", "arith.minsi"},
    {"MaxS", "arith.maxsi"},
    {"MinU", "arith.minui"},
    {"MaxU", "arith.maxui"},
    {"FAdd", "arith.addf", Detail::FastMath},
    {"FSub", "arith.subf", Detail::FastMath},
    {"FMul", "arith.mulf", Detail::FastMath},
    {"FDiv", "arith.divf", Detail::FastMath},
    {"FNeg", "arith.negf", Detail::FastMath},
}};

// By `CmpIPredicate`. "Greater" is "less" with the operands swapped.
constexpr std::array<std::pair<const char*, bool>, 10> kComparisons = {{
    {"Eq", false},
    {"Ne", false},
    {"LtS", false},
    {"LeS", false},
    {"LtS", true},
    {"LeS", true},
    {"LtU", false},
    {"LeU", false},
    {"LtU", true},
    {"LeU", true},
}};

// The declared costs are in thousandths of an op.
constexpr double kCostOfOp = 1000;

unsigned overflow_flags(mlir::Operation* op) {
  auto flagged = llvm::dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return flagged ? static_cast<unsigned>(flagged.getOverflowAttr().getValue()) : 0;
}

unsigned fastmath_flags(mlir::Operation* op) {
  auto flagged = llvm::dyn_cast_or_null<arith::ArithFastMathInterface>(op);
  return flagged ? static_cast<unsigned>(flagged.getFastMathFlagsAttr().getValue()) : 0;
}

bool is_cast(mlir::Operation* op) {
  return llvm::isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp,
                   arith::IndexCastUIOp>(op);
}

// The predicate that asks the same of swapped operands.
arith::CmpIPredicate mirrored(arith::CmpIPredicate predicate) {
  const llvm::StringRef name = kComparisons.at(static_cast<std::size_t>(predicate)).first;
  const auto* const swapped =
      llvm::find_if(kComparisons, [&](auto row) { return row.second && name == row.first; });
  return swapped == kComparisons.end()
             ? predicate
             : static_cast<arith::CmpIPredicate>(swapped - kComparisons.begin());
}

class ArithEncoding final : public Encoding {
 public:
  ArithEncoding(mlir::Operation* function, Options limits)
      : context_(function->getContext()), limits_(std::move(limits)), facts_(function) {
    for (const TableInfo& table : arith_rules().list_tables()) {
      const double cost = static_cast<double>(table.cost) / kCostOfOp;
      constructors_.try_emplace(table.op.name(), table.op, cost);
    }
  }

  std::vector<Sort> attribute_sorts() const override { return {type_sort_}; }
  bool needs_one_root() const override { return true; }

  bool lifts(mlir::Operation* op) override {
    if (auto constant = llvm::dyn_cast<arith::ConstantOp>(op)) {
      const auto real = llvm::dyn_cast<mlir::FloatAttr>(constant.getValue());
      return real ? is_float(real.getType()) && real.getValue().isFinite()
                  : is_integer(constant.getType());
    }
    const PlainOp* const plain = plain_op(op);
    if (plain != nullptr && plain->detail == Detail::FastMath) {
      return is_float(op->getResult(0).getType()) && fastmath_flags(op) != 0;
    }
    const auto fits = [this](mlir::Type type) { return is_integer(type); };
    return (plain != nullptr || is_cast(op) || llvm::isa<arith::CmpIOp>(op)) &&
           llvm::all_of(op->getOperandTypes(), fits) && fits(op->getResult(0).getType());
  }

  bool hides(mlir::OpOperand& operand) override {
    mlir::Operation* const user = operand.getOwner();
    if (is_float(operand.get().getType())) {
      return fastmath_flags(operand.get().getDefiningOp()) != fastmath_flags(user);
    }
    return llvm::isa<arith::SelectOp>(user) ? operand.getOperandNumber() != 0 : may_trap(user);
  }

  bool is_harmless(mlir::Operation* op) override {
    if (is_float(op->getResult(0).getType()) || overflow_flags(op) != 0 || may_trap(op)) {
      return false;
    }
    llvm::APInt amount;
    return !llvm::isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op) ||
           (mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&amount)) &&
            amount.ult(facts_.width_of(op->getResult(0).getType())));
  }

  Term describe(mlir::OpResult result, ValueAdapter& ir) override {
    mlir::Operation* const op = result.getOwner();
    const Term type = term_of(result.getType());
    const auto operand = [&](unsigned i) { return ir.operand(op->getOperand(i)); };
    if (auto constant = llvm::dyn_cast<arith::ConstantOp>(op)) {
      const auto real = llvm::dyn_cast<mlir::FloatAttr>(constant.getValue());
      return real ? named("FConst")(type, real.getValueAsDouble())
                  : named("Const")(type, facts_.of(result).range.getLower().getSExtValue());
    }
    if (auto test = llvm::dyn_cast<arith::CmpIOp>(op)) {
      const auto [name, swaps] = kComparisons.at(static_cast<std::size_t>(test.getPredicate()));
      return named(name)(term_of(test.getLhs().getType()), operand(swaps ? 1 : 0),
                         operand(swaps ? 0 : 1));
    }
    if (is_cast(op)) {
      const mlir::Type from = op->getOperand(0).getType();
      const bool adds_zeros = llvm::isa<arith::ExtUIOp, arith::IndexCastUIOp>(op) &&
                              facts_.width_of(from) < facts_.width_of(result.getType());
      return named(adds_zeros ? "ExtU" : "Cast")(type, term_of(from), operand(0));
    }
    const PlainOp& plain = *plain_op(op);
    std::vector<Term> arguments = {type};
    if (plain.detail != Detail::None) {
      arguments.emplace_back(plain.detail == Detail::Overflow ? overflow_flags(op)
                                                              : fastmath_flags(op));
    }
    for (unsigned i = 0; i < op->getNumOperands(); ++i) {
      arguments.push_back(operand(i));
    }
    return named(plain.constructor)(std::move(arguments));
  }

  Term leaf(mlir::Value value, ValueAdapter& ir) override {
    return ir.opaque(value, named(is_float(value.getType()) ? "FLeaf" : "Leaf"),
                     {term_of(value.getType())});
  }

  void add_facts(mlir::Value value, const Term& term, std::vector<Term>& to) override {
    if (is_integer(value.getType())) {
      const auto [range, bits] = facts_.of(value);
      to.push_back(named("known")(term_of(value.getType()), term,
                                  range.getSignedMin().getSExtValue(),
                                  range.getSignedMax().getSExtValue(), bits.One.getSExtValue(),
                                  (~bits.Zero).getSExtValue()));
    }
  }

  StopReason saturate(Graph& graph) override { return graph.run(limits_).stop_reason; }

  double cost(const Graph& /*graph*/, const Term& node) override {
    const auto found = constructors_.find(node.op().name());
    return found == constructors_.end() ? 0 : found->second.second;
  }

  mlir::TypedAttr constant_of(const Graph& graph, const Term& node) override {
    const llvm::StringRef name = node.op().name();
    if (name != "Const" && name != "FConst") {
      return {};
    }
    const mlir::Type type = type_of(graph.nodes(node[0]).front());
    return name == "Const" ? integer(type, node[1]) : real(type, node);
  }

  mlir::Value build(const Term& term, mlir::ValueRange operands, mlir::OpBuilder& builder,
                    mlir::Location location) override {
    mlir::Operation* const op = create(term, operands, builder, location);
    if (op == nullptr) {
      return {};
    }
    if (may_trap(op)) {
      op->erase();
      return {};
    }
    facts_.add(op);
    return op->getResult(0);
  }

  void forget(mlir::Operation* op) override { facts_.forget(op); }

 private:
  const Op& named(llvm::StringRef name) const { return constructors_.find(name)->second.first; }

  bool is_integer(mlir::Type type) const { return facts_.width_of(type) != 0; }
  static bool is_float(mlir::Type type) {
    return type.isF16() || type.isBF16() || type.isF32() || type.isF64();
  }

  static const PlainOp* plain_op(mlir::Operation* op) {
    const auto* const found = llvm::find_if(kPlainOps, [&](const PlainOp& plain) {
      return op->getName().getStringRef() == plain.name &&
             (plain.detail == Detail::Overflow) == (overflow_flags(op) != 0);
    });
    return found != kPlainOps.end() ? found : nullptr;
  }

  Term term_of(mlir::Type type) {
    return types_.term_of(type, [this](mlir::Type of) {
      return is_float(of) ? named("Float")(llvm::cast<mlir::FloatType>(of).getFPMantissaWidth())
                          : named("Integer")(facts_.width_of(of), of.isIndex());
    });
  }

  // Rules make no type but those of the input, and i1.
  mlir::Type type_of(const Term& term) {
    return types_.value_of(term, [this](const Term& of) -> mlir::Type {
      return mlir::IntegerType::get(context_, static_cast<unsigned>(of[0].as_i64()));
    });
  }

  static mlir::TypedAttr integer(mlir::Type type, const Term& value) {
    return mlir::IntegerAttr::get(type, value.as_i64());
  }

  // Null if arithmetic on constants leaves the type's normal numbers.
  static mlir::TypedAttr real(mlir::Type type, const Term& term) {
    const auto literal = [&](std::size_t i) {
      return mlir::FloatAttr::get(type, term[i].as_f64());
    };
    if (term.args().size() == 2) {
      return literal(1);
    }
    const llvm::APFloat a = literal(1).getValue();
    const llvm::APFloat b = literal(2).getValue();
    const llvm::APFloat value = term.op().name() == "FConstSum" ? a + b : a * b;
    return value.isNormal() ? mlir::FloatAttr::get(type, value) : mlir::FloatAttr();
  }

  // As in MLIR's canonical form, a constant operand comes last.
  mlir::Operation* create(const Term& term, mlir::ValueRange operands, mlir::OpBuilder& builder,
                          mlir::Location location) {
    const llvm::StringRef name = term.op().name();
    const mlir::Type type = type_of(term[0]);
    if (operands.empty()) {
      const mlir::TypedAttr value = name == "Const" ? integer(type, term[1]) : real(type, term);
      return value ? builder.create<arith::ConstantOp>(location, value).getOperation() : nullptr;
    }
    if (name == "Cast" || name == "ExtU") {
      return create_cast(type, operands[0], name == "Cast", builder, location);
    }
    if (const auto* const test =
            llvm::find_if(kComparisons, [&](auto row) { return name == row.first; });
        test != kComparisons.end()) {
      const auto predicate = static_cast<arith::CmpIPredicate>(test - kComparisons.begin());
      const bool swaps = mlir::matchPattern(operands[0], mlir::m_Constant());
      return builder.create<arith::CmpIOp>(location, swaps ? mirrored(predicate) : predicate,
                                           operands[swaps ? 1 : 0], operands[swaps ? 0 : 1]);
    }
    const PlainOp& plain =
        *llvm::find_if(kPlainOps, [&](const PlainOp& row) { return name == row.constructor; });
    mlir::OperationState state(location, plain.name, operands, type);
    if (state.name.hasTrait<mlir::OpTrait::IsCommutative>() &&
        mlir::matchPattern(operands[0], mlir::m_Constant())) {
      std::swap(state.operands[0], state.operands[1]);
    }
    if (plain.detail == Detail::Overflow) {
      const auto flags = static_cast<arith::IntegerOverflowFlags>(term[1].as_i64());
      state.addAttribute("overflowFlags", arith::IntegerOverflowFlagsAttr::get(context_, flags));
    } else if (plain.detail == Detail::FastMath) {
      const auto flags = static_cast<arith::FastMathFlags>(term[1].as_i64());
      state.addAttribute("fastmath", arith::FastMathFlagsAttr::get(context_, flags));
    }
    return builder.create(state);
  }

  mlir::Operation* create_cast(mlir::Type type, mlir::Value operand, bool is_signed,
                               mlir::OpBuilder& builder, mlir::Location location) const {
    const mlir::Type from = operand.getType();
    if (from == type) {
      return nullptr;
    }
    const char* name = is_signed ? "arith.extsi" : "arith.extui";
    if (type.isIndex() || from.isIndex()) {
      name = is_signed ? "arith.index_cast" : "arith.index_castui";
    } else if (facts_.width_of(type) < facts_.width_of(from)) {
      name = "arith.trunci";
    }
    return builder.create(mlir::OperationState(location, name, operand, type));
  }

  mlir::MLIRContext* context_;
  Options limits_;
  ValueFacts facts_;
  Sort type_sort_ = arith_rules().sort("Type");
  llvm::StringMap<std::pair<Op, double>> constructors_;
  AttributeMap<mlir::Type, HandleHash> types_;
};

}  // namespace

const Rules& arith_rules() {
  static const Rules rules = Rules::shipped("mlir_arith", {.opaque_leaves = false});
  return rules;
}

std::unique_ptr<Encoding> make_arith_encoding(mlir::Operation* function, const Options& limits) {
  return std::make_unique<ArithEncoding>(function, limits);
}

}  // namespace roe::mlir_pass
