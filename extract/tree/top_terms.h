#pragma once

#include <functional>
#include <vector>

#include "extract/tree/term_space.h"

namespace roe {

/// How two different choices of nodes can spell the same term.
struct Repeats {
  /// The order of this node's children does not matter, and equal ones are next to each other.
  std::function<bool(ExtractionGraph::NodeIndex)> is_unordered = {};

  /// Two nodes may have the same label and children, as in a graph that is not congruent.
  bool of_nodes = false;
};

/// Up to `most` distinct terms of a class, cheapest first by tree cost; the first is `best`. Throws
/// `Error` if they need several million subterms.
std::vector<TermSpace::Id> top_terms(TermSpace& space, ExtractionGraph::ClassIndex root,
                                     std::size_t most, const Repeats& repeats);

}  // namespace roe
