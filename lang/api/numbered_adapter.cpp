#include "roe/lang/detail/numbered_adapter.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/api/term_parts.h"
#include "lang/api/term_text.h"

namespace roe::detail {
namespace {

// An operand that has not been lifted yet is a variable whose bits are its number plus one.
std::optional<std::size_t> awaited_node(const Term& term) {
  const bool waits = term.kind() == Term::Kind::Variable && Access::bits(term) != 0;
  return waits ? std::optional(Access::bits(term) - 1) : std::nullopt;
}

Error foreign_term(const Term& term) {
  return Error(fmt::format("{} did not come from this adapter", brief(term)));
}

}  // namespace

Term NumberedAdapter::operand(std::size_t node) const {
  const std::optional<Term>& lifted = lifted_[node];
  return lifted ? *lifted : Access::text(Term::Kind::Variable, "operand", node + 1);
}

Term NumberedAdapter::lift(std::size_t root, const Describe& describe) {
  std::unordered_map<std::size_t, Term> open;  // Described, and waiting for their operands.
  std::vector<std::size_t> pending = {root};
  const auto await = [&](const Term& term) {
    if (const std::optional<std::size_t> node = awaited_node(term)) {
      if (*node >= lifted_.size()) {
        throw foreign_term(term);
      }
      if (open.contains(*node)) {
        throw Error("the IR has a cycle; lift one of its nodes, such as a phi, as opaque");
      }
      pending.push_back(*node);
    }
  };
  while (!pending.empty()) {
    const std::size_t node = pending.back();
    if (lifted_[node]) {
      pending.pop_back();
    } else if (const auto found = open.find(node); found != open.end()) {
      const Term term = intern({&found->second, 1}).front();
      open.erase(found);
      originals_.try_emplace(term, node);
      lifted_[node] = term;
    } else {
      const Term& described = open.emplace(node, describe(node)).first->second;
      const auto first = static_cast<std::ptrdiff_t>(pending.size());
      std::unordered_set<const TermNode*> seen;
      await(described);
      for_each_call(
          described,
          [&](const Term& call) {
            return is_interned(call) ||
                   (Access::may_be_shared(call) && !seen.insert(Access::node(call)).second);
          },
          [&](const Term& call) { std::ranges::for_each(call.args(), await); });
      std::reverse(pending.begin() + first, pending.end());
    }
  }
  return operand(root);
}

bool NumberedAdapter::is_interned(const Term& call) const {
  return interned_nodes_.contains(Access::node(call));
}

Term NumberedAdapter::filled(const Term& leaf) const {
  const std::optional<std::size_t> node = awaited_node(leaf);
  if (!node) {
    return leaf;
  }
  if (*node < lifted_.size()) {
    if (const std::optional<Term>& lifted = lifted_[*node]) {
      return *lifted;
    }
  }
  throw foreign_term(leaf);
}

std::vector<Term> NumberedAdapter::intern(std::span<const Term> roots) {
  std::unordered_map<const TermNode*, Term> twins;
  const auto twin_of = [&](const Term& term) {
    return term.kind() != Term::Kind::Call || is_interned(term) ? filled(term)
                                                                : twins.at(Access::node(term));
  };
  const auto make_twin = [&](const Term& call) {
    std::vector<Term> arguments(call.args().size());
    std::ranges::transform(call.args(), arguments.begin(), twin_of);
    const Term& twin = *interned_.insert(call.op()(std::move(arguments))).first;
    interned_nodes_.insert(Access::node(twin));
    twins.emplace(Access::node(call), twin);
  };
  std::vector<Term> interned;
  interned.reserve(roots.size());
  for (const Term& root : roots) {
    for_each_call(
        root,
        [&](const Term& call) { return is_interned(call) || twins.contains(Access::node(call)); },
        make_twin);
    interned.push_back(twin_of(root));
  }
  return interned;
}

bool NumberedAdapter::is_node(const Term& call) const {
  const std::optional<Sort>& sort = Access::data(call.op()).result;
  return sort && sort->is_class() && std::ranges::count(attribute_sorts_, *sort) == 0;
}

std::vector<std::size_t> NumberedAdapter::lower(std::span<const Term> roots, const Build& build) {
  const std::vector<Term> interned = intern(roots);
  // A call's own node; or, for a container or an attribute, the nodes within it.
  std::unordered_map<const TermNode*, std::vector<std::size_t>> nodes;
  const auto nodes_in = [&](std::span<const Term> terms) {
    std::vector<std::size_t> found;
    for (const Term& term : terms) {
      if (term.kind() > Term::Kind::Call) {
        throw Error(fmt::format("cannot lower {}; extract a term first", brief(term)));
      }
      if (term.kind() == Term::Kind::Call) {
        std::ranges::copy(nodes.at(Access::node(term)), std::back_inserter(found));
      }
    }
    return found;
  };
  for (const Term& call : subterms(interned)) {
    std::vector<std::size_t> within = nodes_in(call.args());
    if (call.op().is_opaque()) {
      within = {static_cast<std::size_t>(call[0].as_i64())};
      if (within.front() >= lifted_.size()) {
        throw foreign_term(call);
      }
    } else if (is_node(call)) {
      within = {build(call, within)};
    }
    nodes.emplace(Access::node(call), std::move(within));
  }
  for (const Term& root : interned) {
    if (root.kind() != Term::Kind::Call || !is_node(root)) {
      throw Error(fmt::format("cannot lower {}: it is not a node of the IR", brief(root)));
    }
  }
  return nodes_in(interned);
}

std::optional<std::size_t> NumberedAdapter::original(const Term& term) const {
  const auto found = originals_.find(term);
  return found != originals_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace roe::detail
