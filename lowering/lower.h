#pragma once

#include "lowering/program.h"
#include "lowering/tensor_graph.h"

namespace roe {

enum class ArenaUse : std::uint8_t {
  Shared,    ///< A tensor takes the place of those that are dead.
  Separate,  ///< No byte holds two tensors, and the arena has no zones. What `Shared` must equal.
};

/// Lays out, fuses and packs what the graph's outputs need.
ExecutionProgram lower(const TensorGraph& graph, ArenaUse use = ArenaUse::Shared);

}  // namespace roe
