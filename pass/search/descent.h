#pragma once

#include <cstddef>

#include "pass/search/found.h"
#include "pass/search/rule_kinds.h"

namespace roe::search {

/// How one small graph is grown. It first takes rewrites of every allowed kind, until it has `room`
/// nodes or has grown in `steps` iterations. In its closing steps it takes only those that shrink a
/// term. Without them its newest nodes, which are most of it, would never be matched.
struct Growth {
  std::size_t room;
  std::size_t steps;
  std::size_t closing_steps;
  bool lets_terms_grow;
  bool expands = false;  ///< The graph gives its most multiplied-out terms, and not its cheapest.

  /// The most matches that a rule may apply in one iteration, given the nodes so far.
  std::size_t ration(RuleKind kind, std::size_t nodes, bool is_closing) const;
};

/// Decides what each small graph starts from, and how it is grown.
///
/// A descent goes from graph to graph, each started from the cheapest terms of the one before.
/// While that gains nothing the graphs get larger, and some let in the rules that make a term
/// larger. Rules often go one way only, so a descent can reach a dead end. A new one then sets out
/// from the start, with larger graphs. Every second descent keeps the best term for each subterm of
/// the start. That is slower, but leaves a way back from every step.
class Descent {
 public:
  static constexpr std::size_t kGraphsForOneThatGrows = 4;

  /// Without `may_keep_parts`, no position has `parts`.
  Descent(const Position& start, bool may_keep_parts)
      : start_(start), current_(start), may_keep_parts_(may_keep_parts) {}

  const Position& current() const { return current_; }

  /// For a graph that starts with so many nodes.
  Growth growth(std::size_t nodes) const;

  /// Takes what the graph gave. Returns true if the next descent should be judged by its own gains,
  /// and not by whether it beats this one.
  bool advance(Position next, bool has_saturated);

 private:
  bool has_only_rearranged() const;
  void start_again();

  Position start_;
  Position current_;
  bool may_keep_parts_;
  bool has_gained_ = false;  // After the first graph.
  std::size_t descents_ = 1;

  // Of this descent.
  Merit best_;
  std::size_t stuck_ = 0;  // Graphs since it last gained.
  double scale_ = 1;
  double least_scale_ = 1;
};

}  // namespace roe::search
