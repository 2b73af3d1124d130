// From terms that rules have made to types and attributes. MLIR's constructors do not check their
// arguments in a release build, so everything is checked here first.

#include <llvm/ADT/StringSwitch.h>
#include <mlir/AsmParser/AsmParser.h>

#include "ops/attribute_terms.h"

namespace roe::mlir_pass {
namespace {

template <class Value>
Value require_built(Value value, const Term& term, const char* what) {
  if (!value) {
    throw InvalidRewrite{"builds " + term.to_string_with_lets() + ", which is no valid " + what,
                         term};
  }
  return value;
}

std::vector<std::int64_t> integers_in(const Term& list) {
  std::vector<std::int64_t> numbers;
  llvm::transform(list.args(), std::back_inserter(numbers), std::mem_fn(&Term::as_i64));
  return numbers;
}

// `(dialect_name (word) 3)` as `dialect.name<word, 3>`, after `sigil`; or an opaque term's text.
std::string spelling_of(const Term& term, char sigil, mlir::MLIRContext* context) {
  const llvm::StringRef name = term.op().name();
  if (name.starts_with("Opaque")) {
    return term[0].as_string();
  }
  std::size_t dot = name.find('_');
  for (const mlir::Dialect* const dialect : context->getLoadedDialects()) {
    if (name.starts_with((dialect->getNamespace() + "_").str())) {
      dot = dialect->getNamespace().size();
    }
  }
  std::string text = sigil + (name.take_front(dot) + "." + name.substr(dot).substr(1)).str();
  for (const Term& argument : term.args()) {
    text += &argument == term.args().data() ? "<" : ", ";
    text += argument.kind() == Term::Kind::Call ? argument.op().name() : argument.to_string();
  }
  return text + (term.args().empty() ? "" : ">");
}

}  // namespace

mlir::Type AttributeTerms::type_of(const Term& term) {
  return types_.value_of(term,
                         [&](auto&) { return require_built(build_type(term), term, "type"); });
}

mlir::Attribute AttributeTerms::attribute_of(const Term& term) {
  if (term.op().name() == "NoAttr") {
    return {};
  }
  return attributes_.value_of(
      term, [&](auto&) { return require_built(build_attribute(term), term, "attribute"); });
}

mlir::Type AttributeTerms::build_type(const Term& term) {
  const llvm::StringRef name = term.op().name();
  if (name == "Int" || name == "SInt" || name == "UInt") {
    const char* const sign = name == "Int" ? "i" : name == "SInt" ? "si" : "ui";
    return mlir::parseType(sign + term[0].to_string(), context_);
  }
  if (term.args().empty() && !name.contains('_')) {
    return mlir::parseType(name.lower(), context_);
  }
  if (name == "Tuple") {
    return mlir::TupleType::get(
        context_,
        llvm::map_to_vector(term[0].args(), [this](const Term& of) { return type_of(of); }));
  }
  if (llvm::is_contained({"Complex", "Vector", "RankedTensor", "UnrankedTensor"}, name)) {
    return build_shaped_type(term);
  }
  return mlir::parseType(spelling_of(term, '!', context_), context_);
}

mlir::Type AttributeTerms::build_shaped_type(const Term& term) {
  const auto report = [this] { return mlir::emitError(mlir::UnknownLoc::get(context_)); };
  const llvm::function_ref<mlir::InFlightDiagnostic()> emit = report;
  const std::string& name = term.op().name();
  const mlir::Type element = type_of(term.args().back());
  if (name == "Complex") {
    return mlir::ComplexType::getChecked(emit, element);
  }
  if (name == "UnrankedTensor") {
    return mlir::UnrankedTensorType::getChecked(emit, element);
  }
  const std::vector<std::int64_t> sizes = integers_in(term[0]);
  if (name == "Vector") {
    return mlir::VectorType::getChecked(emit, llvm::ArrayRef(sizes), element);
  }
  return mlir::RankedTensorType::getChecked(emit, llvm::ArrayRef(sizes), element);
}

mlir::Attribute AttributeTerms::build_attribute(const Term& term) {
  const llvm::StringRef name = term.op().name();
  if (name == "UnitAttr") {
    return mlir::UnitAttr::get(context_);
  }
  if (name == "TypeAttr") {
    return mlir::TypeAttr::get(type_of(term[0]));
  }
  if (name == "StringAttr" || name == "SymbolRefAttr") {
    const auto text = mlir::StringAttr::get(context_, term[0].as_string());
    return name == "StringAttr" ? mlir::Attribute(text) : mlir::FlatSymbolRefAttr::get(text);
  }
  if (name == "ArrayAttr") {
    const auto items =
        llvm::map_to_vector(term[0].args(), [this](const Term& of) { return attribute_of(of); });
    return llvm::is_contained(items, nullptr) ? nullptr : mlir::ArrayAttr::get(context_, items);
  }
  if (llvm::is_contained({"IntegerAttr", "FloatAttr", "DenseIntArrayAttr", "DenseFPElementsAttr"},
                         name)) {
    return build_numbers(term);
  }
  return mlir::parseAttribute(spelling_of(term, '#', context_), context_);
}

// An integer wraps to its type, and a float is rounded.
mlir::Attribute AttributeTerms::build_numbers(const Term& term) {
  const std::string& name = term.op().name();
  const mlir::Type type = type_of(term.args().back());
  if (name == "IntegerAttr") {
    if (!type.isIntOrIndex()) {
      return {};
    }
    const unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    return mlir::IntegerAttr::get(type, llvm::APSInt::get(term[0].as_i64()).sextOrTrunc(width));
  }
  if (name == "FloatAttr") {
    return llvm::isa<mlir::FloatType>(type) ? mlir::FloatAttr::get(type, term[0].as_f64())
                                            : nullptr;
  }
  if (name == "DenseIntArrayAttr") {
    const std::vector<std::int64_t> numbers = integers_in(term[1]);
    if (type.isInteger(32)) {
      return mlir::DenseI32ArrayAttr::get(context_,
                                          std::vector<int>(numbers.begin(), numbers.end()));
    }
    return type.isInteger(64) ? mlir::DenseI64ArrayAttr::get(context_, numbers) : nullptr;
  }
  const auto shaped = llvm::dyn_cast<mlir::ShapedType>(type);
  const auto count = std::ssize(term[0].args());
  if (!shaped || !shaped.hasStaticShape() || !llvm::isa<mlir::FloatType>(shaped.getElementType()) ||
      (count != 1 && count != shaped.getNumElements())) {
    return {};
  }
  return mlir::DenseElementsAttr::get(
      shaped, llvm::map_to_vector(term[0].args(), [&](const Term& value) -> mlir::Attribute {
        return mlir::FloatAttr::get(shaped.getElementType(), value.as_f64());
      }));
}

}  // namespace roe::mlir_pass
