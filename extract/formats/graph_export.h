#pragma once

#include <optional>
#include <span>
#include <string>

#include "egraph/egraph.h"
#include "roe/extract/export_shape.h"

namespace roe {

/// A value that a name stands for. Exports mark these as the roots.
struct NamedValue {
  std::string name;
  Value value;
};

/// Says what the shape's limits leave out of the graph, or gives "".
std::string describe_omissions(const EGraph& graph, const ExportShape& shape);

/// The graph in the egraph-serialize format that egg, egglog and extraction-gym share, with
/// egglog's node ids and ops. Rows that extraction leaves out are marked `"subsumed": true` or
/// `"extractable": false`.
std::string to_serialized_json(const EGraph& graph, std::span<const NamedValue> roots,
                               const ExportShape& shape = {});

}  // namespace roe
