#include <algorithm>
#include <atomic>
#include <limits>
#include <set>
#include <thread>

#include "lang/embedding.h"

namespace roe::test {
namespace {

using Callbacks = Language;

// The names that every term of a class uses.
using NameSet = std::set<std::string>;

struct AnalysedLanguage : Language {
  using Constant = std::optional<std::int64_t>;

  void add_folding() {
    const auto make = [this](const Graph& graph, const Term& node) -> Constant {
      if (!node.is(add)) {
        return node.is(num) ? Constant(node[0].as_i64()) : std::nullopt;
      }
      const Constant left = graph.data<Constant>(node[0]);
      const Constant right = graph.data<Constant>(node[1]);
      return left && right ? Constant(*left + *right) : std::nullopt;
    };
    rules.add_analysis<Constant>(
        expr,
        {.make = make,
         .join = [](Constant p, Constant q) { return p ? p : q; },
         .equal_to = [this](Constant n) { return n ? std::optional(num(*n)) : std::nullopt; }});
  }

  // The height of a class's lowest term.
  static int height(const Graph& graph, const Term& node) {
    int highest = 0;
    for (const Term& argument : node.args()) {
      for (const Term& part : argument.args().empty() ? std::span(&argument, 1) : argument.args()) {
        highest = std::max(highest, part.kind() == Term::Kind::Class ? graph.data<int>(part) : 0);
      }
    }
    return highest + 1;
  }
  static Analysis<int> heights() {
    return {.make = height, .join = [](int p, int q) { return std::min(p, q); }};
  }
};

TEST_F(Callbacks, PrimitivesAreTypedByTheirSignatures) {
  const Op half = rules.add_primitive(
      "half", [](std::int64_t n) { return n % 2 == 0 ? std::optional(n / 2) : std::nullopt; });
  const Op is_long =
      rules.add_primitive("long?", [](std::string_view text) { return text.size() > 1; });
  const Op show = rules.add_primitive("show", [](double value, bool sign, const std::string& unit) {
    return (sign ? "+" : "") + std::to_string(static_cast<int>(value)) + unit;
  });
  rules.add_rewrite(num(a), add(num(b), num(b)), {.when = {eq(b, half(a))}});
  rules.add_rewrite(name(a), x, {.when = {is_long(a)}});
  Graph graph(rules);
  graph.add({num(6), y, name(show(2.5, true, "m"))});
  graph.run();
  EXPECT_TRUE(graph.equal(num(6), add(num(3), num(3))));
  EXPECT_EQ(graph.nodes(num(3)).size(), 1);
  EXPECT_TRUE(graph.equal(name("+2m"), x));
  EXPECT_FALSE(graph.equal(y, x));
  EXPECT_ERROR(half("a"), "must have sort i64");
  EXPECT_ERROR(rules.add_primitive("+", [] { return 1.0; }), "already the name of a primitive");
  EXPECT_ERROR(rules.add_primitive("Add", [] { return 1.0; }), "already the name of a function");
}

TEST_F(Callbacks, AGuardIsAskedAgainWhenTheGraphHasChanged) {
  const auto is_zero = [&](const Graph& graph, const Match& match) {
    return graph.equal(match[b], num(0));
  };
  rules.add_rewrite(add(a, b), a, {.guard = is_zero});
  Graph graph(rules);
  graph.add(add(x, y));
  EXPECT_EQ(graph.run().stop_reason, StopReason::Saturated);
  EXPECT_FALSE(graph.equal(add(x, y), x));
  graph.unite(y, num(0));  // The older class survives, so no row of Add is new.
  graph.run();
  EXPECT_TRUE(graph.equal(add(x, y), x));
}

TEST_F(Callbacks, ARightSideBuildsAnyTermOrNone) {
  rules.add_rewrite(mul(a, num(b)), [&](const Graph&, const Match& match) -> std::optional<Term> {
    if (match[b].as_i64() > 3) {
      return std::nullopt;
    }
    Term sum = match[a];
    for (std::int64_t i = 1; i < match[b].as_i64(); ++i) {
      sum = add(sum, match[a]);
    }
    return sum;
  });
  Graph graph(rules);
  graph.add({mul(x, num(3)), mul(x, num(4))});
  EXPECT_EQ(graph.run().stop_reason, StopReason::Saturated);
  EXPECT_TRUE(graph.equal(mul(x, num(3)), add(add(x, x), x)));
  EXPECT_EQ(graph.nodes(mul(x, num(4))).size(), 1);

  graph.rules().add_rewrite(x, [](const Graph&, const Match&) { return Term(1); });
  EXPECT_ERROR(graph.run(), "expected sort Expr, but `1` has sort i64");
}

TEST_F(Callbacks, MayReadTheGraphButNotChangeIt) {
  Graph graph(rules);
  int calls = 0;
  graph.rules().add_rewrite(add(a, b), b, {.guard = [&](const Graph& view, const Match& match) {
                              EXPECT_EQ(view.extract(match.root()).term, add(x, y));
                              EXPECT_EQ(view.query(eq(match[a], name(c))).size(), 1);
                              EXPECT_ERROR(graph.add(x), "cannot change or copy it");
                              EXPECT_ERROR(graph = Graph(view), "cannot change or copy it");
                              EXPECT_ERROR(graph = Graph(), "cannot change or copy it");
                              return ++calls == 0;
                            }});
  graph.add(add(x, y));
  graph.run();
  EXPECT_EQ(calls, 1);
}

TEST_F(Callbacks, StayOnTheCallingThread) {
  std::atomic<int> calls = 0;
  std::atomic<int> elsewhere = 0;
  const Op test = rules.add_primitive(
      "test", [&, caller = std::this_thread::get_id()](std::int64_t, std::int64_t) {
        ++calls;
        elsewhere += std::this_thread::get_id() != caller ? 1 : 0;
        return false;
      });
  rules.add_rule({num(a), num(b), test(a, b)}, {x});
  Graph graph(rules);
  graph.add(long_sum(300));
  graph.run({.threads = 4});
  EXPECT_EQ(calls, 300 * 300);
  EXPECT_EQ(elsewhere, 0);
}

// The engine has its own uses for both bases.
struct OwnError : Error {
  OwnError() : Error("mine") {}
};
struct OwnBadAlloc : std::bad_alloc {};

TEST_F(AnalysedLanguage, AnExceptionFromAnyCallbackComesOutUnchangedAndLeavesTheGraphUsable) {
  // Call number `fail_at`, counted over all callbacks, throws.
  int calls = 0;
  int fail_at = 0;
  std::set<std::string> failed;
  const auto step = [&](const char* where) {
    if (++calls == fail_at) {
      failed.insert(where);
      fail_at % 2 == 0 ? throw OwnError() : throw OwnBadAlloc();
    }
    return true;
  };
  const Op sum = rules.add_primitive(
      "sum", [&](std::int64_t m, std::int64_t n) { return step("primitive") ? m + n : 0; });
  const Op least = rules.add_primitive(
      "least", [&](std::int64_t m, std::int64_t n) { return step("merge") ? std::min(m, n) : 0; });
  const Op mark = rules.add_function("mark", {expr}, Sort::i64(), least);
  rules.add_rule({eq(c, add(a, b))}, {actions::set(mark(c), 1)});
  rules.add_rewrite(add(num(a), num(b)), num(sum(a, b)));
  rules.add_rewrite(add(a, b), add(b, a), {.guard = [&](auto&, auto&) { return step("guard"); }});
  rules.add_rewrite(add(add(a, b), c), [&](const Graph&, const Match& m) {
    return step("right side") ? add(m[a], add(m[b], m[c])) : x;
  });
  rules.add_analysis<int>(
      expr,
      {.make = [&](auto& graph, auto& node) { return step("make") ? height(graph, node) : 0; },
       .join = [&](int p, int q) { return step("join") ? std::min(p, q) : 0; },
       .equal_to = [&](int) { return step("equal_to") ? std::optional<Term>() : x; }});
  const Options options = {
      .scheduler =
          [&](const Scheduler::Backlog& due) { return step("scheduler") ? due.matches : 0; },
      .on_iteration = [&](Graph&, const Progress&) { return step("hook"); },
      .cost = [&](const Graph&, const Term&) { return step("cost") ? 1.0 : 0.0; }};
  const auto optimize = [&](Graph& graph) {
    const Term root = graph.add(add(add(num(1), x), num(2)));
    EXPECT_EQ(graph.run(options).stop_reason, StopReason::Saturated);
    return std::tuple(graph.extract(root, options).term, graph.rows(), graph.data<int>(root));
  };
  Graph undisturbed(rules);
  const auto expected = optimize(undisturbed);
  EXPECT_EQ(std::get<0>(expected), add(num(3), x));
  for (const int total = calls; ++fail_at <= total;) {
    calls = 0;
    Graph graph(rules);
    if (fail_at % 2 == 0) {
      EXPECT_THROW(optimize(graph), OwnError);
    } else {
      EXPECT_THROW(optimize(graph), OwnBadAlloc);
    }
    ASSERT_EQ(optimize(graph), expected) << fail_at;
  }
  EXPECT_EQ(failed.size(), 10);
}

TEST_F(Callbacks, FailDoesNotSwallowAnException) {
  rules.add_primitive("boom", []() -> std::int64_t { throw OwnError(); });
  Graph graph(rules);
  EXPECT_THROW(graph.execute("(fail (Num (boom)))"), OwnError);
  EXPECT_EQ(graph.execute("(extract (Num 1))"), "(Num 1)\n");
}

TEST_F(AnalysedLanguage, FactsHoldAfterEveryCall) {
  add_folding();
  Graph graph(rules);
  EXPECT_TRUE(graph.equal(graph.add(long_sum(2000)), num(1999 * 1000)));
  const Term outer = graph.add(add(add(x, num(1)), num(2)));
  EXPECT_EQ(graph.data<Constant>(outer), std::nullopt);
  graph.unite(x, num(40));
  EXPECT_EQ(graph.data<Constant>(outer), 43);
  EXPECT_EQ(graph.extract(outer).term, num(43));
  EXPECT_EQ(graph.execute(R"((push) (union (Name "y") (Num -1)) (pop)
                             (Add (Name "y") (Num 5)) (union (Name "y") (Num -2))
                             (extract (Add (Name "y") (Num 5))))"),
            "(Num 3)\n");
  EXPECT_ERROR(graph.data<int>(outer), "sort Expr has no analysis of this type");
  EXPECT_ERROR(add_folding(), "already has an analysis of this type");
}

TEST_F(AnalysedLanguage, FactsMayBeOfAnyTypeAndBeAddedLate) {
  rules.add_rewrite(mul(a, num(0)), num(0));
  Graph graph(rules);
  const Term root = graph.add(add(mul(x, num(0)), y));
  const auto make = [&](const Graph& in, const Term& node) {
    NameSet names;
    for (const Term& argument : node.args()) {
      names.merge(node.is(name)  ? NameSet{argument.as_string()}
                  : node.is(num) ? NameSet()
                                 : NameSet(in.data<NameSet>(argument)));
    }
    return names;
  };
  const auto common = [](NameSet p, const NameSet& q) {
    std::erase_if(p, [&](const std::string& used) { return !q.contains(used); });
    return p;
  };
  graph.rules().add_analysis<NameSet>(expr, {.make = make, .join = common});
  EXPECT_EQ(graph.data<NameSet>(root), (NameSet{"x", "y"}));
  graph.run();
  EXPECT_EQ(graph.data<NameSet>(root), NameSet{"y"});
}

TEST_F(AnalysedLanguage, FactsAreTheFixedPointOnRandomGraphs) {
  const Sort list = rules.add_sort("Exprs", Container::Vec, {expr});
  const Sort statement = rules.add_sort("Statement");
  const Op block = rules.add_constructor("Block", {list}, statement);
  const Op value = rules.add_constructor("Value", {statement}, expr);
  rules.add_analysis(expr, heights());
  rules.add_analysis(statement, heights());
  check_property(40, [&](Choices& choices) {
    Graph graph(rules);
    std::vector<Term> made = {graph.add(x)};
    for (int i = 0; i < 30; ++i) {
      const Term p = choices.pick(made);
      const Term q = choices.pick(made);
      if (choices.one_in(4)) {
        graph.unite(p, q);
      } else {
        made.push_back(graph.add(choices.one_in(3)
                                     ? value(block(rules.op("vec-of")(p, made.back())))
                                     : add(made.back(), q)));
      }
    }
    // Heights are positive, so only the least ones are each the least that a class's nodes give.
    for (const Term& a_class : made) {
      int least = std::numeric_limits<int>::max();
      for (const Term& node : graph.nodes(a_class)) {
        least = std::min(least, height(graph, node));
      }
      EXPECT_EQ(graph.data<int>(a_class), least);
    }
  });
}

TEST_F(AnalysedLanguage, ALimitStopsAnEndlessAnalysisWithAFactForEveryClass) {
  std::stop_source source;
  const auto tallest = [&](int p, int q) {
    if (q > 100) {
      source.request_stop();
    }
    return std::max(p, q);
  };
  rules.add_analysis<int>(expr, {.make = height, .join = tallest});
  rules.add_rewrite(x, add(x, long_sum(300)));
  Graph graph(rules);
  graph.add(x);
  EXPECT_EQ(graph.run({.stop = source.get_token()}).stop_reason, StopReason::Cancelled);
  EXPECT_EQ(graph.data<int>(long_sum(300)), 300);
}

}  // namespace
}  // namespace roe::test
