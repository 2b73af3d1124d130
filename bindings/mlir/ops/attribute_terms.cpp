// From types and attributes to terms. attribute_building.cpp has the way back.

#include "ops/attribute_terms.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/JSON.h>
#include <mlir/Support/DebugStringHelper.h>

namespace roe::mlir_pass {
namespace {

// A constant with more elements is known only by a number.
constexpr std::int64_t kMostElements = 64;

bool is_large(mlir::Type /*type*/) { return false; }

bool is_large(mlir::Attribute attribute) {
  const auto elements = llvm::dyn_cast<mlir::ElementsAttr>(attribute);
  return elements && !elements.isSplat() && elements.getNumElements() > kMostElements;
}

llvm::StringRef kind_of(mlir::Type type) { return type.getAbstractType().getName(); }
llvm::StringRef kind_of(mlir::Attribute value) { return value.getAbstractAttribute().getName(); }

std::optional<double> as_double(llvm::APFloat value) {
  bool is_rounded = false;
  value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &is_rounded);
  return is_rounded || value.isNaN() ? std::nullopt : std::optional(value.convertToDouble());
}

}  // namespace

Term AttributeTerms::term_of(mlir::Type type) { return term_in(types_, type, "Type"); }

Term AttributeTerms::term_of(mlir::Attribute attribute) {
  return attribute ? term_in(attributes_, attribute, "Attr") : vocabulary_.at("NoAttr")();
}

template <class Value>
Term AttributeTerms::term_in(AttributeMap<Value, HandleHash>& map, Value value,
                             llvm::StringRef sort) {
  return map.term_of(value, [&](Value /*same*/) {
    const Op& opaque = vocabulary_.at(("Opaque" + sort).str());
    const auto opaque_term = [&](const std::string& text) {
      return opaque.parameters().size() == 1 ? opaque(text) : opaque(text, kind_of(value).str());
    };
    std::optional<Term> term = is_large(value) ? std::nullopt : describe(value);
    if (!term && !is_large(value)) {
      const std::string text = mlir::debugString(value);
      term = describe_by_text(text, sort).value_or(opaque_term(text));
    }
    // Some values print alike, such as distinct attributes.
    return term && !map.is_taken(*term, value) ? *term
                                               : opaque_term("#" + std::to_string(numbered_++));
  });
}

std::optional<Term> AttributeTerms::call(llvm::StringRef name, std::vector<Term> arguments) const {
  const auto found = vocabulary_.find(name);
  const auto fits = [](const Term& argument, const Sort& sort) { return argument.sort() == sort; };
  if (found == vocabulary_.end() ||
      !std::ranges::equal(arguments, found->second.parameters(), fits)) {
    return std::nullopt;
  }
  return found->second(std::move(arguments));
}

template <class Range, class Convert>
Term AttributeTerms::list(const char* sort, const Range& range, const Convert& convert) {
  std::vector<Term> items;
  llvm::transform(range, std::back_inserter(items), convert);
  return Op::overloaded("vec-of", Sort(sort, SortKind::Vec))(std::move(items));
}

std::optional<Term> AttributeTerms::describe(mlir::Type type) {
  const auto shaped = [&](const char* name, mlir::ShapedType of) {
    return call(name,
                {list("IntVec", of.getShape(), std::identity()), term_of(of.getElementType())});
  };
  return llvm::TypeSwitch<mlir::Type, std::optional<Term>>(type)
      .Case([&](mlir::IntegerType of) {
        if (!of.isSignless()) {
          return call(of.isSigned() ? "SInt" : "UInt", {of.getWidth()});
        }
        const std::optional<Term> own = call("I" + std::to_string(of.getWidth()));
        return own ? own : call("Int", {of.getWidth()});
      })
      .Case<mlir::Float16Type, mlir::Float32Type, mlir::Float64Type, mlir::Float80Type,
            mlir::Float128Type>([&](auto of) { return call("F" + std::to_string(of.getWidth())); })
      .Case([&](mlir::IndexType) { return call("Index"); })
      .Case([&](mlir::NoneType) { return call("None"); })
      .Case([&](mlir::ComplexType of) { return call("Complex", {term_of(of.getElementType())}); })
      .Case([&](mlir::TupleType of) {
        return call("Tuple",
                    {list("TypeVec", of.getTypes(), [&](mlir::Type t) { return term_of(t); })});
      })
      .Case([&](mlir::VectorType of) {
        return of.isScalable() ? std::nullopt : shaped("Vector", of);
      })
      .Case([&](mlir::RankedTensorType of) {
        return of.getEncoding() ? std::nullopt : shaped("RankedTensor", of);
      })
      .Case([&](mlir::UnrankedTensorType of) {
        return call("UnrankedTensor", {term_of(of.getElementType())});
      })
      .Default([](auto) { return std::nullopt; });
}

std::optional<Term> AttributeTerms::describe(mlir::Attribute attribute) {
  const auto text = [&](const char* name, llvm::StringRef of) {
    return llvm::json::isUTF8(of) ? call(name, {of.str()}) : std::nullopt;
  };
  return llvm::TypeSwitch<mlir::Attribute, std::optional<Term>>(attribute)
      .Case([&](mlir::UnitAttr) { return call("UnitAttr"); })
      .Case([&](mlir::TypeAttr of) { return call("TypeAttr", {term_of(of.getValue())}); })
      .Case([&](mlir::StringAttr of) {
        return llvm::isa<mlir::NoneType>(of.getType()) ? text("StringAttr", of) : std::nullopt;
      })
      .Case([&](mlir::FlatSymbolRefAttr of) { return text("SymbolRefAttr", of.getValue()); })
      .Case([&](mlir::ArrayAttr of) {
        return call("ArrayAttr",
                    {list("AttrVec", of, [&](mlir::Attribute a) { return term_of(a); })});
      })
      .Default([&](auto) { return describe_numbers(attribute); });
}

// An integer has its signed value, but for an unsigned type and for i1.
std::optional<Term> AttributeTerms::describe_numbers(mlir::Attribute attribute) {
  const auto integers = [&](auto array) {
    return call("DenseIntArrayAttr",
                {array.size(), list("IntVec", array.asArrayRef(), std::identity()),
                 term_of(array.getElementType())});
  };
  return llvm::TypeSwitch<mlir::Attribute, std::optional<Term>>(attribute)
      .Case([&](mlir::IntegerAttr of) {
        const bool is_signed = !of.getType().isUnsignedInteger() && !of.getType().isInteger(1);
        const llvm::APSInt value(of.getValue(), !is_signed);
        return value.isRepresentableByInt64()
                   ? call("IntegerAttr", {value.getExtValue(), term_of(of.getType())})
                   : std::nullopt;
      })
      .Case([&](mlir::FloatAttr of) {
        const std::optional<double> value = as_double(of.getValue());
        return value ? call("FloatAttr", {*value, term_of(of.getType())}) : std::nullopt;
      })
      .Case<mlir::DenseI32ArrayAttr, mlir::DenseI64ArrayAttr>(integers)
      .Case([&](mlir::DenseFPElementsAttr of) -> std::optional<Term> {
        const auto values = llvm::make_range(of.begin(), of.isSplat() ? of.begin() + 1 : of.end());
        if (!llvm::all_of(values,
                          [](const llvm::APFloat& x) { return as_double(x).has_value(); })) {
          return std::nullopt;
        }
        const auto convert = [](const llvm::APFloat& x) { return as_double(x).value_or(0); };
        return call("DenseFPElementsAttr",
                    {list("FloatVec", values, convert), term_of(of.getType())});
      })
      .Default([](auto) { return std::nullopt; });
}

// `#dialect.name<word, 3>` is `(dialect_name (word) 3)`, if the rules declare those.
std::optional<Term> AttributeTerms::describe_by_text(llvm::StringRef text,
                                                     llvm::StringRef sort) const {
  auto [name, rest] = text.drop_front().split('<');
  if (!name.contains('.') || (!rest.empty() && !rest.consume_back(">"))) {
    return std::nullopt;
  }
  std::vector<Term> arguments;
  while (!rest.empty()) {
    llvm::StringRef word;
    std::tie(word, rest) = rest.split(',');
    if (std::int64_t number = 0; llvm::to_integer(word.trim(), number, 10)) {
      arguments.emplace_back(number);
    } else if (const std::optional<Term> keyword = call(word.trim())) {
      arguments.push_back(*keyword);
    } else {
      return std::nullopt;
    }
  }
  const auto [dialect, mnemonic] = name.split('.');
  const std::optional<Term> term = call((dialect + "_" + mnemonic).str(), std::move(arguments));
  return term && term->sort() == Sort(sort.str(), SortKind::Class) ? term : std::nullopt;
}

}  // namespace roe::mlir_pass
