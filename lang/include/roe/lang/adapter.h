#pragma once

// The way from a compiler's own IR to terms and back. It keeps sharing, and does not recurse.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "roe/lang/attribute_map.h"
#include "roe/lang/detail/numbered_adapter.h"
#include "roe/lang/term.h"

namespace roe {

/// `Node` is a handle on a value of the IR, such as a pointer or an index. An adapter remembers
/// each node that it has lifted, so use a new one once those nodes have changed.
template <class Node, class Hash = std::hash<Node>>
class Adapter {
 public:
  /// Terms of every class sort are nodes of the IR, but for those of `attribute_sorts`, such as a
  /// sort of types.
  explicit Adapter(std::vector<Sort> attribute_sorts = {}) : core_(std::move(attribute_sorts)) {}

  /// The term for `root`. `describe(node)` is called once for each node that is reached. It returns
  /// the node's term, with `operand` in the place of each operand, or returns `opaque`. Throws
  /// `Error` if a node is its own operand, at any distance.
  template <class Describe>
  Term lift(const Node& root, Describe&& describe) {
    return core_.lift(number(root), [&](std::size_t at) -> Term { return describe(node(at)); });
  }

  /// For `describe`: stands for the term of another node.
  Term operand(const Node& other) { return core_.operand(number(other)); }

  /// A leaf that rules cannot look into, and that is lowered to `leaf` itself.
  Term opaque(const Node& leaf, const Sort& sort) { return sort.opaque()(number(leaf)); }

  /// The same with attributes that rules can read, such as its type. The term is
  /// `(constructor number attributes...)`, and the constructor may serve nothing else.
  Term opaque(const Node& leaf, const Op& constructor, std::vector<Term> attributes) {
    return core_.leaf(number(leaf), constructor, std::move(attributes));
  }

  /// For `describe`: the term `(projection index whole)`, for one result of an op that has several.
  /// Any one of those results stands for the whole op, in `original` and in what `build` gives.
  Term result(const Op& projection, std::size_t index, Term whole) {
    return core_.result(projection, index, std::move(whole));
  }

  /// The node for `root`. `build(term, operands)` is called once for each distinct subterm that is
  /// not opaque, operands first, and returns its node. It finds attributes in `term`; `operands`
  /// has the nodes for the other arguments in order, those within containers too.
  template <class Build>
  Node lower(const Term& root, Build&& build) {
    return lower(std::vector{root}, build).front();
  }

  /// The same for several roots, which share what they have in common.
  template <class Build>
  std::vector<Node> lower(const std::vector<Term>& roots, Build&& build) {
    std::vector<Node> operands;
    const auto build_numbered = [&](const Term& term, std::span<const std::size_t> numbers) {
      gather(numbers, operands);
      return number(build(term, std::span<const Node>(operands)));
    };
    std::vector<Node> lowered;
    gather(core_.lower(roots, build_numbered), lowered);
    return lowered;
  }

  /// For an IR in SSA form: a node to replace each of `roots`, which were lifted, by its term. List
  /// a root after those that dominate it.
  ///
  /// An old node, or one built for an earlier root, is used only if `dominates(node, root)`. For
  /// any other subterm, `build(term, operands, root)` makes a node just before the root, or gives
  /// nothing to refuse. The answer is the root itself if its term has not changed, if `build`
  /// refuses, or if it needs a leaf that does not dominate it. Nodes that were built for it by then
  /// may have no use.
  template <class Dominates, class Build>
  std::vector<Node> place(const std::vector<Node>& roots, const std::vector<Term>& terms,
                          Dominates&& dominates, Build&& build) {
    std::vector<std::size_t> numbered_roots;
    numbered_roots.reserve(roots.size());
    for (const Node& root : roots) {
      numbered_roots.push_back(number(root));
    }
    std::vector<Node> operands;
    const auto build_numbered = [&](const Term& term, std::span<const std::size_t> numbers,
                                    std::size_t root) -> std::optional<std::size_t> {
      gather(numbers, operands);
      const std::optional<Node> built = build(term, std::span<const Node>(operands), node(root));
      return built ? std::optional(number(*built)) : std::nullopt;
    };
    const auto dominates_numbered = [&](std::size_t at, std::size_t root) -> bool {
      return dominates(node(at), node(root));
    };
    std::vector<Node> placed;
    gather(core_.place(numbered_roots, terms, dominates_numbered, build_numbered), placed);
    return placed;
  }

  /// For `build`: a node that was lifted to this very term, to reuse what has not changed.
  std::optional<Node> original(const Term& term) const {
    const std::optional<std::size_t> at = core_.original(term);
    return at ? std::optional(node(*at)) : std::nullopt;
  }

 private:
  std::size_t number(const Node& handle) {
    const auto [entry, is_new] = numbers_.try_emplace(handle, nodes_.size());
    if (is_new) {
      nodes_.push_back(handle);
      core_.add_node();
    }
    return entry->second;
  }

  Node node(std::size_t at) const { return nodes_[at]; }

  void gather(std::span<const std::size_t> numbers, std::vector<Node>& found) const {
    found.clear();
    found.reserve(numbers.size());
    for (const std::size_t at : numbers) {
      found.push_back(node(at));
    }
  }

  detail::NumberedAdapter core_;
  std::unordered_map<Node, std::size_t, Hash> numbers_;
  std::vector<Node> nodes_;
};

}  // namespace roe
