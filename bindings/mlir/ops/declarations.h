#pragma once

// Which constructor stands for which op. An op's term has its operands, its attributes by name, its
// regions and the types of its results, in that order. That is DialEgg's convention.

#include <mlir/IR/Operation.h>
#include <roe/lang/rules.h>

#include <map>
#include <set>

namespace roe::mlir_pass {

struct OpShape {
  mlir::OperationName name;
  unsigned operands = 0;
  std::vector<mlir::StringAttr> attributes = {};  ///< All that it may have, sorted.
  unsigned regions = 0;
  unsigned results = 1;
};

/// If so, its other attributes are discardable. Otherwise all that it has are part of its meaning.
bool declares_attributes(mlir::OperationName name);

/// The ops that constructors may stand for.
class OpCatalog {
 public:
  /// `pure` names ops and dialects that count as free of effects, whatever they declare.
  OpCatalog(mlir::Operation* module, std::vector<std::string> pure);

  bool is_pure(mlir::Operation* op) const;

  /// The op that a constructor of this name would stand for.
  std::optional<mlir::OperationName> op_for(llvm::StringRef constructor) const;

  /// The attributes that are part of an op's term.
  std::vector<mlir::StringAttr> attributes_of(mlir::OperationName name) const;

  /// Declares the module's ops that have no effects, and the ops among `wanted`, but not
  /// `declared`.
  std::string declare(const std::set<std::string>& wanted,
                      const std::set<std::string>& declared) const;

 private:
  bool is_declared_pure(mlir::OperationName name) const;
  std::optional<OpShape> shape_for(llvm::StringRef constructor) const;

  mlir::MLIRContext* context_;
  std::vector<std::string> pure_;
  llvm::StringMap<mlir::OperationName> names_;  // By the name with `_` for each `.`.
  std::map<std::string, OpShape> in_module_;    // By constructor.
};

}  // namespace roe::mlir_pass
