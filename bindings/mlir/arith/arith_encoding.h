#pragma once

#include <memory>

#include "rewriting/encoding.h"

namespace roe::mlir_pass {

/// The rules of rules/mlir_arith.egg, which are read once.
const Rules& arith_rules();

/// Writes the scalar ops of `arith` in the language of those rules. `limits` are for each run.
std::unique_ptr<Encoding> make_arith_encoding(mlir::Operation* function, const Options& limits);

}  // namespace roe::mlir_pass
