// Optimizes x * 3 + x * 5 with the arithmetic rules that ship with roe.

#include <roe/pass/optimizer.h>

#include <iostream>

int main() {
  const roe::Rules rules = roe::Rules::shipped("arithmetic");
  const roe::Op num = rules.op("Num"), add = rules.op("Add"), mul = rules.op("Mul");
  const roe::Term x = rules.op("Var")("x");

  const roe::Optimizer optimizer(rules, {.row_limit = 200});
  const roe::Result best = optimizer.optimize(add(mul(x, num(3)), mul(x, num(5))));
  std::cout << best.term << " at cost " << best.cost << ", " << best.stop_reason << '\n';
}
