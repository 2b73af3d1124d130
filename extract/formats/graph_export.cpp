#include "extract/formats/graph_export.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "extract/formats/graph_listing.h"

namespace roe {
namespace {

std::string json_string(std::string_view text) { return nlohmann::json(text).dump(); }

}  // namespace

std::string describe_omissions(const EGraph& graph, const ExportShape& shape) {
  const std::vector<std::size_t> shown = GraphListing::shown_rows(graph, shape);
  std::size_t tables = 0;
  std::size_t rows = 0;
  for (std::uint32_t index = 0; index < shown.size(); ++index) {
    if (const std::size_t live = graph.table(TableId{index}).live();
        shown[index] < live && !graph.schema(TableId{index}).hidden) {
      ++tables;
      rows += live - shown[index];
    }
  }
  return rows == 0 ? ""
                   : fmt::format("{} row{} of {} table{}", rows, rows == 1 ? "" : "s", tables,
                                 tables == 1 ? "" : "s");
}

std::string to_serialized_json(const EGraph& graph, std::span<const NamedValue> roots,
                               const ExportShape& shape) {
  const GraphListing listing(graph, roots, shape);
  std::vector<std::string> nodes;
  std::vector<std::string> root_ids;
  std::vector<std::string> class_data;
  for (std::size_t index = 0; index < listing.classes().size(); ++index) {
    const GraphListing::Class& listed = listing.classes()[index];
    if (listed.nodes.empty()) {
      continue;
    }
    const std::string id = json_string(fmt::format("{}-{}", listing.sort_name(index), index));
    for (std::size_t position = 0; position < listed.nodes.size(); ++position) {
      const GraphListing::Node& node = listed.nodes[position];
      nodes.push_back(fmt::format(
          R"("{}.{}": {{"op": {}, "children": [{}], "eclass": {}, "cost": {}.0, "subsumed": {}{}}})",
          index, position, json_string(node.op),
          node.children.empty() ? ""
                                : fmt::format(R"("{}.0")", fmt::join(node.children, R"(.0", ")")),
          id, node.cost, node.subsumed, node.extractable ? "" : R"(, "extractable": false)"));
    }
    class_data.push_back(
        fmt::format(R"({}: {{"type": {}{}}})", id, json_string(listing.sort_name(index)),
                    listed.names.empty() ? "" : R"(, "let": )" + json_string(listed.names)));
    if (!listed.names.empty()) {
      root_ids.push_back(id);
    }
  }
  return fmt::format(
      "{{\"nodes\": {{\n  {}\n}},\n\"root_eclasses\": [{}],\n\"class_data\": {{\n  {}\n}}}}\n",
      fmt::join(nodes, ",\n  "), fmt::join(root_ids, ", "), fmt::join(class_data, ",\n  "));
}

}  // namespace roe
