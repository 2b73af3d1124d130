#pragma once

#include <memory>

#include "ops/rule_file.h"

namespace roe::mlir_pass {

/// Writes the ops of any dialect as the constructors of a user's rules. A graph is saturated by
/// `runs` or, if there are none, by a run with these options. The arguments must outlive it.
std::unique_ptr<Encoding> make_op_encoding(mlir::MLIRContext* context, const OpRules& rules,
                                           const OpCatalog& catalog,
                                           const std::vector<Commands>& runs,
                                           const Options& options);

}  // namespace roe::mlir_pass
