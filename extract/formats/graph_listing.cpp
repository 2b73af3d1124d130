#include "extract/formats/graph_listing.h"

#include <algorithm>
#include <utility>

#include "egraph/values/value_text.h"
#include "extract/tree/live_graph.h"
#include "extract/tree/tree_extractor.h"

namespace roe {
namespace {

// Gives the node the name that egraph-serialize would: `f(10, ·)`.
void inline_arguments(GraphListing::Node& node, std::span<const GraphListing::Node* const> leaves) {
  if (std::ranges::none_of(node.children, [&](std::size_t child) { return leaves[child]; })) {
    return;
  }
  if (node.arguments.empty()) {
    node.head = node.op;
    node.arguments.resize(node.children.size());
  }
  std::vector<std::size_t> kept;
  auto child = node.children.begin();
  node.op = node.head + '(';
  for (std::string& argument : node.arguments) {
    if (argument.empty()) {
      if (const GraphListing::Node* leaf = leaves[*child]) {
        argument = leaf->op;
        node.cost = add_costs(node.cost, leaf->cost);
        node.extractable = node.extractable && leaf->extractable && !leaf->subsumed;
      } else {
        kept.push_back(*child);
      }
      ++child;
    }
    node.op +=
        (argument.empty() ? "·" : argument) + (&argument == &node.arguments.back() ? ")" : ", ");
  }
  node.children = std::move(kept);
}

}  // namespace

std::vector<std::size_t> GraphListing::shown_rows(const EGraph& graph, const ExportShape& shape) {
  std::vector<std::size_t> shown(graph.table_count());
  std::size_t room = shape.most_tables.value_or(shown.size());
  for (std::uint32_t index = 0; index < shown.size() && room != 0; ++index) {
    const std::size_t live = graph.table(TableId{index}).live();
    if (live != 0 && !graph.schema(TableId{index}).hidden) {
      shown[index] = std::min(live, shape.most_rows.value_or(live));
      --room;
    }
  }
  return shown;
}

GraphListing::GraphListing(const EGraph& graph, std::span<const NamedValue> roots,
                           const ExportShape& shape, ValueOp value_op)
    : graph_(graph) {
  const std::vector<std::size_t> shown = shown_rows(graph, shape);
  for (std::uint32_t index = 0; index < graph.table_count(); ++index) {
    add_rows(TableId{index}, shown[index], shape.splits_values);
  }
  for (std::size_t index = 0, end = classes_.size(); index < end; ++index) {
    split_class(index, shape.split_tables);
  }
  for (const auto& [name, value] : roots) {
    const std::size_t index = include(value);
    std::string& names = classes_[index].names;
    names += names.empty() ? name : ", " + name;
  }
  for (std::size_t next = 0; next != classes_.size();) {
    add_value_node(next++, value_op);
  }
  if (shape.rename) {
    for (Class& listed : classes_) {
      for (Node& node : listed.nodes) {
        node.op = shape.rename(node.op);
      }
    }
  }
  std::size_t rounds = 0;
  while (rounds < shape.inlinings && inline_leaves()) {
    ++rounds;
  }
}

void GraphListing::split_class(std::size_t index, std::span<const std::string> tables) {
  std::vector<Node>& nodes = classes_[index].nodes;
  const auto found = std::ranges::find_first_of(nodes, tables, {}, &Node::op);
  const Value value = classes_[index].value;
  if (found == nodes.end() || !graph_.values().sort(value.sort).is_class()) {
    return;
  }
  const Node shared = std::move(*found);
  nodes.erase(found);
  for (Node& other : std::exchange(nodes, {shared})) {
    classes_.push_back({.value = value, .nodes = {shared, std::move(other)}, .is_split = true});
  }
}

// Returns true if it inlined a leaf. Long names are not inlined: they could double each round.
bool GraphListing::inline_leaves() {
  constexpr std::size_t kLongestInlined = 1024;
  std::vector<const Node*> leaves(classes_.size());
  for (const Class& user : classes_) {
    for (const Node& node : user.nodes) {
      for (const std::size_t child : node.children) {
        if (const std::vector<Node>& nodes = classes_[child].nodes;
            nodes.size() == 1 && nodes[0].children.empty() &&
            nodes[0].op.size() <= kLongestInlined) {
          leaves[child] = nodes.data();
        }
      }
    }
  }
  for (Class& user : classes_) {
    for (Node& node : user.nodes) {
      inline_arguments(node, leaves);
    }
  }
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    if (leaves[index] != nullptr && classes_[index].names.empty()) {
      classes_[index].nodes.clear();
    }
  }
  return std::ranges::any_of(leaves, std::identity());
}

std::optional<std::size_t> GraphListing::find(Value value) const {
  const auto found = indexes_.find(value.key());
  return found != indexes_.end() ? std::optional(found->second) : std::nullopt;
}

std::size_t GraphListing::include(Value value) {
  const auto [entry, is_new] = indexes_.try_emplace(value.key(), classes_.size());
  if (is_new) {
    classes_.push_back({value});
  }
  return entry->second;
}

void GraphListing::add_rows(TableId id, std::size_t most, bool splits_values) {
  const Table& table = graph_.table(id);
  const Schema& schema = graph_.schema(id);
  for (RowId row = 0, position = 0; position != most; ++row) {
    if (!table.is_dead(row)) {
      Node node{schema.name,
                {},
                LiveGraph::declared_cost(graph_, {id, row}),
                table.is_subsumed(row),
                schema.extractable && schema.kind != TableKind::Function,
                std::pair(id, row),
                position++};
      for (std::uint32_t column = 0; column < table.arity(); ++column) {
        node.children.push_back(include({schema.columns[column], table.value(row, column)}));
      }
      const Value result{schema.result(), table.result(row)};
      const bool is_split = splits_values && !graph_.values().sort(result.sort).is_class();
      const std::size_t owner = is_split ? classes_.size() : include(result);
      if (is_split) {
        classes_.push_back({.value = result, .is_split = true});
      }
      classes_[owner].nodes.push_back(std::move(node));
    }
  }
}

void GraphListing::add_value_node(std::size_t index, ValueOp value_op) {
  const Values& values = graph_.values();
  const auto [sort, word] = classes_[index].value;
  Node node{"[...]", {}, 1, true};  // Stands in for the rows of a class that shows none.
  if (values.sort(sort).is_container()) {
    node = {value_op(values, sort, word), {}, 0};
    for_each_element(values, sort, word, [&](SortId element_sort, Word element) {
      node.children.push_back(include({element_sort, element}));
    });
  } else if (!values.sort(sort).is_class()) {
    node = {value_op(values, sort, word), {}};
  } else if (!classes_[index].nodes.empty()) {
    return;
  }
  classes_[index].nodes.insert(classes_[index].nodes.begin(), std::move(node));
}

}  // namespace roe
