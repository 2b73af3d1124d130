#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "egraph/values/word.h"
#include "extract/tree/groups.h"
#include "support/buffer.h"

namespace roe {

/// The cost of a node that may not be chosen.
inline constexpr double kLeftOut = std::numeric_limits<double>::infinity();

/// What extractors work on: nodes whose children are classes, both numbered densely from 0.
class ExtractionGraph {
 public:
  using ClassIndex = std::uint32_t;
  using NodeIndex = std::uint32_t;
  static constexpr std::uint32_t kNone = ~0U;

  ClassIndex add_class() { return class_count_++; }

  /// Children are given first, and belong to the next node that is added. Of two terms that tie,
  /// the one with the smaller label wins.
  void add_child(ClassIndex child) { children_.push_back(child); }
  NodeIndex add_node(ClassIndex owner, std::uint32_t label) {
    nodes_.push_back({owner, label, to_u32(children_.size())});
    return node_count() - 1;
  }

  /// Room for nodes that have `arity` children each, which `add_written` then takes in.
  struct Node {
    ClassIndex owner;
    std::uint32_t label;
    std::uint32_t children_end;
  };
  std::pair<Node*, ClassIndex*> make_room(std::size_t nodes, std::size_t arity) {
    nodes_.reserve(nodes_.size() + nodes);
    children_.reserve(children_.size() + nodes * arity);
    return {nodes_.end(), children_.end()};
  }
  void add_written(std::size_t nodes, std::size_t arity) {
    nodes_.extend(nodes);
    children_.extend(nodes * arity);
  }

  void clear() {
    class_count_ = 0;
    nodes_.resize(1);
    children_.clear();
  }

  void set_label(NodeIndex node, std::uint32_t label) { nodes_[node + 1].label = label; }

  std::uint32_t class_count() const { return class_count_; }
  std::uint32_t node_count() const { return to_u32(nodes_.size() - 1); }
  std::size_t child_count() const { return children_.size(); }
  ClassIndex owner(NodeIndex node) const { return nodes_[node + 1].owner; }
  std::uint32_t label(NodeIndex node) const { return nodes_[node + 1].label; }
  std::span<const ClassIndex> children(NodeIndex node) const {
    return {children_.data() + nodes_[node].children_end,
            children_.data() + nodes_[node + 1].children_end};
  }

  void prefetch(NodeIndex node) const { __builtin_prefetch(&nodes_[node + 1]); }

  Groups nodes_by_class() const {
    return {class_count_, [this](const auto& add) {
              for (NodeIndex node = 0; node < node_count(); ++node) {
                add(owner(node), node);
              }
            }};
  }

  /// For each class, the nodes of which it is a child. `groups` lends its memory.
  Groups nodes_by_child(Groups groups = {}) const {
    groups.assign(class_count_, [this](const auto& add) {
      for (NodeIndex node = 0, end = node_count(); node < end; ++node) {
        for (const ClassIndex child : children(node)) {
          add(child, node);
        }
      }
    });
    return groups;
  }

 private:
  std::uint32_t class_count_ = 0;
  Buffer<Node> nodes_{1, {}};  // The first only says where the children start.
  Buffer<ClassIndex> children_;
};

}  // namespace roe
