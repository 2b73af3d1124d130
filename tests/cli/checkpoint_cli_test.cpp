#include "support/shell.h"

namespace roe::test {
namespace {

class CheckpointCli : public ShellTest {
 protected:
  CheckpointCli() {
    scratch.write("first.egg", R"((datatype T (Z) (S T)) (rewrite (S (S x)) x)
                                  (let $t (S (S (S (Z))))))");
    scratch.write("second.egg", "(run 1) (extract $t)");
  }
};

TEST_F(CheckpointCli, ARunGoesOnWithoutItsSources) {
  ASSERT_EQ(shell("roe first.egg --save c && rm first.egg"), 0) << err;
  EXPECT_EQ(shell("roe second.egg --load c --save c"), 0) << err;
  EXPECT_EQ(out, "(S (Z))\n");
  EXPECT_EQ(shell("echo '(check (= $t (S (Z))))' | roe --load c"), 0) << err;
}

TEST_F(CheckpointCli, ARunThatIsCutShortIsSavedAndOneThatFailsIsNot) {
  scratch.write("bad.egg", "(check (= $t (Z)))");
  scratch.write("count.egg", "(relation n (i64)) (n 0) (rule ((n i)) ((n (+ i 1)))) (run 1000)");
  EXPECT_EQ(shell("roe first.egg count.egg --row-limit 50 --save c"), 3);
  const std::string saved = scratch.read("c");
  expect_error("roe bad.egg --load c --save c", 1, "check");
  EXPECT_EQ(scratch.read("c"), saved);
  EXPECT_EQ(shell("echo '(check (n 40)) (fail (check (n 60))) (run 20) (check (n 60))' | "
                  "roe --load c"),
            0)
      << err;
}

TEST_F(CheckpointCli, RefusalsNameTheCause) {
  ASSERT_EQ(shell("roe first.egg --save c && head -c 100 c > short"), 0) << err;
  expect_error("roe second.egg --load short", 1, "truncated");
  expect_error("roe second.egg --load first.egg", 1, "not a checkpoint");
  expect_error("roe second.egg --load absent", 1, "absent");
  expect_error("roe second.egg --load c --explain", 1, "no history");
  expect_error("roe second.egg --load c --report c", 2, "is the checkpoint that this run loads");
  expect_error("roe first.egg --save second.egg", 2, "is a rule file");
}

}  // namespace
}  // namespace roe::test
