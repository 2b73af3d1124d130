#include "rewrite/run/applier.h"

#include "support/programs.h"

namespace roe::test {
namespace {

// Applies the program's only rule to the matches (1 2) and (1 3).
std::uint64_t rows_appended_by(const std::string& program) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", "(relation e (i64 i64)) (relation r (i64 i64)) " + program});
  Engine& engine = interpreter.engine();
  Workers workers;
  LimitChecker limits({});
  const Poll poll;
  Applier applier(engine, workers, limits, poll);
  const std::size_t width = engine.rules[RuleId{}].rule.query.outputs.size();
  engine.graph.transact(workers, [&] {
    applier.begin_iteration();
    applier.begin(RuleId{}, true);
    applier.expect_distinct_matches();
    applier.take(Key(std::array<Word, 4>{1, 2, 1, 3}).first(2 * width), 2);
    applier.finish();
  });
  return applier.appended_rows();
}

TEST(Applier, AppendsWithoutHashingOnlyRowsThatMustBeNew) {
  EXPECT_EQ(rows_appended_by("(rule ((e a b)) ((r b a)))"), 2);
  EXPECT_EQ(rows_appended_by("(rule ((e a b)) ((r a a)))"), 0);
  EXPECT_EQ(rows_appended_by("(r 2 1) (rule ((e a b)) ((r b a)))"), 0);
}

}  // namespace
}  // namespace roe::test
