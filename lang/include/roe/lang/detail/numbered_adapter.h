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

  explicit NumberedAdapter(std::vector<Sort> attribute_sorts)
      : attribute_sorts_(std::move(attribute_sorts)) {}

  void add_node() { lifted_.emplace_back(); }

  Term lift(std::size_t root, const Describe& describe);
  Term operand(std::size_t node) const;
  std::vector<std::size_t> lower(std::span<const Term> roots, const Build& build);
  std::optional<std::size_t> original(const Term& term) const;

 private:
  std::vector<Term> intern(std::span<const Term> roots);
  bool is_interned(const Term& call) const;
  Term filled(const Term& leaf) const;
  bool is_node(const Term& call) const;

  std::vector<Sort> attribute_sorts_;
  std::vector<std::optional<Term>> lifted_;  // By node.
  // Equal calls are one object here, so comparing them never goes deep.
  std::unordered_set<Term> interned_;
  std::unordered_set<const TermNode*> interned_nodes_;
  std::unordered_map<Term, std::size_t> originals_;
};

}  // namespace roe::detail
