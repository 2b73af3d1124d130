// Changing and reading a Graph. Running is in graph_run.cpp.

#include "roe/lang/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "egraph/image/image_contents.h"
#include "lang/api/patterns.h"
#include "lang/api/plain_term.h"
#include "lang/api/term_text.h"
#include "rewrite/match/host_matcher.h"
#include "support/distinct.h"

namespace roe {

using detail::Access;
using detail::Session;

namespace {

// Runs the statements that `write` compiles. Returns whether the graph changed.
template <class Write>
bool change(Session& session, std::string_view reason, const Write& write) {
  session.require(Session::Activity::Writing);
  GroundTerms ground = session.ground_terms(session.may_change());
  write(ground, ground.compiler());
  return session.change(ground.compiler().finish_action(), reason).changed;
}

std::optional<std::vector<Value>> add_plain_terms(Session& session, std::span<const Term> terms) {
  constexpr std::size_t kUsualInstructions = 64;
  Action action;
  action.reserve(kUsualInstructions);
  std::vector<Value> roots;  // With registers, until the action has run.
  for (const Term& term : terms) {
    const auto root = fold_plain_term<Register>(
        session.store(), session.handles(), term,
        [&](Value leaf) { return action.given(leaf.word); },
        [&](TableId table, std::span<const Register> key) {
          return action.on_table(Action::Op::Add, table, key, {});
        });
    if (!root) {
      return std::nullopt;
    }
    roots.push_back({root->first, root->second});
  }
  const std::vector<Word> registers = session.change(action).registers;
  for (Value& root : roots) {
    root.word = registers[root.word];
  }
  return roots;
}

std::vector<Value> add_any_terms(Session& session, std::span<const Term> terms) {
  GroundTerms ground = session.ground_terms(session.may_change());
  std::vector<NodeId> roots(terms.size());
  std::ranges::transform(terms, roots.begin(), [&](const Term& term) { return ground.add(term); });
  const std::vector<Word> registers = session.change(ground.compiler().finish_action()).registers;
  std::vector<Value> values(terms.size());
  std::ranges::transform(roots, values.begin(),
                         [&](NodeId root) { return ground.value_of(root, registers); });
  return values;
}

}  // namespace

Graph::Graph(Rules rules) : rules_(std::move(rules)) {}

Graph::Graph(Rules rules, Options options)
    : rules_(std::move(rules)), options_(std::make_shared<const Options>(std::move(options))) {}

const Options& Graph::options() const {
  static const Options defaults;
  return options_ ? *options_ : defaults;
}

Term Graph::add(const Term& term) { return std::move(add(std::vector{term}).front()); }

std::vector<Term> Graph::add(const std::vector<Term>& terms) {
  Session& session = Access::session(rules_);
  session.require(Session::Activity::Writing);
  const Pool::Keeping literals = session.context().keep_literals();
  std::optional<std::vector<Value>> values = add_plain_terms(session, terms);
  if (!values) {
    values = add_any_terms(session, terms);
  }
  std::vector<Term> added(terms.size());
  std::ranges::transform(*values, added.begin(), [&](Value root) {
    const auto [sort, word] = root;
    const Word value = session.store().readable_form(sort, word);
    if (session.store().has_sums() && session.may_change() &&
        session.store().values().sort(sort).is_class()) {
      session.context().engine.laws.closure.name(value);  // It may also be a part of another term.
    }
    return session.handles().term_of({sort, value});
  });
  return added;
}

bool Graph::unite(const Term& a, const Term& b) { return unite(a, b, ""); }

bool Graph::unite(const Term& a, const Term& b, std::string_view reason) {
  return change(Access::session(rules_), reason, [&](GroundTerms& terms, RuleCompiler& compiler) {
    const NodeId first = terms.add(a);
    compiler.unite(first, terms.add(b, compiler.sort_of(first)));
  });
}

bool Graph::set(const Term& function_call, const Term& value) {
  Session& session = Access::session(rules_);
  return change(session, {}, [&](GroundTerms& terms, RuleCompiler& compiler) {
    const NodeId row = terms.add_row(function_call, "set");
    if (!session.store().schema(TableId{compiler.expressions()[row].subject}).is_function()) {
      throw Error(
          fmt::format("cannot `set` {}, which is not a function's row; use `add` or `unite`",
                      brief(function_call)));
    }
    compiler.set(row, terms.add(value, compiler.sort_of(row)));
  });
}

bool Graph::subsume(const Term& call) {
  return change(Access::session(rules_), {}, [&](GroundTerms& terms, RuleCompiler& compiler) {
    compiler.subsume(terms.add_row(call, "subsume"));
  });
}

bool Graph::remove(const Term& call) {
  Session& session = Access::tidy_session(rules_);
  GroundTerms ground = session.ground_terms(false);
  const bool is_here = session.find(call).word != kNoValue;
  ground.compiler().remove(ground.add_row(call, "remove"));
  if (is_here) {
    session.change(ground.compiler().finish_action());
  }
  return is_here;
}

Explanation Graph::explain(const Term& a, const Term& b) {
  Session& session = Access::session(rules_);
  if (!session.context().engine.history) {
    throw Error("nothing has recorded why terms are equal; make the rules with `explanations`");
  }
  add({a, b});
  if (!equal(a, b)) {
    throw Error("these terms are not equal, so there is nothing to explain");
  }
  // The explainer takes the terms as they are written from the last action.
  GroundTerms ground = session.ground_terms(false);
  const std::array sides = {ground.add(a), ground.add(b)};
  RuleCompiler& compiler = ground.compiler();
  return passing_failures([&] {
    session.perform(compiler.finish_action());
    return session.interpreter().provenance().explain(
        compiler.register_of(sides[0]), compiler.register_of(sides[1]), session.find(a));
  });
}

std::optional<Term> Graph::find(const Term& term) const {
  Session& session = Access::tidy_session(rules_);
  const Value value = session.find(term);
  return value.word != kNoValue ? std::optional(session.handles().term_of(value)) : std::nullopt;
}

bool Graph::equal(const Term& a, const Term& b) const {
  Session& session = Access::tidy_session(rules_);
  const Value first = session.find(a);
  return session.find(b, first.sort).word == first.word && first.word != kNoValue;
}

std::vector<Term> Graph::classes(const Sort& sort) const {
  Session& session = Access::session(rules_);
  const EGraph& store = session.store();
  const SortId wanted = session.handles().id_of(sort);
  std::vector<Word> ids;
  for (std::uint32_t index = 0; index < store.table_count(); ++index) {
    const Schema& schema = store.schema(TableId{index});
    const Table& table = store.table(TableId{index});
    const RowId end = store.is_committing() ? table.size() : table.sealed();
    for (RowId row = 0; !schema.is_function() && schema.result() == wanted && row < end; ++row) {
      if (!table.is_dead(row)) {
        ids.push_back(store.readable_form(wanted, table.result(row)));
      }
    }
  }
  keep_distinct(ids);
  std::vector<Term> found(ids.size());
  std::ranges::transform(ids, found.begin(),
                         [&](Word id) { return session.handles().term_of({wanted, id}); });
  return found;
}

std::vector<Match> Graph::query(const Term& pattern) const { return query(std::vector{pattern}); }

std::vector<Match> Graph::query(const std::vector<Term>& facts) const {
  Session& session = Access::tidy_session(rules_);
  return passing_failures([&] {
    const Pool::Keeping literals = session.context().keep_literals();
    Pattern pattern(session, facts);
    const Rule rule = pattern.compile();
    if (session.store().has_sums() && session.may_change()) {
      const auto busy = session.doing(Session::Activity::Busy);
      try {
        session.runner().laws().regroup_until(rule.query, [] { return false; }, {});
      } catch (const Stop& stop) {  // In a hook, the run's limits apply.
        throw Error(fmt::format("not all matches were listed: {}", describe_limit(stop.reason)));
      }
    }
    // The runner's matcher may be in the middle of a search.
    Workers alone;
    Plan plan(rule.query);
    std::vector<Word> givens;
    MatchList list;
    HostMatcher(alone).search(session.store(),
                              {plan, values_of(session.store(), rule.query.givens, givens), 0, {}},
                              list);

    const auto variables = pattern.variables();
    std::vector<Match> matches;
    matches.reserve(list.count);
    for (const Word* next = list.words.begin(); next != list.words.end();) {
      std::vector<Term> values(rule.output_sorts.size());
      std::ranges::transform(rule.output_sorts, values.begin(), [&](SortId sort) {
        return session.handles().term_of({sort, *next++});
      });
      matches.push_back(Access::match(variables, std::move(values)));
    }
    return matches;
  });
}

const void* Graph::erased_data(const void* type, const Term& term) const {
  Session& session = Access::tidy_session(rules_);
  const void* fact = session.analyses().fact(session.store(), type, session.require_found(term));
  if (fact == nullptr) {
    throw Error(fmt::format("the analysis has not reached {}", brief(term)));
  }
  return fact;
}

std::span<const detail::ErasedAnalysis::Fact> Graph::erased_facts() const {
  return Access::resident_session(rules_).analyses().facts();
}

SnapshotImage Graph::snapshot() const {
  Session& session = Access::session(rules_);
  session.require(Session::Activity::Hook);
  return capture_image(session.store());
}

std::size_t Graph::rows() const {
  return Access::resident_session(rules_).runner().state().size().rows;
}

}  // namespace roe
