#include <fmt/core.h>

#include "support/on_device.h"

namespace roe::test {
namespace {

class DeviceArithmetic : public OnDevice {
 protected:
  // Every query runs on all pairs of the values, and keeps its `r`.
  void expect_as_on_host(const std::string& sort, const std::vector<std::string>& values,
                         const std::vector<std::pair<std::string, std::string>>& queries,
                         bool exact_floats) {
    std::string program = fmt::format(
        "(relation value ({0})) (function sink () i64 :merge old) (rule () ((set (sink) 0)))",
        sort);
    for (const std::string& value : values) {
      program += fmt::format("(value {})", value);
    }
    std::string printing;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      program += fmt::format(
          "(relation out{0} ({1} {1} {2})) (rule ((value a) (value b) {3}) ((out{0} a b r)))\n", i,
          sort, queries[i].first, queries[i].second);
      printing += fmt::format("(print-function out{} 10000)", i);
    }
    program += "(run 1)" + printing;
    EXPECT_EQ(run_on(make(), program, {.exact_floats = exact_floats}),
              run(program, {.exact_floats = exact_floats}));

    // A primitive on the host would have taken every rule's batch there by itself.
    EXPECT_LT(total(&DeviceActivity::synchronisations), 20);
  }

  static std::vector<std::pair<std::string, std::string>> queries(
      const std::string& sort, const std::vector<std::string>& binary,
      const std::vector<std::string>& unary) {
    std::vector<std::pair<std::string, std::string>> all;
    all.reserve(binary.size() + unary.size());
    for (const std::string& name : binary) {
      all.emplace_back(sort, fmt::format("(= r ({} a b))", name));
    }
    for (const std::string& name : unary) {
      all.emplace_back(sort, fmt::format("(= r ({} a))", name));
    }
    for (const std::string name : {"<", ">", "<=", ">=", "!="}) {
      all.emplace_back(sort, fmt::format("({} a b) (= r a)", name));
      all.emplace_back(sort, fmt::format("({} (+ a b) (* a b)) (= r a)", name));
    }
    all.emplace_back(sort, "(= r (+ a b)) (= r (* a b))");
    all.emplace_back(sort, "(= r (- a b)) (value r)");
    all.emplace_back(sort, "(= s (+ a b)) (value c) (= r (- s c)) (< r a)");
    all.emplace_back(
        sort, "(= r (- (+ (* (- (+ (min (- (+ (max (- (+ a b) a) b) a) b) a) b) a) b) a) b))");
    return all;
  }
};

TEST_P(DeviceArithmetic, IntegersMeanWhatTheyDoOnTheHost) {
  auto all = queries("i64", {"+", "-", "*", "/", "%", "min", "max", "&", "|", "^", "<<", ">>"},
                     {"abs", "not-i64", "log2"});
  all.emplace_back("f64", "(= r (to-f64 a))");
  all.emplace_back("bool", "(= r (bool-< a b))");
  all.emplace_back("bool", "(= r (bool-= a b)) (guard (bool->= a 2))");
  expect_as_on_host("i64",
                    {"0", "1", "-1", "2", "63", "64", "268435455", "268435456", "-268435456",
                     "-268435457", "3037000500", "9223372036854775807", "-9223372036854775808"},
                    all, false);
}

TEST_P(DeviceArithmetic, FloatsMeanWhatTheyDoOnTheHost) {
  auto all = queries("f64", {"+", "-", "*", "/", "%", "min", "max"}, {"abs", "neg", "sqrt"});
  all.emplace_back("i64", "(= r (to-i64 a))");
  for (const bool exact_floats : {false, true}) {
    expect_as_on_host(
        "f64",
        {"0.0", "-0.0", "1.0", "-2.5", "0.1", "5e-324", "1e19", "-1e19", "NaN", "inf", "-inf"}, all,
        exact_floats);
  }
}

TEST_P(DeviceArithmetic, DoesNotTakeAnIntegerForTheFloatWithItsBits) {
  EXPECT_EQ(run_on(make(), R"((relation i (i64)) (relation f (f64)) (relation out (f64))
                              (i 4611686018427387904) (f 1.0) (f 2.0)
                              (rule ((f a) (= r (+ a a)) (f r)) ((out r))) (run 1) (print-size out))"),
            "1\n");
}

ROE_ON_EVERY_DEVICE(DeviceArithmetic);

}  // namespace
}  // namespace roe::test
