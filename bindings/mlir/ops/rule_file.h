#pragma once

#include <roe/lang/commands.h>
#include <roe/lang/graph.h>

#include "ops/attribute_terms.h"
#include "ops/declarations.h"

namespace roe::mlir_pass {

/// A user's rule file, which has been read but not run. Throws `Error`.
class RuleText {
 public:
  /// With an empty path it has no rules.
  explicit RuleText(const std::string& path);

  /// Whether it or a file that it includes has a name that starts with this.
  bool mentions(llvm::StringRef prefix) const;

  /// What must come before it: the declarations that it lacks.
  std::string declarations(const OpCatalog& catalog) const;

  Rules load(const std::string& declarations, LanguageOptions language) const;

  /// Its own commands that run rules. They wait for each graph.
  const std::vector<Commands>& runs() const { return runs_; }

 private:
  void note_names(const Commands& commands);

  std::vector<Commands> definitions_;
  std::vector<Commands> runs_;
  std::set<std::string> mentioned_;
  std::set<std::string> declared_;
};

/// A constructor that stands for an op.
struct Signature {
  Op constructor;
  OpShape shape;            ///< With all the attributes that the op may have.
  unsigned attributes = 0;  ///< How many the constructor takes.
  mlir::DictionaryAttr defaults = {};
};

/// The rules, with what each constructor means in one MLIR context. Threads may share it.
struct OpRules {
  /// Warns at `location`. Throws `Error`.
  OpRules(Rules loaded, const OpCatalog& catalog, mlir::Location location);

  Rules rules;
  Vocabulary vocabulary;
  llvm::StringMap<double> costs;  ///< Of the constructors of sort `Op`.
  llvm::StringMap<Signature> by_constructor;
  llvm::DenseMap<mlir::OperationName, std::vector<const Signature*>> by_op;
};

}  // namespace roe::mlir_pass
