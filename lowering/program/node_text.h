#pragma once

// Nodes as tensor expressions, for comments in emitted source. `tN` is `$tN` of optimized.egg. No
// name that a user chose appears, so the text is safe anywhere.

#include <span>
#include <string>
#include <vector>

#include "lowering/program/program.h"

namespace roe {

/// A line for each store, and for each value that is used more than once: `v3 = exp(t4 - max(t4))`.
std::vector<std::string> describe(const Kernel& kernel);

/// `t9 = t4 @ t5, 6 x [128, 64] @ [64, 128]`.
std::string describe(const Product& product);

/// `t9 = t4[t5], 128 of 30522`.
std::string describe(const Gather& gather);

/// A few words on a node, or on a product and the kernels that it joins.
std::string summary_of(std::span<const ProgramNode> chain);

}  // namespace roe
