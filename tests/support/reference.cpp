#include "support/reference.h"

#include <algorithm>

namespace roe::test {
namespace {

struct Partial {
  std::vector<Word> bindings;
  bool uses_new_row;

  bool bind(Var var, Word value) {
    bindings[var] = bindings[var] == kNoValue ? value : bindings[var];
    return bindings[var] == value;
  }
};

std::vector<Partial> join(const std::vector<Partial>& partials, const Table& table,
                          const Query& query, const Query::Atom& atom, Epoch since) {
  std::vector<Partial> extended;
  for (const Partial& partial : partials) {
    for (RowId row = 0; row < table.sealed(); ++row) {
      Partial next = partial;
      bool fits = !table.is_dead(row) && (query.sees_subsumed || !table.is_subsumed(row));
      for (std::uint32_t column = 0; column < table.width(); ++column) {
        fits = fits && next.bind(atom.vars[column], table.value(row, column));
      }
      for (const Table::Age& age : table.ages()) {
        next.uses_new_row = next.uses_new_row || (age.first <= row && age.epoch > since);
      }
      if (fits) {
        extended.push_back(next);
      }
    }
  }
  return extended;
}

// Enough passes for any order of the computations.
bool compute(EGraph& graph, const Query& query, Partial& partial) {
  for (std::size_t pass = 0; pass < query.computations.size(); ++pass) {
    for (const Query::Computation& computation : query.computations) {
      std::vector<Word> args;
      for (std::size_t i = 0; i + 1 < computation.vars.size(); ++i) {
        args.push_back(partial.bindings[computation.vars[i]]);
      }
      if (std::ranges::count(args, kNoValue) == 0) {
        const Word result = evaluate_once(graph, computation.primitive, args);
        if (result == kNoValue || !partial.bind(computation.vars.back(), result)) {
          return false;
        }
      }
    }
  }
  return true;
}

}  // namespace

ReferenceEGraph::Term ReferenceEGraph::add(std::uint32_t op, std::vector<Term> children) {
  terms_.emplace_back(op, std::move(children));
  classes_.push_back(classes_.size());
  close();
  return terms_.size() - 1;
}

void ReferenceEGraph::unite(Term a, Term b) {
  relabel(classes_[a], classes_[b]);
  close();
}

std::size_t ReferenceEGraph::row_count(std::uint32_t op) const {
  std::set<std::vector<std::size_t>> keys;
  for (Term term = 0; term < terms_.size(); ++term) {
    if (terms_[term].first == op) {
      keys.insert(key_of(term));
    }
  }
  return keys.size();
}

std::vector<std::size_t> ReferenceEGraph::key_of(Term term) const {
  std::vector<std::size_t> key = {terms_[term].first};
  for (const Term child : terms_[term].second) {
    key.push_back(classes_[child]);
  }
  return key;
}

void ReferenceEGraph::relabel(std::size_t from, std::size_t to) {
  std::ranges::replace(classes_, from, to);
}

void ReferenceEGraph::close() {
  for (bool changed = true; changed;) {
    changed = false;
    for (Term a = 0; a < terms_.size(); ++a) {
      for (Term b = 0; b < a; ++b) {
        if (!equal(a, b) && terms_[a].first == terms_[b].first && key_of(a) == key_of(b)) {
          relabel(classes_[a], classes_[b]);
          changed = true;
        }
      }
    }
  }
}

MatchSet reference_matches(EGraph& graph, const Query& query, Epoch since) {
  std::vector<Partial> partials = {{std::vector<Word>(query.var_count, kNoValue), since == 0}};
  for (std::size_t i = 0; i < query.givens.size(); ++i) {
    partials[0].bindings[i] = value_of(graph, query.givens[i]);
  }
  for (const Query::Atom& atom : query.atoms) {
    partials = join(partials, graph.table(atom.table), query, atom, since);
  }
  MatchSet matches;
  for (Partial& partial : partials) {
    if (partial.uses_new_row && compute(graph, query, partial)) {
      std::vector<Word> outputs(query.outputs.size());
      std::ranges::transform(query.outputs, outputs.begin(),
                             [&](Var var) { return partial.bindings[var]; });
      matches.insert(outputs);
    }
  }
  return matches;
}

}  // namespace roe::test
