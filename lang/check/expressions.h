#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/check/scope.h"

namespace roe {

using NodeId = std::uint32_t;

/// The expressions of one rule or command, with names resolved and sorts inferred.
///
/// Nodes are in evaluation order, so the nodes of one expression are a run that ends at its root.
/// Sorts flow both ways: tables and literals fix them, and each primitive call drops the overloads
/// that no longer fit and fixes whatever the rest agree on.
class Expressions {
 public:
  /// In a query a new name is a variable; in an action it is an error.
  enum class Side : std::uint8_t { Query, Action };

  struct Node {
    enum class Kind : std::uint8_t {
      Constant,  ///< A literal or a global.
      Variable,  ///< A variable's first appearance.
      Alias,     ///< A use of the node `subject`.
      Table,
      Primitive,
      Fresh,  ///< `unstable-fresh!`.
    };

    Kind kind;
    Form form;
    std::uint32_t subject = 0;
    std::uint32_t first_child = 0;
    std::uint32_t child_count = 0;
    Given constant = Word{0};
  };

  explicit Expressions(Context& context);

  /// Returns the root.
  NodeId add(Form form, Side side);

  /// A variable that has its value from outside, such as a merge's `old`.
  NodeId add_parameter(std::string_view name, Form place, SortId sort);

  /// Makes `name` stand for a node in what is added later.
  void bind(Form name, NodeId value);

  void require_sort(NodeId node, SortId sort);
  void require_same_sort(NodeId a, NodeId b);

  /// Ends inference. Throws `Error` if a primitive's overload is not determined.
  void solve();

  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::span<const NodeId> children(NodeId id) const {
    return std::span(children_).subspan(nodes_[id].first_child, nodes_[id].child_count);
  }

  /// After `solve`. Only a variable that nothing binds has `kAnySort`.
  SortId sort(NodeId id) const { return sorts_[links_.leader(id)]; }
  Primitive primitive(NodeId id) const;

 private:
  struct Candidate {
    const Overload* overload;
    std::shared_ptr<FunctionTarget> target = {};  // For `unstable-fn`.
  };

  struct PrimitiveCall {
    NodeId node;
    std::pmr::vector<Candidate> candidates;
  };

  NodeId push(Node node, SortId sort);
  NodeId add_atom(Form form, Side side);
  bool is_fresh(Form call) const;
  NodeId add_fresh(Form call, Side side);
  NodeId add_name(Form form, Side side);
  void check_variable_name(Form name) const;
  const TableId* check_callable(Form call) const;
  NodeId add_call(Form form, const TableId* table, std::span<const NodeId> arguments);
  NodeId add_table_call(Node node, TableId table);
  NodeId add_primitive_call(Node node);

  std::pmr::vector<Candidate> function_candidates(Form form);
  bool narrow(PrimitiveCall& call);
  void intern_callee(const PrimitiveCall& call);
  [[noreturn]] void fail_no_overload(const PrimitiveCall& call) const;
  std::string sort_name(SortId sort) const;

  // A call whose arguments are being added.
  struct Open {
    Form call;
    const TableId* table;  // Null for a primitive.
    std::size_t next;
  };

  Context& context_;
  std::array<std::byte, 8192> room_;  // Enough for most rules.
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  Buffer<Node> nodes_;
  Buffer<NodeId> children_;
  UnionFind links_;       // Nodes that must have one sort.
  Buffer<SortId> sorts_;  // Of the leaders.
  std::pmr::vector<Open> open_{&arena_};
  std::pmr::vector<NodeId> done_{&arena_};
  std::pmr::unordered_map<std::string_view, NodeId, TextHash> variables_{&arena_};
  std::pmr::vector<PrimitiveCall> calls_{&arena_};
  std::pmr::vector<std::uint32_t> undecided_{&arena_};
  std::pmr::vector<SortId> call_sorts_{&arena_};  // Scratch space for one call.
  std::vector<std::unique_ptr<Overload>> function_overloads_;
};

}  // namespace roe
