#pragma once

#include <string>

namespace roe::cli {

/// Lays a graph out with Graphviz's `dot`, from the path. Throws `Error` if that is missing or
/// fails.
std::string render_svg(const std::string& dot);

}  // namespace roe::cli
