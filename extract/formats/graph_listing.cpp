#include "extract/formats/graph_listing.h"

#include "egraph/values/value_text.h"
#include "extract/tree/live_graph.h"

namespace roe {

GraphListing::GraphListing(const EGraph& graph, std::span<const NamedValue> roots) : graph_(graph) {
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

void GraphListing::add_rows(TableId id) {
  const Table& table = graph_.table(id);
  const Schema& schema = graph_.schema(id);
  for (RowId row = 0; row < table.sealed() && !schema.hidden; ++row) {
    if (!table.is_dead(row)) {
      Node node{schema.name,
                {},
                LiveGraph::declared_cost(graph_, {id, row}),
                table.is_subsumed(row),
                schema.extractable && schema.kind != TableKind::Function,
                std::pair(id, row)};
      for (std::uint32_t column = 0; column < table.arity(); ++column) {
        node.children.push_back(include({schema.columns[column], table.value(row, column)}));
      }
      const std::size_t owner = include({schema.result(), table.result(row)});
      classes_[owner].nodes.push_back(std::move(node));
    }
  }
}

void GraphListing::add_value_node(std::size_t index) {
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

}  // namespace roe
