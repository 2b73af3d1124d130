#include "ops/op_encoding.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/IR/Verifier.h>
#include <roe/lang/command_runner.h>

#include <cmath>

#include "ops/implied_regions.h"

namespace roe::mlir_pass {
namespace {

class OpEncoding final : public Encoding {
 public:
  OpEncoding(mlir::MLIRContext* context, const OpRules& rules, const OpCatalog& catalog,
             const std::vector<Commands>& runs, const Options& options)
      : rules_(rules),
        catalog_(catalog),
        runs_(runs),
        options_(options),
        terms_(context, rules.vocabulary) {
    llvm::copy_if(rules.rules.list_sorts(), std::back_inserter(attribute_sorts_),
                  [](const Sort& sort) { return sort.is_class() && sort.name() != "Op"; });
  }

  std::vector<Sort> attribute_sorts() const override { return attribute_sorts_; }
  bool needs_one_root() const override { return false; }
  bool lifts(mlir::Operation* op) override { return fit(op).has_value(); }
  bool is_harmless(mlir::Operation* /*op*/) override { return true; }

  Term describe(mlir::OpResult result, ValueAdapter& ir) override {
    mlir::Operation* const op = result.getOwner();
    const auto [signature, attributes] = fit(op).value_or(Fit());
    std::vector<Term> arguments;
    for (const mlir::Value operand : op->getOperands()) {
      arguments.push_back(ir.operand(operand));
    }
    for (const auto& [name, value] : attributes) {
      const bool is_pair =
          signature->constructor.parameters()[arguments.size()].name() == "AttrPair";
      arguments.push_back(
          is_pair ? named("NamedAttr")(name.str(), terms_.term_of(value))
                  : terms_.term_of(value == signature->defaults.get(name) ? nullptr : value));
    }
    for (mlir::Region& region : op->getRegions().take_front(signature->shape.regions)) {
      arguments.push_back(named("Body")(number_of(region)));
    }
    for (const mlir::Type type : op->getResultTypes()) {
      arguments.push_back(terms_.term_of(type));
    }
    const Term whole = signature->constructor(std::move(arguments));
    return op->getNumResults() == 1 ? whole
                                    : ir.result(named("Result"), result.getResultNumber(), whole);
  }

  Term leaf(mlir::Value value, ValueAdapter& ir) override {
    return ir.opaque(value, named("Value"), {terms_.term_of(value.getType())});
  }

  StopReason saturate(Graph& graph) override {
    if (runs_.empty()) {
      return graph.run(options_).stop_reason;
    }
    CommandRunner runner(graph, options_);
    llvm::for_each(runs_, [&](const Commands& run) { runner.run(run); });
    return runner.cut_short().value_or(StopReason::Finished);
  }

  double cost(const Graph& graph, const Term& node) override {
    const std::string& name = node.op().name();
    const auto declared = rules_.costs.find(name);
    if (declared == rules_.costs.end() || std::isinf(declared->second)) {
      return declared == rules_.costs.end() ? 0 : declared->second;
    }
    if (const auto table = rules_.vocabulary.find("cost_table_" + name);
        table != rules_.vocabulary.end()) {
      const std::optional<Term> own =
          graph.find(table->second({node.args().begin(), node.args().end()}));
      if (own && own->as_i64() >= 0) {
        return static_cast<double>(own->as_i64());
      }
    }
    return declared->second;
  }

  mlir::Value build(const Term& term, mlir::ValueRange operands, mlir::OpBuilder& builder,
                    mlir::Location location) override {
    if (term.is(named("Result"))) {
      mlir::Operation* const whole = operands[0].getDefiningOp();
      const std::int64_t index = term[0].as_i64();
      if (whole == nullptr || index < 0 || index >= whole->getNumResults()) {
        throw InvalidRewrite{"takes a result that an op does not have", term};
      }
      return whole->getResult(static_cast<unsigned>(index));
    }
    const Signature& signature = rules_.by_constructor.at(term.op().name());
    mlir::OperationState state(location, signature.shape.name);
    state.addOperands(operands);
    mlir::Operation* const op = fill(state, signature, term) ? builder.create(state) : nullptr;
    if (op == nullptr || !is_valid(op, state.attributes)) {
      if (op != nullptr) {
        op->erase();
      }
      throw InvalidRewrite{"builds an invalid `" + state.name.getStringRef().str() + "`", term};
    }
    return op->getResult(0);
  }

  void forget(mlir::Operation* op) override {
    for (mlir::Region& region : op->getRegions()) {
      if (const auto found = region_numbers_.find(&region); found != region_numbers_.end()) {
        regions_[found->second] = nullptr;
        region_numbers_.erase(found);
      }
    }
  }

 private:
  struct Fit {
    const Signature* signature = nullptr;
    std::vector<std::pair<mlir::StringAttr, mlir::Attribute>> attributes = {};
  };

  const Op& named(llvm::StringRef name) const { return rules_.vocabulary.at(name); }

  // A constructor that takes fewer attributes than the op may have gets those that are there, or
  // else those that differ from their defaults. If even that is too many, the op has no term.
  std::optional<Fit> fit(mlir::Operation* op) const {
    const auto candidates = rules_.by_op.find(op->getName());
    if (candidates == rules_.by_op.end() || !catalog_.is_pure(op)) {
      return std::nullopt;
    }
    for (const Signature* const signature : candidates->second) {
      const OpShape& shape = signature->shape;
      if (shape.operands != op->getNumOperands() || shape.results != op->getNumResults() ||
          (shape.regions != op->getNumRegions() &&
           (shape.regions != 0 || !has_implied_region(shape.name))) ||
          has_other_attributes(op, shape)) {
        continue;
      }
      Fit found{signature};
      for (const mlir::StringAttr name : shape.attributes) {
        found.attributes.emplace_back(name, op->getAttr(name));
      }
      for (const bool drops_defaults : {false, true}) {
        if (found.attributes.size() > signature->attributes && !takes_by_position(*signature)) {
          std::erase_if(found.attributes, [&](const auto& entry) {
            return !entry.second ||
                   (drops_defaults && entry.second == signature->defaults.get(entry.first));
          });
        }
      }
      if (found.attributes.size() == signature->attributes) {
        return found;
      }
    }
    return std::nullopt;
  }

  static bool has_other_attributes(mlir::Operation* op, const OpShape& shape) {
    return !declares_attributes(shape.name) &&
           llvm::any_of(op->getAttrs(), [&](mlir::NamedAttribute attribute) {
             return !llvm::is_contained(shape.attributes, attribute.getName());
           });
  }

  static bool takes_by_position(const Signature& signature) {
    return signature.attributes != 0 &&
           signature.constructor.parameters()[signature.shape.operands].name() == "Attr";
  }

  std::size_t number_of(mlir::Region& region) {
    const auto [entry, is_new] = region_numbers_.try_emplace(&region, regions_.size());
    if (is_new) {
      regions_.push_back(&region);
    }
    return entry->second;
  }

  // Returns false if the term's attributes or regions cannot be the op's.
  bool fill(mlir::OperationState& state, const Signature& signature, const Term& term) {
    const OpShape& shape = signature.shape;
    for (const Term& type : term.args().last(shape.results)) {
      state.addTypes(terms_.type_of(type));
    }
    for (unsigned i = 0; i < signature.attributes; ++i) {
      const Term& given = term[shape.operands + i];
      const bool is_pair = given.op().name() == "NamedAttr";
      if (is_pair ? given[0].as_string().empty()
                  : shape.attributes.size() != signature.attributes) {
        return false;
      }
      if (const mlir::Attribute value = terms_.attribute_of(is_pair ? given[1] : given)) {
        state.attributes.set(is_pair ? given[0].as_string() : shape.attributes[i].str(), value);
      }
    }
    for (const Term& body :
         term.args().subspan(shape.operands + signature.attributes, shape.regions)) {
      const std::size_t number =
          body.is(named("Body")) ? static_cast<std::size_t>(body[0].as_i64()) : regions_.size();
      if (number >= regions_.size() || regions_[number] == nullptr) {
        return false;
      }
      mlir::IRMapping copies;
      regions_[number]->cloneInto(state.addRegion(), copies);
    }
    return shape.regions != 0 || !has_implied_region(shape.name) || add_implied_region(state);
  }

  // MLIR drops an attribute of the wrong kind without a word. Its verifier says what else is wrong.
  bool is_valid(mlir::Operation* op, const mlir::NamedAttrList& given) {
    auto symbol_user = llvm::dyn_cast<mlir::SymbolUserOpInterface>(op);
    return llvm::all_of(given,
                        [&](mlir::NamedAttribute attribute) {
                          return op->getAttr(attribute.getName()) == attribute.getValue();
                        }) &&
           mlir::succeeded(mlir::verify(op)) &&
           (!symbol_user || mlir::succeeded(symbol_user.verifySymbolUses(symbols_)));
  }

  const OpRules& rules_;
  const OpCatalog& catalog_;
  const std::vector<Commands>& runs_;
  const Options& options_;
  AttributeTerms terms_;
  std::vector<Sort> attribute_sorts_;
  std::vector<mlir::Region*> regions_;  // By the number in `(Body n)`. Null once it is erased.
  llvm::DenseMap<mlir::Region*, std::size_t> region_numbers_;
  mlir::SymbolTableCollection symbols_;
};

}  // namespace

std::unique_ptr<Encoding> make_op_encoding(mlir::MLIRContext* context, const OpRules& rules,
                                           const OpCatalog& catalog,
                                           const std::vector<Commands>& runs,
                                           const Options& options) {
  return std::make_unique<OpEncoding>(context, rules, catalog, runs, options);
}

}  // namespace roe::mlir_pass
