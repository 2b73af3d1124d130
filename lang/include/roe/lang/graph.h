#pragma once

// An e-graph to drive by hand. To optimize a term and no more, `Optimizer` is shorter and faster.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "roe/egraph/snapshot_image.h"
#include "roe/extract/export_shape.h"
#include "roe/lang/options.h"
#include "roe/lang/proof.h"
#include "roe/lang/row_list.h"
#include "roe/lang/rules.h"
#include "roe/lang/run_report.h"
#include "roe/lang/term.h"
#include "roe/rewrite/explanation.h"

namespace roe {

struct RunResult : Progress {
  StopReason stop_reason = StopReason::Finished;
  bool reached_goal = false;    ///< The options' goal holds. The stop reason is then `Goal`.
  std::size_t alternative = 0;  ///< If the goal has an `any_of`, the first of its facts that holds.
};

struct Best {
  Term term;                ///< The first of `terms`.
  std::vector<Term> terms;  ///< One for each root. They share their subterms.
  double cost = 0;          ///< Of all roots: by tree for `Tree`, and otherwise by DAG.
  bool is_optimal = false;  ///< The graph is known to hold nothing cheaper.
};

/// Gives a checkpoint that is being read the code of each callback that it needs. Each function
/// throws `Error` if it has none.
struct CallbackSource {
  std::function<Rules::Primitive(const Op& primitive, const PrimitiveOptions& options)> primitive;
  /// Returns an `Analysis`. `position` counts the sort's analyses from 0, as they were added.
  std::function<detail::ErasedAnalysis(const Sort& sort, std::size_t position)> analysis;
};

/// Terms in classes of equal ones. Congruence and analyses hold after every call, so there is no
/// rebuild to remember. After any exception or stop the graph is still usable.
///
/// A class is handed out as a `Term` of kind `Class`, and can stand wherever a term can. It stays
/// valid through unions, and in copies of the graph that are made later. A graph, even a `const`
/// one, is for one thread at a time; a copy is independent.
class Graph {
 public:
  explicit Graph(Rules rules = Rules());

  /// `options` serve each call that is given none of its own.
  Graph(Rules rules, Options options);
  const Options& options() const;

  /// More can be declared at any time but during a run.
  Rules& rules() { return rules_; }
  const Rules& rules() const { return rules_; }

  /// Returns the term's class; or its value, if its sort has no classes.
  Term add(const Term& term);
  std::vector<Term> add(const std::vector<Term>& terms);

  /// Each returns whether the graph changed. All but `remove` add the terms that they are given.
  bool unite(const Term& a, const Term& b);
  bool set(const Term& function_call, const Term& value);
  bool subsume(const Term& call);
  bool remove(const Term& call);

  /// Explanations and proofs give this reason for the union.
  bool unite(const Term& a, const Term& b, std::string_view reason);

  /// What `add` would return, if the term is here. The results for equal terms are `==` until the
  /// graph next changes. This also reads a function.
  std::optional<Term> find(const Term& term) const;

  /// True if both are here, and are equal.
  bool equal(const Term& a, const Term& b) const;

  /// The calls in a term's class, with classes for arguments. Subsumed ones are left out.
  std::vector<Term> nodes(const Term& term) const;

  /// The classes of a sort, oldest first.
  std::vector<Term> classes(const Sort& sort) const;

  /// The rows of a constructor, function or relation.
  std::vector<TableRow> table(const Op& op) const;

  /// The same rows in a compact form; and those of a term's class, with the subsumed ones.
  RowList rows_of(const Op& op) const;
  RowList rows_of(const Term& term) const;

  /// Every match of a pattern, or of several facts at once.
  std::vector<Match> query(const Term& pattern) const;
  std::vector<Match> query(const std::vector<Term>& facts) const;

  /// What the analysis of type `T` knows about a term's class. The reference lasts as long as the
  /// graph, or until a `pop` goes back to before the fact was made. It does not follow changes.
  template <class T>
  const T& data(const Term& term) const {
    return *static_cast<const T*>(erased_data(detail::kTypeTag<T>, term));
  }

  /// For a garbage collector: the facts that no copy of the graph shares. Every analysis of the
  /// graph must be of type `T`.
  template <class T, class Visit>
  void for_each_unshared_fact(const Visit& visit) const {
    for (const detail::ErasedAnalysis::Fact& fact : erased_facts()) {
      if (fact.use_count() == 1) {
        visit(*static_cast<const T*>(fact.get()));
      }
    }
  }

  /// In all tables.
  std::size_t rows() const;

  /// The graph as it is now, frozen in the form that a device reads.
  SnapshotImage snapshot() const;

  /// Applies the rules until an iteration changes nothing or a limit is met.
  RunResult run(const Options& options);
  RunResult run() { return run(options()); }

  /// From now on, records what runs and commands do. A detailed report slows them down.
  void start_report(bool is_detailed = false,
                    RunReport::Findings findings = RunReport::Findings::All);

  /// Ends the record. Throws `Error` if none was started.
  RunReport take_report();

  /// What this very term costs, by the options' costs: as a tree for `Tree`, and otherwise as a
  /// DAG. It must be in the graph. A class within it counts as its `best_cost`.
  double cost(const Term& term, const Options& options) const;
  double cost(const Term& term) const { return cost(term, options()); }

  /// The cost of the cheapest term that equals this one.
  double best_cost(const Term& term, const Options& with) const { return extract(term, with).cost; }
  double best_cost(const Term& term) const { return best_cost(term, options()); }

  /// The cheapest terms that equal the roots, by the `extraction` and the costs of the options. It
  /// reads only what the roots reach, and trees by the declared costs are kept until that changes.
  Best extract(const Term& root, const Options& options) const;
  Best extract(const std::vector<Term>& roots, const Options& options) const;
  Best extract(const Term& root) const { return extract(root, options()); }
  Best extract(const std::vector<Term>& roots) const { return extract(roots, options()); }

  /// Up to `count` distinct terms that equal the root, cheapest first by tree cost. Top terms
  /// differ at any depth. Variants differ in their top node, and have the best arguments.
  std::vector<Best> extract_top(const Term& root, std::size_t count, const Options& options) const;
  std::vector<Best> variants(const Term& root, std::size_t count, const Options& options) const;
  std::vector<Best> extract_top(const Term& root, std::size_t count) const {
    return extract_top(root, count, options());
  }
  std::vector<Best> variants(const Term& root, std::size_t count) const {
    return variants(root, count, options());
  }

  /// `count` random terms that equal the root and cost at most `cost_limit`, or none if there is no
  /// such term. They may repeat. The same seed gives the same terms on every machine.
  std::vector<Best> sample(const Term& root, std::size_t count, double cost_limit,
                           std::uint64_t seed, const Options& options) const;
  std::vector<Best> sample(const Term& root, std::size_t count, double cost_limit,
                           std::uint64_t seed) const {
    return sample(root, count, cost_limit, seed, options());
  }

  /// In the egraph-serialize format. Its roots are these terms, or with none, the globals.
  std::string to_json(const std::vector<Term>& roots = {}, const ExportShape& shape = {}) const;

  /// For Graphviz: about `node_limit` nodes around the roots, whose best terms are marked. With
  /// no roots, it marks the terms that commands have last extracted.
  std::string to_dot(const std::vector<Term>& roots = {}, std::size_t node_limit = kUnlimited,
                     const ExportShape& shape = {}) const;

  /// Says what the shape's limits leave out of those two, or gives "".
  std::string omissions(const ExportShape& shape) const;

  /// Writes a checkpoint, wholly or not at all. It has everything but the callbacks' code, the
  /// analyses' facts and the history that `explain` and `prove` need.
  void save(const std::filesystem::path& path) const;
  std::string to_bytes() const;

  /// Reads one. It takes from `callbacks` only the language options, the back end, and each
  /// primitive, guard, right side and analysis that it needs. Throws `Error`, naming a missing one.
  static Graph load(const std::filesystem::path& path, const Rules& callbacks = Rules());

  /// The same, into this graph, in which nothing may have been declared. After an `Error` the graph
  /// is of no use.
  void restore_file(const std::filesystem::path& path, const CallbackSource& callbacks = {});
  void restore_bytes(std::string_view bytes, const CallbackSource& callbacks = {});

  /// Adds two terms, and gives the chain of rewrites that makes them equal. Throws `Error` if they
  /// are not, or if the rules were made without `explanations`.
  Explanation explain(const Term& a, const Term& b);

  /// Why a pattern, or several facts at once, have a match. It adds nothing. Throws `Error` if they
  /// have none, or if the rules were made without `explanations`.
  Proof prove(const Term& fact);
  Proof prove(const std::vector<Term>& facts);

  /// Why a rule has not fired, anywhere or on this term. `rule` is its `RuleInfo::name`. If several
  /// rules have that name, as a `birewrite`'s directions do, the answer is for the first that has
  /// not fired. It changes nothing, may call the rule's callbacks, and keeps to the limits of
  /// `options()`. Throws `Error` if there is no such rule.
  WhyNot why_not(std::string_view rule, const std::optional<Term>& term = {});

  /// Runs commands in the rule language as a `CommandRunner` does, and returns what they print. A
  /// limit that cuts a run short is a warning, or an `Error` if the rules have no `on_warning`.
  std::string execute(std::string_view commands, const Options& options);
  std::string execute(std::string_view commands) { return execute(commands, options()); }

 private:
  const void* erased_data(const void* type, const Term& term) const;
  std::span<const detail::ErasedAnalysis::Fact> erased_facts() const;

  Rules rules_;
  std::shared_ptr<const Options> options_;  // Null for the defaults.
};

}  // namespace roe
