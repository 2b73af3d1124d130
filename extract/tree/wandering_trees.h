#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "extract/tree/cheapest_first.h"
#include "extract/tree/live_graph.h"

namespace roe {

/// A table's place in a distributive law.
enum class Role : std::uint8_t { None, Adds, Multiplies };

/// Finds a cheapest tree for each class, like `TreeExtractor`, but breaks ties for a search that
/// will start again from that tree. Of the trees that cost the same it prefers
/// those whose subterms each span few of the input's leaves, and have them in the input's order. In
/// a long sum this brings together the operands that may cancel or have a common factor, and it
/// draws two sums of the same operands towards one form. The seed decides the remaining ties.
class WanderingTrees {
 public:
  using ClassIndex = ExtractionGraph::ClassIndex;
  using NodeIndex = ExtractionGraph::NodeIndex;

  /// `costs` is as for `TreeExtractor`. With `roles`, by table, a tree is weighed as a polynomial
  /// whose leaves are all 2, in place of its cost. That weight falls when a product is multiplied
  /// out and when like terms are collected, so equal polynomials tend to one lightest form.
  WanderingTrees(const LiveGraph& live, std::span<const double> costs, std::uint32_t seed,
                 std::span<const Role> roles = {});

  /// Works until the class is settled. Returns false if it has no finite term.
  bool solve(ClassIndex root);

  /// For a settled class. The classes of its tree were settled before it.
  double cost(ClassIndex index) const { return classes_[index].cost; }
  double weight(ClassIndex index) const { return classes_[index].level.cost; }
  NodeIndex choice(ClassIndex index) const { return classes_[index].node; }

  /// The classes in the trees of settled roots, children first.
  std::vector<ClassIndex> classes_of(std::span<const ClassIndex> roots) const;

 private:
  struct Best {
    CheapestFirst<double>::Level level = {kLeftOut, 0};
    double cost = 0;
    NodeIndex node = ExtractionGraph::kNone;
    // Of the leaves in the tree, which are numbered from 1 in the input's order.
    std::uint32_t first_leaf = ~0U;
    std::uint32_t last_leaf = 0;
  };

  void offer(NodeIndex node);
  double polynomial_weight(NodeIndex node) const;

  const LiveGraph& live_;
  const ExtractionGraph& graph_;
  std::span<const Role> roles_;
  std::span<const double> costs_;
  std::uint32_t seed_;
  std::vector<Best> classes_;
  Groups parents_;
  CheapestFirst<double> search_;
};

}  // namespace roe
