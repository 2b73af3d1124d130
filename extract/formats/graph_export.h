#pragma once

#include <optional>
#include <span>
#include <string>

#include "egraph/egraph.h"

namespace roe {

/// A value that a name stands for. Exports mark these as the roots.
struct NamedValue {
  std::string name;
  Value value;
};

/// How much of a graph an export shows, and in what shape. These are egglog's options.
struct ExportShape {
  std::optional<std::size_t> most_tables = {};  ///< The first ones that have rows.
  std::optional<std::size_t> most_rows = {};    ///< Of each table, oldest first.
  /// Each row of a function whose value is no class gets a class of its own, with that value.
  bool splits_values = false;
  /// This many times, each class that is one node with no children moves into its users' names.
  std::size_t inlinings = 0;
};

/// Says what the shape's limits leave out of the graph, or gives "".
std::string describe_omissions(const EGraph& graph, const ExportShape& shape);

/// The graph in the egraph-serialize format that egg, egglog and extraction-gym share. Rows that
/// extraction leaves out are marked `"subsumed": true` or `"extractable": false`.
std::string to_serialized_json(const EGraph& graph, std::span<const NamedValue> roots,
                               const ExportShape& shape = {});

}  // namespace roe
