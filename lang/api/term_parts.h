#pragma once

// What is inside the public `Sort`, `Op` and `Term`, and the one friend that may look.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "egraph/values/sort.h"
#include "roe/lang/graph.h"
#include "roe/lang/printed.h"

namespace roe::detail {

struct SortData {
  std::string name;
  SortKind kind;
  std::uint32_t hint;  ///< Its id where it was declared.
};

struct OpData {
  static constexpr std::uint32_t kNoTable = ~0U;

  std::string name;
  std::vector<Sort> parameters = {};
  std::optional<Sort> result = {};  ///< If it is overloaded, only a help in choosing the overload.
  bool is_overloaded = false;
  std::uint32_t hint = kNoTable;    ///< Its table where it was declared.
  std::optional<Op> original = {};  ///< The op that this is a copy of, which is itself no copy.
  // `Access::op` sets these two.
  bool is_opaque = false;
  std::size_t hash = 0;  ///< Of the name.
};

struct TermNode {
  std::atomic<std::size_t> holders = 1;
  std::size_t hash = 0;
  Term::Kind kind = Term::Kind::Call;
  TermNode* next_to_free = nullptr;
};

struct CallNode : TermNode {
  explicit CallNode(const Op& called) : op(called) {}

  Op op;
  std::vector<Term> args;
};

/// Of a string or a variable.
struct TextNode : TermNode {
  std::string text;
  std::optional<Sort> sort;  ///< Of a variable that was given one.
};

/// What the classes of one sort in one graph share. The term's low 32 bits are the class's id.
struct ClassNode : TermNode {
  explicit ClassNode(const Sort& of) : sort(of) {}

  Sort sort;
  std::uint64_t graph = 0;
};

struct Access {
  static Sort sort(SortData data);
  static Op op(OpData data);

  /// Unchecked.
  static Term call(const Op& op, std::vector<Term> args);
  static Term text(Term::Kind kind, std::string_view text, std::uint64_t bits = 0,
                   std::optional<Sort> sort = {});

  /// Class 0 of a graph, from which `with_bits` makes the others.
  static Term first_class(const Sort& sort, std::uint64_t graph);
  static Term with_bits(Term term, std::uint64_t bits) {
    term.bits_ = bits;
    return term;
  }

  static const SortData& data(const Sort& sort) { return *sort.data_; }
  static const OpData& data(const Op& op) { return *op.data_; }
  static std::uint64_t bits(const Term& term) { return term.bits_; }
  static const TermNode* node(const Term& term) { return term.node_; }
  static const CallNode& call_of(const Term& term) {
    return *static_cast<const CallNode*>(term.node_);
  }
  static const std::string& text_of(const Term& term) {
    return static_cast<const TextNode*>(term.node_)->text;
  }
  static const ClassNode& class_of(const Term& term) {
    return *static_cast<const ClassNode*>(term.node_);
  }

  /// False only if no other term or caller holds this call, so a walk cannot meet it twice.
  static bool may_be_shared(const Term& call) {
    return call.node_->holders.load(std::memory_order_relaxed) > 1;
  }

  /// `values` has the root, then one for each variable.
  static Match match(std::shared_ptr<const std::vector<Term>> variables, std::vector<Term> values) {
    Match made;
    made.variables_ = std::move(variables);
    made.values_ = std::move(values);
    return made;
  }

  static Rules rules(std::shared_ptr<Session> session) { return Rules(std::move(session)); }

  /// Throws `Error` if the rules have been moved from. Only `resident_session` leaves on a device
  /// the rows that are there.
  static Session& resident_session(const Rules& rules);
  static Session& session(const Rules& rules);
  /// For a graph's calls that look terms up. It first frees the values that earlier ones have left.
  static Session& tidy_session(const Rules& rules);
  static Session& session(Rules& rules) { return session(std::as_const(rules)); }

  /// Null for a term that has only its text.
  static const TermDag* dag(const printed::TermText& term) { return term.dag_.get(); }
  static std::uint32_t root(const printed::TermText& term) { return term.root_; }

  static const auto& admit(const Scheduler& scheduler) { return scheduler.admit_; }
  static const auto& back_off(const Scheduler& scheduler) { return scheduler.back_off_; }
};

/// Calls `visit(call)` for the calls in `root`, arguments first, and passes over each for which
/// `is_done(call)` holds. Unless visiting makes that true, a shared call is visited at each use.
template <class IsDone, class Visit>
void for_each_call(const Term& root, const IsDone& is_done, const Visit& visit) {
  std::vector<std::pair<const Term*, std::size_t>> path;
  const auto enter = [&](const Term& term) {
    if (term.kind() == Term::Kind::Call && !is_done(term)) {
      path.emplace_back(&term, 0);
    }
  };
  enter(root);
  while (!path.empty()) {
    const auto [call, next] = path.back();
    if (next == call->args().size()) {
      path.pop_back();
      visit(*call);
    } else {
      ++path.back().second;
      enter(call->args()[next]);
    }
  }
}

}  // namespace roe::detail
