#pragma once

// Cuts a circuit into small ones that can be optimized apart, and puts them together again.

#include <cstddef>
#include <vector>

#include "circuit.h"

namespace circuit {

/// Consecutive gates of a whole circuit. Its `circuit` may be replaced by any equivalent one.
struct Window {
  Circuit circuit;
  std::vector<Literal> inputs;   ///< What each input of `circuit` is in the whole.
  std::vector<Literal> outputs;  ///< The gates that the rest of the whole uses.
};

/// Each window has `size` gates, but for the last, and uses only the windows before it.
std::vector<Window> split(const Circuit& whole, std::size_t size);

/// `whole` with the gates of the windows that `split` made of it.
Circuit join(const Circuit& whole, const std::vector<Window>& windows);

}  // namespace circuit
