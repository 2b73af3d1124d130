#include "support/tensor_cases.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

namespace roe::test {
namespace {

ExecutorCase every_op_on_special_values(bool with_host_ops) {
  std::string text = R"((let $a (Input "a" (vec-of 9 1))) (let $b (Input "b" (vec-of 9)))
                        (let $long (Input "long" (vec-of 9 40))))";
  for (const char* op :
       {"Neg", "Exp", "Log", "Sqrt", "Tanh", "Erf", "Abs", "Sin", "Cos", "Floor"}) {
    text += fmt::format(R"((Output "{0}" ({0} $b)))", op);
  }
  for (const char* op : {"Add", "Sub", "Mul", "Div", "Max", "Min"}) {
    text += fmt::format(R"((Output "{0}" ({0} $a $b)) (Output "{0}_" ({0} (Scalar -inf) $b)))", op);
  }
  text += R"((Output "max" (ReduceMax $long 1)) (Output "sum" (ReduceSum $long 1))
             (Output "less" (Where (Less $a $b) $a (Cast (Equal $a $b) "f32")))
             (Output "nan" (Max $b (Scalar NaN))))";
  text += with_host_ops ? R"((Output "sorted" (Sort $b 0)))" : "";
  ExecutorCase special{tensor_graph(text)};
  const std::vector<float> values = {NAN, INFINITY, -INFINITY, 0, -0.0F, 1e-3F, -3, 80, -200};
  special.sources["a"].values = special.sources["b"].values = values;
  for (std::size_t row = 0; row < 9; ++row) {
    special.sources["long"].values[row * 45 - row / 8 * 5] = row % 2 == 0 ? NAN : values[row];
  }
  return special;
}

}  // namespace

void ExecutorCase::expect_right_on(std::unique_ptr<TensorDevice> device) const {
  SCOPED_TRACE(graph.to_egg());
  expect_close(execute(program, sources, std::move(device)), reference_outputs(graph, sources));
}

std::vector<ExecutorCase> chosen_cases(bool with_host_ops) {
  std::vector<ExecutorCase> cases = {every_op_on_special_values(with_host_ops)};
  const auto add = [&](const std::string& text) {
    if (with_host_ops || text.find("Sort") == std::string::npos) {
      cases.push_back({tensor_graph(text)});
    }
  };
  for (const auto& [dims, axis] : std::vector<std::pair<std::string, int>>{
           {"3 4500", 1}, {"1100 3", 0}, {"2100 3", 1}, {"9 2050", 0}, {"2 37 19", 1}}) {
    add(fmt::format(R"((let $x (Input "x" (vec-of {0})))
                       (let $e (Exp (Sub $x (ReduceMax $x {1})))) (let $sum (ReduceSum $e {1}))
                       (Output "p" (Mul (Div $e $sum) (Scalar 1000.0))) (Output "log" (Log $sum)))",
                    dims, axis));
  }
  add(R"((Output "y" (Add (Transpose (Input "x" (vec-of 70 90)) (vec-of 1 0))
                          (Input "z" (vec-of 90 70)))))");
  add(R"((let $a (Input "a" (vec-of 5 43))) (let $b (Input "b" (vec-of 43)))
         (let $two (Add (Mul $a $b) (Mul (Exp $a) $a))) (let $shared (Mul $b $b))
         (Output "two" $two)
         (Output "y" (Add (Add (Mul $a $a) (Add (Mul $two $b) (Mul $a (Neg $b)))) $shared))
         (Output "shared" $shared))");
  for (const char* body :
       {"(Transpose $h (vec-of 1 0))", "(Sub $h (Transpose $h (vec-of 1 0)))", "$h",
        "(Sub $h (Slice $h 0 0 1))", "(Sub $h (ReduceMax $h 0))", "(Tanh (MatMul $h $h))", "$x",
        "(Sort (Transpose $h (vec-of 1 0)) 0)", "(Concat (Slice $h 1 1 20) (Slice $h 1 0 1) 1)"}) {
    add(fmt::format(R"((let $x (Input "x" (vec-of 20 20))) (let $h (Carry (vec-of 20 20)))
                       (Output "last" (Scan $x {0} 3 false)) (Output "all" (Scan $x {0} 3 true)))",
                    body));
  }
  add(R"((let $h (Carry (vec-of 3 1)))
         (Output "y" (Scan (Input "h" (vec-of 3 1))
                           (Tanh (ReduceSum (Mul $h (Step (Input "xs" (vec-of 2 3 1100)))) 1)) 2 false)))");
  return cases;
}

}  // namespace roe::test
