#pragma once

#include <llvm/ADT/StringMap.h>
#include <mlir/IR/BuiltinAttributes.h>

#include "rewriting/encoding.h"

namespace roe::mlir_pass {

/// The constructors and functions of some rules, by name.
using Vocabulary = llvm::StringMap<Op>;

/// MLIR's types and attributes as terms, and back. What the vocabulary has no constructor for is
/// `OpaqueType` or `OpaqueAttr` of its text. Going back throws `InvalidRewrite`.
class AttributeTerms {
 public:
  AttributeTerms(mlir::MLIRContext* context, const Vocabulary& vocabulary)
      : context_(context), vocabulary_(vocabulary) {}

  Term term_of(mlir::Type type);
  Term term_of(mlir::Attribute attribute);  ///< Null is `(NoAttr)`.

  mlir::Type type_of(const Term& term);
  mlir::Attribute attribute_of(const Term& term);

 private:
  std::optional<Term> describe(mlir::Type type);
  std::optional<Term> describe(mlir::Attribute attribute);
  std::optional<Term> describe_numbers(mlir::Attribute attribute);
  std::optional<Term> describe_by_text(llvm::StringRef text, llvm::StringRef sort) const;
  template <class Value>
  Term term_in(AttributeMap<Value, HandleHash>& map, Value value, llvm::StringRef sort);

  /// Nothing unless the constructor has been declared with these sorts.
  std::optional<Term> call(llvm::StringRef name, std::vector<Term> arguments = {}) const;
  template <class Range, class Convert>
  static Term list(const char* sort, const Range& range, const Convert& convert);

  mlir::Type build_type(const Term& term);
  mlir::Type build_shaped_type(const Term& term);
  mlir::Attribute build_attribute(const Term& term);
  mlir::Attribute build_numbers(const Term& term);

  mlir::MLIRContext* context_;
  const Vocabulary& vocabulary_;
  AttributeMap<mlir::Type, HandleHash> types_;
  AttributeMap<mlir::Attribute, HandleHash> attributes_;
  std::size_t numbered_ = 0;
};

}  // namespace roe::mlir_pass
