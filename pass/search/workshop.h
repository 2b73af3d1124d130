#pragma once

#include <optional>
#include <vector>

#include "pass/search/graph_pool.h"
#include "pass/search/rule_kinds.h"
#include "roe/pass/backend.h"

namespace roe::search {

/// What the calls of one `Optimizer` share.
class Workshop {
 public:
  Workshop(const Rules& rules, const Options& options, Backend backend);

  const Rules& rules() const { return own_graphs_.rules(); }
  RuleKind kind_of(RuleId rule) const { return kinds_[index_of(rule)]; }
  bool can_retract() const { return can_retract_; }
  bool explains() const { return explains_; }

  /// Graphs that follow the rules as they are, or that take those of commutativity and
  /// associativity as laws. The second kind exists only if `has_sums`.
  GraphPool& graphs(bool modulo_laws = false) {
    return modulo_laws && modulo_laws_ ? *modulo_laws_ : own_graphs_;
  }
  bool has_sums() const { return modulo_laws_.has_value(); }

  /// The most operands of one sum within the terms.
  double longest_sum(std::span<const Term> terms) const;

  /// See `find_roles`.
  std::span<const Role> roles() const { return roles_; }

 private:
  void take_laws(const Options& options);

  GraphPool own_graphs_;
  std::optional<GraphPool> modulo_laws_;
  std::vector<RuleKind> kinds_;
  std::vector<Role> roles_;
  bool can_retract_ = false;
  bool explains_ = false;
};

}  // namespace roe::search
