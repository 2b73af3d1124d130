#pragma once

#include <cstdint>

namespace roe {

/// A term's tree cost counts a subterm at every use. Its DAG cost counts each once, over all roots.
enum class ExtractionMethod : std::uint8_t {
  Tree,    ///< The least tree cost.
  Greedy,  ///< A low DAG cost for a fixed amount of work, never above that of `Tree`'s answer.
  Exact,   ///< The least DAG cost, or the least found in the time.
};

}  // namespace roe
