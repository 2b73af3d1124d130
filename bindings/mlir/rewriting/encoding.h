#pragma once

// What the rewriting of a function needs to know about one way of writing ops as terms.

#include <mlir/IR/Builders.h>
#include <roe/lang/adapter.h>
#include <roe/lang/graph.h>

namespace roe::mlir_pass {

struct HandleHash {
  template <class Handle>
  std::size_t operator()(const Handle& handle) const {
    return llvm::DenseMapInfo<Handle>::getHashValue(handle);
  }
};

using ValueAdapter = Adapter<mlir::Value, HandleHash>;

/// The rules have made something that is not valid IR. A proof of `fact` tells which rule did.
struct InvalidRewrite {
  std::string cause;
  Term fact;
};

/// Each serves one function, on one thread.
class Encoding {
 public:
  Encoding() = default;
  Encoding(const Encoding&) = delete;
  Encoding& operator=(const Encoding&) = delete;
  virtual ~Encoding() = default;

  /// The sorts whose terms stand for no value.
  virtual std::vector<Sort> attribute_sorts() const = 0;

  /// If so, the rules hold only where one root's own expression is well defined, so no graph may
  /// have a second root.
  virtual bool needs_one_root() const = 0;

  /// Whether the op has a term, which needs it to have no effects.
  virtual bool lifts(mlir::Operation* op) = 0;

  /// Whether rules must not see how this operand is computed.
  virtual bool hides(mlir::OpOperand& /*operand*/) { return false; }

  /// Whether the op is well defined whenever its operands are, so that it can join any graph.
  virtual bool is_harmless(mlir::Operation* op) = 0;

  /// The term of a lifted op's result, and a leaf for any value.
  virtual Term describe(mlir::OpResult result, ValueAdapter& ir) = 0;
  virtual Term leaf(mlir::Value value, ValueAdapter& ir) = 0;

  /// Appends terms that tell the rules what is known about a value.
  virtual void add_facts(mlir::Value /*value*/, const Term& /*term*/, std::vector<Term>& /*to*/) {}

  virtual StopReason saturate(Graph& graph) = 0;

  /// The cost of one node, without its arguments.
  virtual double cost(const Graph& graph, const Term& node) = 0;

  /// The value of a node that is a constant, if one that is in the function can stand for it.
  virtual mlir::TypedAttr constant_of(const Graph& /*graph*/, const Term& /*node*/) { return {}; }

  /// Makes a term's op. Gives null to refuse, and throws `InvalidRewrite`.
  virtual mlir::Value build(const Term& term, mlir::ValueRange operands, mlir::OpBuilder& builder,
                            mlir::Location location) = 0;

  /// Before an op is erased.
  virtual void forget(mlir::Operation* /*op*/) {}
};

}  // namespace roe::mlir_pass
