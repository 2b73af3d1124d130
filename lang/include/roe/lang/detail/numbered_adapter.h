#pragma once

// Not part of the API: what `Adapter` does, for nodes that are numbered from 0.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "roe/lang/term.h"

namespace roe::detail {

class NumberedAdapter {
 public:
  using Describe = std::function<Term(std::size_t node)>;
  using Build = std::function<std::size_t(const Term& term, std::span<const std::size_t> operands)>;
  using Dominates = std::function<bool(std::size_t node, std::size_t root)>;
  using BuildBefore = std::function<std::optional<std::size_t>(
      const Term& term, std::span<const std::size_t> operands, std::size_t root)>;

  explicit NumberedAdapter(std::vector<Sort> attribute_sorts)
      : attribute_sorts_(std::move(attribute_sorts)) {}

  void add_node() { lifted_.emplace_back(); }

  Term lift(std::size_t root, const Describe& describe);
  Term operand(std::size_t node) const;
  Term leaf(std::size_t node, const Op& constructor, std::vector<Term> attributes);
  Term result(const Op& projection, std::size_t index, Term whole);
  std::vector<std::size_t> lower(std::span<const Term> roots, const Build& build);
  std::vector<std::size_t> place(std::span<const std::size_t> roots, std::span<const Term> terms,
                                 const Dominates& dominates, const BuildBefore& build);
  std::optional<std::size_t> original(const Term& term) const;

 private:
  // A call's own node; or, for a container or an attribute, the nodes within it.
  using Lowered = std::unordered_map<const TermNode*, std::vector<std::size_t>>;
  using Candidates = Lowered;  // The nodes that compute a call, wherever they are.

  std::optional<std::size_t> place_one(std::size_t root, const Term& term, Candidates& candidates,
                                       const Dominates& dominates, const BuildBefore& build) const;
  static std::vector<std::size_t> nodes_in(std::span<const Term> terms, const Lowered& lowered);
  std::optional<std::size_t> leaf_node(const Term& call) const;
  void require_node(const Term& root) const;
  std::vector<Term> intern(std::span<const Term> roots);
  bool is_interned(const Term& call) const;
  Term filled(const Term& leaf) const;
  bool is_node(const Term& call) const;

  std::vector<Sort> attribute_sorts_;
  std::vector<Op> leaf_constructors_;
  std::vector<Op> projections_;
  std::vector<std::optional<Term>> lifted_;  // By node.
  // Equal calls are one object here, so comparing them never goes deep.
  std::unordered_set<Term> interned_;
  std::unordered_set<const TermNode*> interned_nodes_;
  std::unordered_map<Term, std::vector<std::size_t>> originals_;
};

}  // namespace roe::detail
