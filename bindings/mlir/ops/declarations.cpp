#include "ops/declarations.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <roe/lang/commands.h>

#include <mutex>

#include "ops/implied_regions.h"

namespace roe::mlir_pass {

namespace {

constexpr unsigned kMostOperands = 1000;

// GCC and Clang mangle traits such as `NOperands<2>` differently. So where Clang has built MLIR, as
// for Debian, they are found only by the names that it gives them.
struct TraitByName : mlir::detail::FallbackTypeIDResolver {
  static mlir::TypeID find(const char* family, unsigned count) {
    static llvm::StringSet<> names;  // MLIR keeps views of them.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const std::string name = llvm::formatv("mlir::OpTrait::{0}<{1}>::Impl<Empty>", family, count);
    return registerImplicitTypeID(names.insert(name).first->getKey());
  }
};

// How many operands, results or regions an op's traits give it, if they fix that.
template <template <class> class Zero, template <class> class One, template <unsigned> class Many,
          unsigned Count = 2>
std::optional<unsigned> fixed_count(mlir::OperationName name, const char* family) {
  constexpr unsigned kMostFixed = 8;
  if (name.hasTrait<Many<Count>::template Impl>() ||
      name.hasTrait(TraitByName::find(family, Count))) {
    return Count;
  }
  if constexpr (Count < kMostFixed) {
    return fixed_count<Zero, One, Many, Count + 1>(name, family);
  }
  return name.hasTrait<One>() ? 1 : name.hasTrait<Zero>() ? std::optional(0U) : std::nullopt;
}

std::optional<unsigned> fixed_operands(mlir::OperationName name) {
  using namespace mlir::OpTrait;
  return fixed_count<ZeroOperands, OneOperand, NOperands>(name, "NOperands");
}

std::string underscored(mlir::OperationName name) {
  std::string text = name.getStringRef().str();
  std::ranges::replace(text, '.', '_');
  return text;
}

std::string declaration(const std::string& constructor, const OpShape& shape) {
  Syntax syntax;
  syntax.open("constructor").name(constructor).open();
  for (const auto& [sort, count] : {std::pair<const char*, std::size_t>{"Op", shape.operands},
                                    {"Attr", shape.attributes.size()},
                                    {"Region", shape.regions},
                                    {"Type", shape.results}}) {
    for (std::size_t i = 0; i < count; ++i) {
      syntax.name(sort);
    }
  }
  std::string text = syntax.close().name("Op").close().text();
  for (const mlir::StringAttr& attribute : shape.attributes) {
    llvm::raw_string_ostream out(text);
    llvm::printEscapedString(attribute,
                             out << (&attribute == shape.attributes.data() ? "  ; " : ", "));
  }
  return text + '\n';
}

void sort_by_name(std::vector<mlir::StringAttr>& names) {
  llvm::sort(names, [](mlir::StringAttr a, mlir::StringAttr b) { return a.compare(b) < 0; });
}

}  // namespace

bool declares_attributes(mlir::OperationName name) {
  return name.hasTrait<mlir::OpTrait::OpInvariants>();  // Which every op from TableGen has.
}

OpCatalog::OpCatalog(mlir::Operation* module, std::vector<std::string> pure)
    : context_(module->getContext()), pure_(std::move(pure)) {
  for (const mlir::RegisteredOperationName name : context_->getRegisteredOperations()) {
    names_.try_emplace(underscored(name), name);
  }
  llvm::DenseSet<std::tuple<mlir::OperationName, unsigned>> seen;
  module->walk([&](mlir::Operation* op) {
    const mlir::OperationName name = op->getName();
    if (op->getNumResults() == 0 || seen.contains({name, op->getNumOperands()}) || !is_pure(op)) {
      return;
    }
    seen.insert({name, op->getNumOperands()});
    names_.try_emplace(underscored(name), name);
    OpShape shape{name, op->getNumOperands(), attributes_of(name),
                  has_implied_region(name) ? 0 : op->getNumRegions(), op->getNumResults()};
    if (!declares_attributes(name)) {
      shape.attributes.clear();
      for (const mlir::NamedAttribute attribute : op->getAttrs()) {
        shape.attributes.push_back(attribute.getName());
      }
    }
    const bool is_variadic = !fixed_operands(name) && !is_declared_pure(name);
    in_module_.try_emplace(
        underscored(name) + (is_variadic ? "_" + std::to_string(shape.operands) : ""), shape);
  });
}

bool OpCatalog::is_declared_pure(mlir::OperationName name) const {
  return llvm::is_contained(pure_, name.getStringRef()) ||
         llvm::is_contained(pure_, name.getDialectNamespace());
}

bool OpCatalog::is_pure(mlir::Operation* op) const {
  return !op->hasTrait<mlir::OpTrait::IsTerminator>() &&
         (is_declared_pure(op->getName()) || mlir::isMemoryEffectFree(op));
}

std::optional<mlir::OperationName> OpCatalog::op_for(llvm::StringRef constructor) const {
  const auto [stem, count] = constructor.rsplit('_');
  const bool has_count = !count.empty() && llvm::all_of(count, llvm::isDigit);
  for (const llvm::StringRef name : {constructor, has_count ? stem : constructor}) {
    if (const auto found = names_.find(name); found != names_.end()) {
      return found->second;
    }
  }
  for (const std::string& dialect : pure_) {
    if (llvm::StringRef rest = constructor; context_->allowsUnregisteredDialects() &&
                                            context_->getLoadedDialect(dialect) == nullptr &&
                                            rest.consume_front(dialect + "_")) {
      return mlir::OperationName(dialect + "." + rest.str(), context_);
    }
  }
  return std::nullopt;
}

std::vector<mlir::StringAttr> OpCatalog::attributes_of(mlir::OperationName name) const {
  if (const auto found = in_module_.find(underscored(name)); found != in_module_.end()) {
    return found->second.attributes;
  }
  std::vector<mlir::StringAttr> names = name.getAttributeNames();
  if (has_implied_region(name)) {
    llvm::erase(names, kSegmentSizes);
  }
  sort_by_name(names);
  return names;
}

std::optional<OpShape> OpCatalog::shape_for(llvm::StringRef constructor) const {
  using namespace mlir::OpTrait;
  const std::optional<mlir::OperationName> name = op_for(constructor);
  if (!name || name->hasTrait<ZeroResults>()) {
    return std::nullopt;
  }
  std::optional<unsigned> operands = fixed_operands(*name);
  if (unsigned count = 0; !operands && llvm::to_integer(constructor.rsplit('_').second, count)) {
    operands = count;
  }
  if (!operands || *operands > kMostOperands) {
    return std::nullopt;
  }
  const unsigned regions =
      fixed_count<ZeroRegions, OneRegion, NRegions>(*name, "NRegions").value_or(0);
  return OpShape{*name, *operands, attributes_of(*name), has_implied_region(*name) ? 0 : regions,
                 fixed_count<ZeroResults, OneResult, NResults>(*name, "NResults").value_or(1)};
}

std::string OpCatalog::declare(const std::set<std::string>& wanted,
                               const std::set<std::string>& declared) const {
  std::map<std::string, OpShape> shapes = in_module_;
  for (const std::string& constructor : wanted) {
    if (const std::optional<OpShape> shape = shape_for(constructor)) {
      shapes.try_emplace(constructor, *shape);
    }
  }
  std::string text;
  for (const auto& [constructor, shape] : shapes) {
    text += declared.contains(constructor) ? "" : declaration(constructor, shape);
  }
  return text;
}

}  // namespace roe::mlir_pass
