#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/check/fresh_classes.h"

namespace roe {

using NodeId = std::uint32_t;

/// The expressions of one rule or command, with names resolved and sorts inferred. Forms are added
/// whole, and terms from C++ a node at a time.
///
/// Nodes are in evaluation order: each comes after its arguments. Sorts flow both ways. Tables and
/// literals fix them, and each primitive call drops the overloads that no longer fit and fixes
/// whatever the rest agree on.
class Expressions {
 public:
  /// In a query a new name is a variable; in an action it is an error.
  enum class Side : std::uint8_t { Query, Action };

  struct Node {
    enum class Kind : std::uint8_t {
      Constant,  ///< A literal, an e-class or a global.
      Variable,  ///< A variable's first appearance.
      Alias,     ///< A use of the node `subject`.
      Table,
      Primitive,
      Fresh,  ///< `unstable-fresh!`.
    };

    Kind kind;
    Span place;
    std::uint32_t subject = 0;
    std::uint32_t first_child = 0;
    std::uint32_t child_count = 0;
    Given constant = Word{0};

    [[noreturn]] void fail(const std::string& cause) const { throw error_at(place, cause); }
  };

  explicit Expressions(Context& context);

  /// Returns the root.
  NodeId add(Form form, Side side);

  NodeId add_constant(SortId sort, Given value, Span place = {});
  NodeId add_call(Symbol callee, std::span<const NodeId> arguments);
  NodeId add_table_call(TableId table, std::span<const NodeId> arguments, Span place = {});
  NodeId add_primitive_call(std::string_view name, std::span<const NodeId> arguments,
                            Span place = {});

  /// A variable that has its value from outside, such as a merge's `old`.
  NodeId add_parameter(std::string_view name, Span place, SortId sort);

  /// Makes `name` stand for a value, whatever else it means in the scope.
  void name_constant(std::string_view name, Value value) {
    variables_[name] = add_constant(value.sort, value.word);
  }

  /// Makes `name` stand for a node in what is added later.
  void bind(Symbol name, NodeId value);

  /// From now on `unstable-fn` may only name what it has named before, so that checking changes
  /// nothing in the scope.
  void keep_scope() { keeps_scope_ = true; }

  void require_sort(NodeId node, SortId sort);
  void require_same_sort(NodeId a, NodeId b);

  /// Ends inference. Throws `Error` if a primitive's overload is not determined.
  void solve();

  /// Memory that lasts as long as this does.
  std::pmr::memory_resource* arena() { return &arena_; }

  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::span<const NodeId> children(NodeId id) const {
    return std::span(children_).subspan(nodes_[id].first_child, nodes_[id].child_count);
  }

  /// `kAnySort` while it is not known. After `solve`, that is only so for an unbound variable.
  SortId sort(NodeId id) const { return links_[leader(id)].sort; }
  Primitive primitive(NodeId id) const;
  const FreshOptions& fresh(NodeId id) const { return fresh_[nodes_[id].subject]; }

 private:
  struct Candidate {
    const Overload* overload;
    std::shared_ptr<FunctionTarget> target = {};  // For `unstable-fn`.
  };

  struct PrimitiveCall {
    NodeId node;
    std::string_view name;
    std::pmr::vector<Candidate> candidates;
  };

  // A union-find of the nodes that must have one sort. Only a leader's sort counts.
  struct Link {
    NodeId parent;
    SortId sort;
  };

  // A call whose arguments are being added.
  struct Open {
    Form call;
    const TableId* table;  // Null for a primitive.
    std::size_t next;
  };

  NodeId push(const Node& node, SortId sort);
  NodeId push_call(Node node, std::span<const NodeId> arguments, SortId sort);
  NodeId leader(NodeId id) const {
    while (links_[id].parent != id) {
      id = links_[id].parent = links_[links_[id].parent].parent;
    }
    return id;
  }

  NodeId add_atom(Form form, Side side);
  NodeId add_fresh(Form call, Side side);
  NodeId add_name(Form form, Side side);
  const TableId* check_callable(Symbol callee) const;

  std::pmr::vector<Candidate> function_candidates(NodeId call);
  bool narrow(PrimitiveCall& call);
  void intern_callee(const PrimitiveCall& call);
  [[noreturn]] void fail_no_overload(const PrimitiveCall& call) const;
  std::string sort_name(SortId sort) const;
  std::string describe_unplaced(NodeId id) const;

  Context& context_;
  bool keeps_scope_ = false;
  std::array<std::byte, 16384> room_;  // Enough for most rules.
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  std::pmr::vector<Node> nodes_{&arena_};
  std::pmr::vector<NodeId> children_{&arena_};
  mutable std::pmr::vector<Link> links_{&arena_};
  std::pmr::vector<Open> open_{&arena_};
  std::pmr::vector<NodeId> done_{&arena_};
  std::pmr::unordered_map<std::string_view, NodeId, TextHash> variables_{&arena_};
  std::pmr::vector<PrimitiveCall> calls_{&arena_};
  std::pmr::vector<std::uint32_t> undecided_{&arena_};
  std::pmr::vector<SortId> call_sorts_{&arena_};  // Scratch space for one call.
  std::vector<FreshOptions> fresh_;
  std::vector<std::unique_ptr<Overload>> function_overloads_;
};

}  // namespace roe
