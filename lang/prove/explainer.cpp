#include "lang/prove/explainer.h"

#include <fmt/core.h>

#include <algorithm>

namespace roe {
namespace {

using proof::Id;
using proof::ProofForest;

// The limits of one explanation: its steps, the text of all its terms, and the length of all the
// positions that lead to its changes.
constexpr std::size_t kMostSteps = 100'000;
constexpr std::size_t kMostTextBytes = std::size_t{64} << 20;
constexpr std::size_t kMostPositionWords = std::size_t{1} << 24;

const History& history_of(const Engine& engine) {
  if (!engine.history) {
    throw Error(
        "explanations are off, so nothing has recorded why terms are equal; run with --explain");
  }
  return *engine.history;
}

[[noreturn]] void refuse_long_chain() {
  throw Error("the terms are equal, but the chain between them is too long to write out");
}

}  // namespace

Explainer::Explainer(const Engine& engine, bool after_failure, Poll poll)
    : replay_(engine, history_of(engine), std::move(poll)),
      end_(after_failure ? replay_.history().size() : replay_.history().committed()) {
  replay_.define_globals();
}

void Explainer::catch_up() {
  end_ = replay_.history().committed();
  replay_.define_globals();
}

Id Explainer::written_term(Register result, Value value) {
  const Id term = replay_.follow(replay_.firing(replay_.history().last_action())).registers[result];
  return term != proof::kNone ? term : terms_.of_value(value);
}

bool Explainer::are_equal(Id a, Id b) {
  while (forest_.leader(a) != forest_.leader(b) && replay_.firings_done() < end_) {
    replay_.advance();
  }
  return forest_.leader(a) == forest_.leader(b);
}

// Replaces each congruence on the path by the chains between its children, so that every step
// changes one subterm. If the chain returns to an earlier term, the steps in between are dropped.
std::vector<Explainer::Rewrite> Explainer::chain(Id a, Id b, bool takes_short_cuts) {
  std::vector<Rewrite> open;
  const auto open_path = [&](Id from, Id to, const std::vector<std::uint32_t>& position,
                             std::uint32_t before) {
    const std::vector<ProofForest::Edge> edges =
        takes_short_cuts ? forest_.short_path(from, to, before) : forest_.path(from, to);
    std::for_each(edges.rbegin(), edges.rend(),
                  [&](ProofForest::Edge edge) { open.push_back({0, position, edge}); });
    return edges.size() * (position.size() + 1);
  };
  std::size_t work = open_path(a, b, {}, forest_.now());
  std::vector<Rewrite> steps;
  std::unordered_map<Id, std::size_t> steps_to = {{a, 0}};
  while (!open.empty()) {
    Rewrite next = std::move(open.back());
    open.pop_back();
    if (work > kMostPositionWords || steps.size() == kMostSteps) {
      refuse_long_chain();
    }
    if (next.edge.reason == ProofForest::kCongruence) {
      next.position.push_back(0);
      for (std::size_t child = terms_.children(next.edge.from).size(); child != 0; --child) {
        next.position.back() = to_u32(child - 1);
        work += open_path(terms_.children(next.edge.from)[child - 1],
                          terms_.children(next.edge.to)[child - 1], next.position, next.edge.time);
      }
      continue;
    }
    next.term = replace(steps.empty() ? a : steps.back().term, next.position, next.edge.to);
    const std::size_t length = steps_to.try_emplace(next.term, steps.size() + 1).first->second;
    if (length > steps.size()) {
      steps.push_back(std::move(next));
    }
    for (; steps.size() > length; steps.pop_back()) {
      steps_to.erase(steps.back().term);
    }
  }
  return steps;
}

// Short cuts are chosen by estimated lengths, so the chain without them may still be shorter.
std::vector<Explainer::Rewrite> Explainer::best_chain(Id a, Id b) {
  if (!replay_.history().keeps_all()) {
    return chain(a, b, false);
  }
  while (replay_.firings_done() < end_) {
    replay_.advance();
  }
  std::vector<Rewrite> shortened = chain(a, b, true);
  try {
    std::vector<Rewrite> earliest = chain(a, b, false);
    return earliest.size() < shortened.size() ? earliest : shortened;
  } catch (const Error&) {
    return shortened;
  }
}

Id Explainer::replace(Id term, std::span<const std::uint32_t> position, Id subterm) {
  std::vector<Id> above;
  for (const std::uint32_t child : position) {
    above.push_back(std::exchange(term, terms_.children(term)[child]));
  }
  for (; !above.empty(); above.pop_back()) {
    const std::span<const Id> old_children = terms_.children(above.back());
    std::vector<Id> children(old_children.begin(), old_children.end());
    children[position[above.size() - 1]] = subterm;
    subterm = terms_.with_children(above.back(), children);
  }
  return subterm;
}

Explanation::Step Explainer::describe(Rewrite rewrite) {
  const ProofForest::Edge edge = rewrite.edge;
  Explanation::Step step{terms_.to_string(rewrite.term), std::move(rewrite.position)};
  if (edge.reason == ProofForest::kReordering) {
    step.reason = Explanation::Reason::Reordering;
    return step;
  }
  const History::Firing fired = replay_.firing(edge.reason);
  if (fired.is_by_laws) {
    step.reason = Explanation::Reason::Reordering;
    step.rule = fmt::format("the laws of {}", terms_.text(edge.from));
    return step;
  }
  if (fired.rule.span.source != nullptr) {
    step.place = locate(fired.rule.span);
  }
  if (fired.is_top_level) {
    step.reason = fired.is_by_analysis ? Explanation::Reason::Analysis : Explanation::Reason::Union;
    step.rule = fired.rule.name;
    return step;
  }
  step.rule = label_of(fired.rule);
  step.is_reversed = edge.is_reversed;
  const proof::Replay::Match match = replay_.match(fired.rule.query, fired.bindings);
  for (const auto& [name, var, sort] : fired.rule.variables) {
    if (name != "_") {
      // Literals of different sorts can share a variable of the query.
      const Id term = replay_.engine().graph.values().holds_classes(sort)
                          ? match.terms[var]
                          : terms_.of_value({sort, fired.bindings[var]});
      step.substitution.emplace_back(name, terms_.to_string(term));
    }
  }
  if (match.facts != std::vector{edge.is_reversed ? edge.to : edge.from}) {
    for (const Id fact : match.facts) {
      step.facts.push_back(terms_.to_string(fact));
    }
  }
  return step;
}

Explanation Explainer::explain(Id a, Id b) {
  if (!are_equal(a, b)) {
    throw Error("no rule or union that was recorded makes these terms equal");
  }
  Explanation explanation{terms_.to_string(a), {}};
  std::size_t bytes = 0;
  for (Rewrite& rewrite : best_chain(a, b)) {
    bytes += explanation.steps.emplace_back(describe(std::move(rewrite))).term.size();
    if (bytes > kMostTextBytes) {
      refuse_long_chain();
    }
  }
  return explanation;
}

}  // namespace roe
