#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "extract/formats/graph_export.h"

namespace roe {

/// Every row and value of a graph as a node. Unlike extraction, this keeps functions and subsumed
/// rows. In the class of a base value or a container, the first node is that value. A class
/// that has been inlined has no nodes.
class GraphListing {
 public:
  struct Node {
    std::string op;
    std::vector<std::size_t> children;
    std::uint64_t cost = 1;
    bool subsumed = false;
    bool extractable = true;
    std::optional<std::pair<TableId, RowId>> row = {};
    RowId position = 0;  ///< Of a row, among those that its table shows.
    /// Once an argument has been inlined: the op as it was, and each argument's text, or "" for one
    /// that is still a child.
    std::string head = {};
    std::vector<std::string> arguments = {};
  };

  struct Class {
    Value value;
    std::vector<Node> nodes = {};
    std::string names = {};
    bool is_split = false;  ///< Its first node is one row's own copy of a value or a row.
  };

  /// Gives the op of a base value or a container.
  using ValueOp = std::string (*)(const Values& values, SortId sort, Word word);

  GraphListing(const EGraph& graph, std::span<const NamedValue> roots, const ExportShape& shape,
               ValueOp value_op);

  /// By table, how many of its rows are listed.
  static std::vector<std::size_t> shown_rows(const EGraph& graph, const ExportShape& shape);

  const std::vector<Class>& classes() const { return classes_; }
  std::optional<std::size_t> find(Value value) const;
  const std::string& sort_name(std::size_t index) const {
    return graph_.values().sort(classes_[index].value.sort).name;
  }

 private:
  std::size_t include(Value value);
  void add_rows(TableId id, std::size_t most, bool splits_values);
  void split_class(std::size_t index, std::span<const std::string> tables);
  bool inline_leaves();
  void add_value_node(std::size_t index, ValueOp value_op);

  const EGraph& graph_;
  std::vector<Class> classes_;
  std::unordered_map<std::uint64_t, std::size_t> indexes_;
};

}  // namespace roe
