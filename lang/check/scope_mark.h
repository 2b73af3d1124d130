#pragma once

#include "lang/check/scope.h"

namespace roe {

/// How much a scope had declared at some moment, so that what came later can be taken back: the
/// first part of a command that was then refused, what a query needed only while it ran, or what
/// followed a `push`.
class ScopeMark {
 public:
  explicit ScopeMark(const Context& context)
      : graph_(context.graph().declared()),
        rules_(context.engine.rules.mark()),
        names_(context.scope.names.size()),
        primitives_(context.scope.catalog.mark()),
        callees_(context.scope.callees.size()),
        fresh_tables_(context.scope.fresh_tables),
        journal_(context.journal.size()) {}

  /// The mark from just before the newest command entered the journal.
  ScopeMark before_last_declaration() const {
    ScopeMark earlier = *this;
    --earlier.journal_;
    return earlier;
  }

  /// True if nothing but rules has been declared since.
  bool has_only_rules_after(const Context& context) const {
    return context.graph().declared() == graph_;
  }

  const RuleBook::Mark& rules() const { return rules_; }
  std::size_t declarations() const { return journal_; }

  /// The newer tables must have no rows, and no earlier `push` may have been undone since.
  void take_back(Context& context) const;

 private:
  EGraph::Declared graph_;
  RuleBook::Mark rules_;
  std::size_t names_;
  PrimitiveCatalog::Mark primitives_;
  std::size_t callees_;
  std::size_t fresh_tables_;
  std::size_t journal_;
};

}  // namespace roe
