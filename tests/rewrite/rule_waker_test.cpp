#include "rewrite/run/rule_waker.h"

#include <gmock/gmock.h>

#include "support/dialogue.h"

namespace roe::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Rule 0 reads `a`, rule 1 reads `b`, and rule 2 reads `c` and a global.
class Waking : public ::testing::Test {
 protected:
  Waking() {
    roe(R"((datatype E (N i64)) (let $old (N 0)) (let $g (N 1))
           (relation a (i64)) (relation b (i64)) (relation c (E))
           (rule ((a x)) ()) (rule ((b x)) ()) (rule ((c $g)) ()))");
  }

  void add(std::uint32_t rule) {
    waker.add(RuleId{rule}, roe.interpreter.engine().rules[RuleId{rule}], false);
  }

  std::vector<std::uint32_t> awake(bool settles = true) {
    std::vector<std::uint32_t> rules;
    for (const RuleId id : waker.wake(roe.graph(), roe.interpreter.engine().scopes.size())) {
      rules.push_back(index_of(id));
    }
    if (settles) {
      waker.settle();
    }
    return rules;
  }

  void pop() {
    roe("(pop)");
    waker.forget_scopes(roe.interpreter.engine().scopes.size());
  }

  Dialogue roe;
  RuleWaker waker;
};

TEST_F(Waking, LeavesOlderRulesAsleepWhenOneIsAdded) {
  add(0);
  EXPECT_THAT(awake(), ElementsAre(0));
  add(1);
  EXPECT_THAT(awake(false), ElementsAre(1));
  EXPECT_THAT(awake(), ElementsAre(1));
  EXPECT_THAT(awake(), IsEmpty());
  roe("(a 1)");
  EXPECT_THAT(awake(), ElementsAre(0));
}

TEST_F(Waking, GoesOnAfterAPopFromWhereItWasAtThePush) {
  add(0);
  add(1);
  awake();
  roe("(a 1) (push) (b 1)");
  EXPECT_THAT(awake(), ElementsAre(0, 1));
  roe("(push) (b 2)");
  EXPECT_THAT(awake(), ElementsAre(1));
  pop();
  EXPECT_THAT(awake(), IsEmpty());
  pop();
  EXPECT_THAT(awake(), ElementsAre(0));
}

TEST_F(Waking, ForgetsTheGlobalsThatOnlyAnUndoneIterationSaw) {
  add(2);
  awake();
  roe("(union $old $g) (push)");
  EXPECT_THAT(awake(), ElementsAre(2));
  pop();
  EXPECT_THAT(awake(false), ElementsAre(2));
  EXPECT_THAT(awake(), ElementsAre(2));
  EXPECT_THAT(awake(), IsEmpty());
}

TEST(WakingModuloLaws, ReachesARuleThatALawNoLongerStandsFor) {
  const std::string program = R"(
    (datatype E (V i64) (Add E E))
    (rewrite (Add a b) (Add b a))
    (rewrite (Add (Add a b) c) (Add a (Add b c)))
    (Add (Add (Add (V 1) (V 2)) (V 3)) (V 4))
    (run 1) (relation idle (i64)) (idle 0) (run 1)
    (rule ((Add x x)) ((delete (Add x x))))
    (run 10) (print-size Add))";
  EXPECT_EQ(Dialogue({.modulo_ac = true})(program), "50\n");
}

}  // namespace
}  // namespace roe::test
