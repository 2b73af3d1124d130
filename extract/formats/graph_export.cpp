#include "extract/formats/graph_export.h"

#include <fmt/core.h>

#include <vector>

#include "extract/formats/egglog_ops.h"
#include "extract/formats/graph_listing.h"
#include "support/json_writer.h"

namespace roe {
namespace {

// Writes a listing with the ids that egglog gives, which its clients take apart.
class ListingWriter {
 public:
  ListingWriter(const EGraph& graph, const GraphListing& listing)
      : graph_(graph), listing_(listing), ids_(listing.classes().size()) {
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      if (const GraphListing::Class& listed = listing.classes()[index]; !listed.nodes.empty()) {
        shown_.push_back(index);
        ids_[index].of_class = fmt::format("{}-{}", type_of(index), index);
        ids_[index].of_first_node = node_id(index, listed.nodes.front());
      }
    }
  }

  void write(std::span<const NamedValue> roots, JsonWriter& json) const {
    const auto nodes = json.members(shown_, [&](std::size_t index) { write_nodes(index, json); });
    const auto root_classes = json.each(roots, [&](const NamedValue& root) {
      json.write(ids_[listing_.find(root.value).value_or(0)].of_class);
    });
    const auto class_data = json.members(shown_, [&](std::size_t index) {
      const std::string& names = listing_.classes()[index].names;
      const auto fields = [&] {
        json.object({{"type", type_of(index)}, {"let", names, !names.empty()}});
      };
      json.break_line();
      json.field({ids_[index].of_class, fields});
    });
    json.object({{"nodes", nodes}, {"root_eclasses", root_classes}, {"class_data", class_data}});
  }

 private:
  struct Ids {
    std::string of_class;
    std::string of_first_node;
  };

  // The sort of a relation `r` is `@r` in roe, and `@rSort` in egglog.
  std::string type_of(std::size_t index) const {
    const GraphListing::Node& first = listing_.classes()[index].nodes.front();
    const bool is_fact = first.row && graph_.schema(first.row->first).kind == TableKind::Relation;
    return listing_.sort_name(index) + (is_fact ? "Sort" : "");
  }

  std::string node_id(std::size_t index, const GraphListing::Node& node) const {
    const GraphListing::Class& listed = listing_.classes()[index];
    if (node.row) {
      const bool is_copy = listed.is_split && &node == listed.nodes.data();
      return fmt::format("{}function-{}-{}", is_copy ? fmt::format("split-{}-", index) : "",
                         node.position, graph_.schema(node.row->first).name);
    }
    if (graph_.values().sort(listed.value.sort).is_class()) {
      return "dummy-" + ids_[index].of_class;
    }
    return (listed.is_split ? "split-0-primitive-" : "primitive-") + ids_[index].of_class;
  }

  void write_nodes(std::size_t index, JsonWriter& json) const {
    const auto first_node = [&](std::size_t child) { json.write(ids_[child].of_first_node); };
    for (const GraphListing::Node& node : listing_.classes()[index].nodes) {
      const auto fields = [&] {
        json.object({{"op", node.op},
                     {"children", json.each(node.children, first_node)},
                     {"eclass", ids_[index].of_class},
                     {"cost", static_cast<double>(node.cost)},
                     {"subsumed", node.subsumed},
                     {"extractable", false, !node.extractable}});
      };
      json.break_line();
      json.field({node_id(index, node), fields});
    }
  }

  const EGraph& graph_;
  const GraphListing& listing_;
  std::vector<Ids> ids_;            // By class.
  std::vector<std::size_t> shown_;  // The classes that have nodes.
};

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
  const GraphListing listing(graph, roots, shape, egglog_op);
  const ListingWriter writer(graph, listing);
  return json_text([&](JsonWriter& json) { writer.write(roots, json); }) + '\n';
}

}  // namespace roe
