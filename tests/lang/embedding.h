#pragma once

#include <gmock/gmock.h>

#include "roe/lang/graph.h"
#include "support/programs.h"

namespace roe::test {

/// A small language that is declared from C++, with no rules.
struct Language : testing::Test {
  Rules rules;
  const Sort expr = rules.add_sort("Expr");
  const Op num = rules.add_constructor("Num", {Sort::i64()}, expr);
  const Op name = rules.add_constructor("Name", {Sort::string()}, expr);
  const Op add = rules.add_constructor("Add", {expr, expr}, expr);
  const Op mul = rules.add_constructor("Mul", {expr, expr}, expr, {.cost = 4});
  const Op plus = rules.op("+");
  const Term x = name("x");
  const Term y = name("y");
  const Term a = var("a");
  const Term b = var("b");
  const Term c = var("c");

  /// The sum of `count` distinct numbers.
  Term long_sum(int count) const {
    Term sum = num(0);
    for (int i = 1; i < count; ++i) {
      sum = add(sum, num(i));
    }
    return sum;
  }

  void add_sum_rules() {
    rules.add_rewrite(add(a, b), add(b, a), {.name = "commute"});
    rules.add_rewrite(add(add(a, b), c), add(a, add(b, c)), {.name = "associate"});
  }
};

}  // namespace roe::test

#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT(roe::test::error_from([&] { statement; }), testing::HasSubstr(text))
