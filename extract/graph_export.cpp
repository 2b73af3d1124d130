#include "extract/graph_export.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "egraph/value_text.h"
#include "extract/live_graph.h"

namespace roe {
namespace {

// Every row and value as a node. Unlike extraction, this keeps functions and subsumed rows.
class Listing {
 public:
  struct Node {
    std::string op;
    std::vector<std::size_t> children;
    std::uint64_t cost = 1;
    bool subsumed = false;
    bool extractable = true;
  };

  struct Class {
    Value value;
    std::vector<Node> nodes = {};
    std::string names = {};
  };

  Listing(const EGraph& graph, std::span<const NamedValue> roots) : graph_(graph) {
    for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
      add_rows(TableId{index});
    }
    for (const auto& [name, value] : roots) {
      const std::size_t index = include(value);
      std::string& names = classes_[index].names;
      names += names.empty() ? name : ", " + name;
    }
    for (std::size_t next = 0; next != classes_.size();) {
      add_value_node(next++);
    }
  }

  const std::vector<Class>& classes() const { return classes_; }
  const std::string& sort_name(std::size_t index) const {
    return graph_.values().sort(classes_[index].value.sort).name;
  }

 private:
  std::size_t include(Value value) {
    const auto [entry, is_new] = indexes_.try_emplace({value.sort, value.word}, classes_.size());
    if (is_new) {
      classes_.push_back({value});
    }
    return entry->second;
  }

  void add_rows(TableId id) {
    const Table& table = graph_.table(id);
    const Schema& schema = graph_.schema(id);
    for (RowId row = 0; row < table.sealed() && !schema.hidden; ++row) {
      if (!table.is_dead(row)) {
        Node node{schema.name,
                  {},
                  LiveGraph::declared_cost(graph_, {id, row}),
                  table.is_subsumed(row),
                  schema.extractable && schema.kind != TableKind::Function};
        for (std::uint32_t column = 0; column < table.arity(); ++column) {
          node.children.push_back(include({schema.columns[column], table.value(row, column)}));
        }
        const std::size_t owner = include({schema.result(), table.result(row)});
        classes_[owner].nodes.push_back(std::move(node));
      }
    }
  }

  void add_value_node(std::size_t index) {
    const Values& values = graph_.values();
    const auto [sort, word] = classes_[index].value;
    Node node{"[...]", {}, 1, true};  // Stands in for the rows of a class that has lost them all.
    if (values.sort(sort).is_container()) {
      node = {container_head(values, sort, word), {}, 0};
      for_each_element(values, sort, word, [&](SortId element_sort, Word element) {
        node.children.push_back(include({element_sort, element}));
      });
    } else if (!values.sort(sort).is_class()) {
      node = {base_value_text(values, sort, word), {}};
    } else if (!classes_[index].nodes.empty()) {
      return;
    }
    classes_[index].nodes.insert(classes_[index].nodes.begin(), std::move(node));
  }

  const EGraph& graph_;
  std::vector<Class> classes_;
  std::map<std::pair<SortId, Word>, std::size_t> indexes_;
};

std::string json_string(std::string_view text) { return nlohmann::json(text).dump(); }

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '&') {
      quoted += "&amp;";
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace

std::string to_serialized_json(const EGraph& graph, std::span<const NamedValue> roots) {
  const Listing listing(graph, roots);
  std::vector<std::string> nodes;
  std::vector<std::string> root_ids;
  std::vector<std::string> class_data;
  for (std::size_t index = 0; index < listing.classes().size(); ++index) {
    const Listing::Class& listed = listing.classes()[index];
    const std::string id = json_string(fmt::format("{}-{}", listing.sort_name(index), index));
    for (std::size_t position = 0; position < listed.nodes.size(); ++position) {
      const Listing::Node& node = listed.nodes[position];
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

std::string to_dot(const EGraph& graph, std::span<const NamedValue> roots) {
  const Listing listing(graph, roots);
  std::string clusters = "digraph egraph {\n  compound=true\n  node [shape=box style=rounded]\n";
  std::string edges;
  for (std::size_t index = 0; index < listing.classes().size(); ++index) {
    const Listing::Class& listed = listing.classes()[index];
    clusters +=
        fmt::format("  subgraph cluster_{} {{\n    style=dashed\n    label={}\n", index,
                    dot_string(listed.names.empty() ? listing.sort_name(index) : listed.names));
    for (std::size_t position = 0; position < listed.nodes.size(); ++position) {
      const Listing::Node& node = listed.nodes[position];
      clusters += fmt::format("    n{}_{} [label={}{}]\n", index, position, dot_string(node.op),
                              node.subsumed ? " color=gray fontcolor=gray" : "");
      for (std::size_t argument = 0; argument < node.children.size(); ++argument) {
        const std::size_t child = node.children[argument];
        edges +=
            fmt::format("  n{}_{} -> n{}_0 [taillabel={}{}]\n", index, position, child, argument,
                        child == index ? "" : fmt::format(" lhead=cluster_{}", child));
      }
    }
    clusters += "  }\n";
  }
  return clusters + edges + "}\n";
}

}  // namespace roe
