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

void require_extracted(const Term& term) {
  if (term.kind() > Term::Kind::Call) {
    throw Error(fmt::format("cannot lower {}; extract a term first", brief(term)));
  }
}

void include(std::vector<Op>& ops, const Op& op) {
  if (std::ranges::count(ops, op) == 0) {
    ops.push_back(op);
  }
}

}  // namespace

Term NumberedAdapter::leaf(std::size_t node, const Op& constructor, std::vector<Term> attributes) {
  include(leaf_constructors_, constructor);
  attributes.insert(attributes.begin(), node);
  return constructor(std::move(attributes));
}

Term NumberedAdapter::result(const Op& projection, std::size_t index, Term whole) {
  include(projections_, projection);
  return projection(index, std::move(whole));
}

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
      originals_[term].push_back(node);
      if (std::ranges::any_of(projections_, [&](const Op& op) { return term.is(op); })) {
        originals_[term[1]].push_back(node);
      }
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

void NumberedAdapter::require_node(const Term& root) const {
  require_extracted(root);
  if (root.kind() != Term::Kind::Call || !is_node(root)) {
    throw Error(fmt::format("cannot lower {}: it is not a node of the IR", brief(root)));
  }
}

std::optional<std::size_t> NumberedAdapter::leaf_node(const Term& call) const {
  if (!call.op().is_opaque() && std::ranges::count(leaf_constructors_, call.op()) == 0) {
    return std::nullopt;
  }
  const auto node = static_cast<std::size_t>(call[0].as_i64());
  if (node >= lifted_.size()) {
    throw foreign_term(call);
  }
  return node;
}

std::vector<std::size_t> NumberedAdapter::nodes_in(std::span<const Term> terms,
                                                   const Lowered& lowered) {
  std::vector<std::size_t> found;
  for (const Term& term : terms) {
    require_extracted(term);
    if (term.kind() == Term::Kind::Call) {
      std::ranges::copy(lowered.at(Access::node(term)), std::back_inserter(found));
    }
  }
  return found;
}

std::vector<std::size_t> NumberedAdapter::lower(std::span<const Term> roots, const Build& build) {
  const std::vector<Term> interned = intern(roots);
  std::ranges::for_each(interned, [this](const Term& root) { require_node(root); });
  Lowered lowered;
  for (const Term& call : subterms(interned)) {
    std::vector<std::size_t> within = nodes_in(call.args(), lowered);
    if (const std::optional<std::size_t> leaf = leaf_node(call)) {
      within = {*leaf};
    } else if (is_node(call)) {
      within = {build(call, within)};
    }
    lowered.emplace(Access::node(call), std::move(within));
  }
  return nodes_in(interned, lowered);
}

std::vector<std::size_t> NumberedAdapter::place(std::span<const std::size_t> roots,
                                                std::span<const Term> terms,
                                                const Dominates& dominates,
                                                const BuildBefore& build) {
  if (roots.size() != terms.size()) {
    throw Error(fmt::format("cannot place {} terms at {} roots", terms.size(), roots.size()));
  }
  const std::vector<Term> interned = intern(terms);
  std::ranges::for_each(interned, [this](const Term& term) { require_node(term); });
  Candidates candidates;
  for (const auto& [term, nodes] : originals_) {
    candidates.emplace(Access::node(term), nodes);
  }
  // A root that is replaced will go, so no later one may be replaced by it.
  std::unordered_map<std::size_t, std::size_t> replaced;
  std::vector<std::size_t> placed(roots.size());
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const std::size_t found =
        place_one(roots[i], interned[i], candidates, dominates, build).value_or(roots[i]);
    const auto successor = replaced.find(found);
    placed[i] = successor != replaced.end() ? successor->second : found;
    replaced.emplace(roots[i], placed[i]);
  }
  return placed;
}

std::optional<std::size_t> NumberedAdapter::place_one(std::size_t root, const Term& term,
                                                      Candidates& candidates,
                                                      const Dominates& dominates,
                                                      const BuildBefore& build) const {
  Lowered lowered;
  bool has_failed = false;
  const auto is_at_hand = [&](const Term& call) {
    if (has_failed || lowered.contains(Access::node(call))) {
      return true;
    }
    const std::optional<std::size_t> leaf = leaf_node(call);
    const std::span<const std::size_t> nodes =
        leaf ? std::span(&*leaf, 1) : std::span<const std::size_t>(candidates[Access::node(call)]);
    const auto found =
        std::ranges::find_if(nodes, [&](auto node) { return dominates(node, root); });
    if (found != nodes.end()) {
      lowered[Access::node(call)] = {*found};
    }
    has_failed = found == nodes.end() && (leaf || (&call == &term && lifted_[root] == term));
    return has_failed || found != nodes.end();
  };
  for_each_call(term, is_at_hand, [&](const Term& call) {
    if (has_failed) {
      return;
    }
    std::vector<std::size_t> within = nodes_in(call.args(), lowered);
    if (is_node(call)) {
      const std::optional<std::size_t> built = build(call, within, root);
      has_failed = !built;
      if (built) {
        within = {candidates[Access::node(call)].emplace_back(*built)};
      }
    }
    lowered.emplace(Access::node(call), std::move(within));
  });
  return has_failed ? std::nullopt : std::optional(lowered.at(Access::node(term)).front());
}

std::optional<std::size_t> NumberedAdapter::original(const Term& term) const {
  const auto found = originals_.find(term);
  return found != originals_.end() ? std::optional(found->second.front()) : std::nullopt;
}

}  // namespace roe::detail
