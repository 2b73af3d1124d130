#pragma once

#include <string>
#include <vector>

#include "rewrite/rule/query.h"

namespace roe {

/// A line for each step of a search of the whole graph, at the tables' present sizes. Where the
/// matcher chooses among atoms, the text follows the likeliest one and counts the others.
std::vector<std::string> describe_plan(const EGraph& graph, const Query& query,
                                       std::span<const std::uint32_t> live_rows);

}  // namespace roe
