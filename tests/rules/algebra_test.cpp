// rules/arithmetic.egg and rules/boolean.egg. Each file gets one wrong rule, which must be the only
// one found.

#include <gmock/gmock.h>

#include <array>
#include <limits>
#include <map>
#include <random>

#include "roe/pass/optimizer.h"
#include "rules/rule_files.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

// Modulo a prime, so that a fold that wraps at 64 bits shows.
std::int64_t residue_of(const Term& term, std::uint64_t point) {
  constexpr std::int64_t kPrime = 2147483647;
  return fold<std::int64_t>(term, [&](const Term& call, const std::vector<std::int64_t>& in) {
    const std::string& op = call.op().name();
    std::int64_t value = 0;
    if (op == "Num") {
      value = call[0].as_i64();
    } else if (op == "Var") {
      value = static_cast<std::int64_t>(std::minstd_rand(call[0].hash() + point)());
    } else if (op == "Neg") {
      value = -in.at(0);
    } else {
      value = op == "Add" ? in.at(0) + in.at(1) : op == "Sub" ? in[0] - in[1] : in[0] * in[1];
    }
    return (value % kPrime + kPrime) % kPrime;
  });
}

bool are_equal_polynomials(const Term& a, const Term& b) {
  return residue_of(a, 1) == residue_of(b, 1) && residue_of(a, 77) == residue_of(b, 77);
}

TEST(ArithmeticRules, BothSidesOfEveryRuleAgree) {
  const RuleFile file("arithmetic", "(rewrite (Sub a b) (Sub b a))");
  const Op num = file.without_rewrites.op("Num");
  const Op leaf = file.without_rewrites.op("Var");
  std::mt19937_64 random(1);
  const auto make = [&](const Term& variable, const Sort& sort) -> Term {
    const std::int64_t number = random() % 8 == 0
                                    ? std::numeric_limits<std::int64_t>::min()
                                    : static_cast<std::int64_t>(random()) >> (random() % 64);
    if (!sort.is_class()) {
      return number;
    }
    return random() % 2 == 0 ? num(number) : leaf(variable.to_string());
  };
  const auto instances = [&](const Term& left) { return random_instances(left, 40, make); };
  EXPECT_THAT(faulty_rewrites(file, instances, are_equal_polynomials),
              ElementsAre(StartsWith("(rewrite (Sub a b) (Sub b a)) takes")));
}

TEST(ArithmeticRules, OptimizedRandomTermsKeepTheirValueAndNeverCostMore) {
  const Rules rules = Rules::shipped("arithmetic");
  const Optimizer optimizer(rules, {.row_limit = 300});
  const std::vector<Op> ops = {rules.op("Add"), rules.op("Sub"), rules.op("Mul")};
  std::mt19937_64 random(2);
  int improved = 0;
  for (int round = 0; round < 100; ++round) {
    std::vector<Term> made = {rules.op("Var")("x"), rules.op("Var")("y"),
                              rules.op("Num")(random() % 3)};
    while (made.size() < 10) {
      made.push_back(ops[random() % 3](made.back(), made[random() % made.size()]));
    }
    const Result best = optimizer.optimize(made.back());
    const double before = optimizer.optimize(made.back(), {.iteration_limit = 0}).cost;
    EXPECT_TRUE(are_equal_polynomials(made.back(), best.term)) << made.back() << best.term;
    EXPECT_LE(best.cost, before);
    improved += best.cost < before ? 1 : 0;
  }
  EXPECT_GT(improved, 80);
}

// Bit i is the value where the atoms a, b and c are the bits of i.
unsigned truth_table(const Term& term) {
  return fold<unsigned>(term, [](const Term& call, std::vector<unsigned> in) {
    if (call.op().name() == "Atom") {
      return std::array{0xAAU, 0xCCU, 0xF0U}.at(std::string_view("abc").find(call[0].as_string()));
    }
    in.resize(3);
    const std::map<std::string, unsigned> tables = {{"True", ~0U},
                                                    {"False", 0},
                                                    {"Not", ~in[0]},
                                                    {"And", in[0] & in[1]},
                                                    {"Or", in[0] | in[1]},
                                                    {"Xor", in[0] ^ in[1]},
                                                    {"Implies", ~in[0] | in[1]},
                                                    {"If", (in[0] & in[1]) | (~in[0] & in[2])}};
    return tables.at(call.op().name()) & 0xFF;
  });
}

TEST(BooleanRules, BothSidesOfEveryRuleHaveOneTruthTable) {
  const RuleFile file("boolean", "(rewrite (Implies a b) (Implies b a))");
  const Op atom = file.without_rewrites.op("Atom");
  const auto instances = [&](const Term& left) {
    return std::vector{
        substitute(left, [&](const Term& v) { return atom(v.to_string().substr(1)); })};
  };
  const auto agree = [](const Term& a, const Term& b) { return truth_table(a) == truth_table(b); };
  EXPECT_THAT(faulty_rewrites(file, instances, agree),
              ElementsAre(StartsWith("(rewrite (Implies a b) (Implies b a)) takes")));
}

TEST(BooleanRules, ProveModusTollens) {
  const Optimizer optimizer(Rules::shipped("boolean"), {.scheduler = Scheduler::back_off()});
  const Term claim = optimizer.rules().parse(
      R"((Implies (And (Implies (Atom "p") (Atom "q")) (Not (Atom "q"))) (Not (Atom "p"))))");
  EXPECT_EQ(optimizer.optimize(claim).term.to_string(), "(True)");
}

TEST(ShippedRules, TheFourFilesLoadTogetherAndWithoutWarnings) {
  Rules rules({.on_warning = [](const std::string& message) { ADD_FAILURE() << message; }});
  rules.load_text(R"((include "roe/arithmetic.egg") (include "roe/boolean.egg"))");
  rules.load_shipped("bitvector");
  rules.load_shipped("relational");
  EXPECT_EQ(Optimizer(rules).optimize(rules.parse("(Add (Num 1) (Num 2))")).term.to_string(),
            "(Num 3)");
}

}  // namespace
}  // namespace roe::test
