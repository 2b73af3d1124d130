// A language, its rules, an analysis and a cost, all in C++. It needs only roe::lang.
//
// A division by a power of two is a shift only if the dividend is not negative. An analysis finds
// the range of each class, and a rule asks it.

#include <roe/lang/graph.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iostream>
#include <limits>

namespace {

struct Range {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  bool operator==(const Range&) const = default;
};

}  // namespace

int main() {
  roe::Rules rules;
  const roe::Sort expr = rules.add_sort("Expr");
  const roe::Op num = rules.add_constructor("Num", {roe::Sort::i64()}, expr);
  const roe::Op input = rules.add_constructor("Input", {roe::Sort::string()}, expr);
  const roe::Op mask = rules.add_constructor("And", {expr, expr}, expr);
  const roe::Op div = rules.add_constructor("Div", {expr, expr}, expr);
  const roe::Op shr = rules.add_constructor("Shr", {expr, expr}, expr);

  const auto range_of = [=](const roe::Graph& graph, const roe::Term& node) -> Range {
    if (node.is(num)) {
      return {node[0].as_i64(), node[0].as_i64()};
    }
    if (node.is(input) || node.op().is_opaque()) {
      return {};
    }
    const Range left = graph.data<Range>(node[0]);
    const Range right = graph.data<Range>(node[1]);
    if (node.is(mask) && right.low >= 0) {
      return {0, right.high};
    }
    if (node.is(div) && left.low >= 0 && right.low > 0) {
      return {left.low / right.high, left.high / right.low};
    }
    return {};
  };
  // Equal terms have one value, so it lies in both ranges.
  const auto both = [](Range p, Range q) {
    return Range{std::max(p.low, q.low), std::min(p.high, q.high)};
  };
  const auto constant = [=](Range range) {
    return range.low == range.high ? std::optional(num(range.low)) : std::nullopt;
  };
  rules.add_analysis<Range>(expr, {.make = range_of, .join = both, .equal_to = constant});

  const roe::Term a = roe::var("a"), b = roe::var("b"), n = roe::var("n");
  const roe::Op log2 = rules.add_primitive("exact-log2", [](std::uint64_t value) {
    const bool is_power = std::has_single_bit(value) && value >> 63 == 0;
    return is_power ? std::optional<std::int64_t>(std::countr_zero(value)) : std::nullopt;
  });
  rules.add_rewrite(mask(a, b), mask(b, a));
  rules.add_rewrite(div(a, num(n)), shr(a, num(log2(n))),
                    {.when = {log2(n)}, .guard = [=](const roe::Graph& graph, const roe::Match& m) {
                       return graph.data<Range>(m[a]).low >= 0;
                     }});

  roe::Graph graph(rules);
  const roe::Term x = input("x");
  const std::vector<roe::Term> terms = {div(mask(x, num(255)), num(8)), div(x, num(8)),
                                        div(mask(num(7), x), num(10))};
  graph.add(terms);
  graph.run();

  const auto cycles = [=](const roe::Graph&, const roe::Term& node) {
    return node.is(div) ? 25.0 : 1.0;
  };
  for (const roe::Term& term : terms) {
    const roe::Best best = graph.extract(term, {.cost = cycles});
    std::cout << term << " = " << best.term << ", cost " << best.cost << '\n';
  }
}
