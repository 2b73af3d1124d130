#include "support/matching.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "rewrite/primitives/primitive_catalog.h"
#include "support/property.h"

namespace roe::test {
namespace {

// Constructors of every small arity, one with a number, one with a vector, and a function.
class RandomWorld {
 public:
  explicit RandomWorld(Choices& choices) : choices_(choices) {
    catalog_.add_sort(graph.values(), vec_);
    for (std::vector<SortId> columns : std::vector<std::vector<SortId>>{{kI64Sort},
                                                                        {},
                                                                        {term_},
                                                                        {term_, term_},
                                                                        {term_, term_},
                                                                        {term_, kI64Sort, term_},
                                                                        {vec_}}) {
      columns.push_back(term_);
      graph.add_table({.name = "T", .columns = columns});
    }
    graph.add_table({"f", TableKind::Function, {term_, kI64Sort}, [](EGraph&, Word, Word later) {
                       return later;
                     }});
    graph.transact(workers_, [&] { classes_.push_back(graph.add(TableId{1}, {})); });
  }

  void change() {
    graph.transact(workers_, [&] {
      for (std::uint32_t edits = 1 + choices_.below(25); edits != 0; --edits) {
        edit();
      }
    });
    graph.compact(workers_);
    for (Word& id : classes_) {
      id = graph.canonical(term_, id);
    }
  }

  Query query() {
    QueryBuilder builder;
    std::map<SortId, std::vector<Var>> vars;
    const auto var_of = [&](SortId sort) {
      if (choices_.one_in(12)) {
        return builder.given(value(sort));
      }
      return vars[sort].empty() || choices_.one_in(2) ? vars[sort].emplace_back(builder.fresh())
                                                      : choices_.pick(vars[sort]);
    };
    for (std::uint32_t atoms = 1 + choices_.below(4); atoms != 0; --atoms) {
      const TableId table{choices_.below(graph.table_count())};
      std::vector<Var> columns;
      std::ranges::transform(graph.schema(table).columns, std::back_inserter(columns), var_of);
      builder.equate(columns.back(), builder.atom(table, {columns.begin(), columns.end() - 1}));
    }
    if (vars[kI64Sort].size() > 1 && choices_.one_in(2)) {
      const Var sum = builder.compute(catalog_.overloads("+")[0].primitive,
                                      {vars[kI64Sort][0], builder.given(Word{1})}, {});
      builder.equate(sum, vars[kI64Sort][1]);
    }
    if (!vars[term_].empty() && !vars[vec_].empty() && choices_.one_in(2)) {
      builder.equate(vars[vec_][0], builder.compute(catalog_.overloads("vec-of")[0].primitive,
                                                    {choices_.pick(vars[term_])}, {}));
    }
    if (vars[term_].size() > 1 && choices_.one_in(4)) {
      builder.compute(catalog_.overloads("!=")[0].primitive, {vars[term_][0], vars[term_][1]}, {});
    }
    std::vector<Var> outputs;
    for (const auto& of_sort : vars) {
      std::ranges::copy_if(of_sort.second, std::back_inserter(outputs),
                           [&](Var) { return !choices_.one_in(4); });
    }
    Query built = std::move(builder).finish(outputs);
    built.sees_subsumed = choices_.one_in(4);
    return built;
  }

  EGraph graph;

 private:
  Word value(SortId sort) {
    if (sort == vec_) {
      return graph.values().intern(vec_,
                                   std::vector<Word>(choices_.below(3), choices_.pick(classes_)));
    }
    return sort == term_ ? choices_.pick(classes_) : choices_.below(3);
  }

  void edit() {
    const TableId table{choices_.below(graph.table_count())};
    const Schema& schema = graph.schema(table);
    std::vector<Word> key(schema.arity());
    std::transform(schema.columns.begin(), schema.columns.end() - 1, key.begin(),
                   [&](SortId sort) { return value(sort); });
    if (choices_.one_in(4)) {
      const Word first = value(term_);
      graph.unite(term_, first, value(term_));
    } else if (choices_.one_in(12)) {
      graph.remove(table, key);
    } else if (schema.is_function()) {
      graph.write(table, key, value(kI64Sort));
    } else if (choices_.one_in(8)) {
      graph.subsume(table, key);
    } else {
      classes_.push_back(graph.add(table, key));
    }
  }

  Choices& choices_;
  Workers workers_;
  PrimitiveCatalog catalog_;
  SortId term_ = graph.values().add_sort({"Term"});
  SortId vec_ = graph.values().add_sort({"Terms", SortKind::Vec, {term_}});
  std::vector<Word> classes_;
};

}  // namespace

MatchList run_search(Matcher& matcher, EGraph& graph, const Query& query, Epoch since,
                     const Poll& poll) {
  std::vector<Word> givens;
  values_of(graph, query.givens, givens);
  Plan plan(query);
  MatchList found;
  matcher.search(graph, {plan, givens, since, poll}, found);
  return found;
}

MatchSet as_set(const MatchList& matches) {
  MatchSet set;
  for (std::size_t i = 0; i < matches.count; ++i) {
    const std::size_t width = matches.words.size() / matches.count;
    set.emplace(matches.words.begin() + i * width, matches.words.begin() + (i + 1) * width);
  }
  return set;
}

void expect_agreement_with_reference(int cases,
                                     const std::function<std::unique_ptr<Matcher>()>& make) {
  int fruitful_joins = 0;
  check_property(cases, [&](Choices& choices) {
    RandomWorld world(choices);
    const std::unique_ptr<Matcher> matcher = make();
    for (int round = 0; round < 3; ++round) {
      world.change();
      for (int search = 0; search < 4; ++search) {
        const Query query = world.query();
        const Epoch since = choices.below(world.graph.epoch() + 1);
        const MatchSet expected = reference_matches(world.graph, query, since);
        ASSERT_EQ(as_set(run_search(*matcher, world.graph, query, since)), expected);
        fruitful_joins += query.atoms.size() > 1 && !expected.empty() ? 1 : 0;
      }
    }
  });
  EXPECT_GT(fruitful_joins, cases / 2) << "the generator makes too few queries that match";
}

}  // namespace roe::test
