#pragma once

// linalg's named ops have regions that follow from their names, and that nobody writes out.

#include <mlir/IR/Builders.h>

namespace roe::mlir_pass {

/// For such an op, this attribute follows too: it has one output for each result.
inline constexpr llvm::StringLiteral kSegmentSizes = "operandSegmentSizes";

bool has_implied_region(mlir::OperationName name);

/// Adds that attribute and the region. Returns false if the operands cannot be the op's.
bool add_implied_region(mlir::OperationState& state);

}  // namespace roe::mlir_pass
