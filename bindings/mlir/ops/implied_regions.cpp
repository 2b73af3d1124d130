#include "ops/implied_regions.h"

#include <mlir/Dialect/Linalg/IR/Linalg.h>

namespace roe::mlir_pass {
namespace {

// No named op has more operands. A builder reads as many arguments as its op should have.
constexpr unsigned kMostArguments = 8;

mlir::linalg::LinalgDialect::RegionBuilderFunType builder_for(mlir::OperationName name) {
  if (name.getDialectNamespace() != "linalg" || !name.isRegistered()) {
    return nullptr;
  }
  // Only members that are inline are used, so a program without linalg can load the plug-in.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): `cast` would need its symbols.
  return static_cast<mlir::linalg::LinalgDialect*>(name.getDialect())
      ->getRegionBuilder(name.getStringRef());
}

}  // namespace

bool has_implied_region(mlir::OperationName name) { return static_cast<bool>(builder_for(name)); }

bool add_implied_region(mlir::OperationState& state) {
  const auto operands = static_cast<unsigned>(state.operands.size());
  const auto outputs = static_cast<unsigned>(state.types.size());
  if (operands < outputs || operands > kMostArguments) {
    return false;
  }
  mlir::Block& body = state.addRegion()->emplaceBlock();
  for (unsigned i = 0; i < kMostArguments; ++i) {
    const mlir::Type type = mlir::getElementTypeOrSelf(state.operands[std::min(i, operands - 1)]);
    if (!type.isIntOrIndexOrFloat() && !llvm::isa<mlir::ComplexType>(type)) {
      return false;
    }
    body.addArgument(type, state.location);
  }
  mlir::ImplicitLocOpBuilder builder(state.location, state.getContext());
  builder.setInsertionPointToEnd(&body);
  builder_for(state.name)(builder, body, state.attributes.getAttrs());
  if (!llvm::all_of(body.getArguments().drop_front(operands),
                    std::mem_fn(&mlir::Value::use_empty))) {
    return false;
  }
  body.eraseArguments(operands, kMostArguments - operands);
  if (llvm::is_contained(state.name.getAttributeNames(), kSegmentSizes)) {
    const std::array sizes = {static_cast<int>(operands - outputs), static_cast<int>(outputs)};
    state.addAttribute(kSegmentSizes, builder.getDenseI32ArrayAttr(sizes));
  }
  return true;
}

}  // namespace roe::mlir_pass
