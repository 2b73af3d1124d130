#include "egraph/term_dag.h"

#include <gtest/gtest.h>

#include "support/property.h"

namespace roe::test {
namespace {

// The terms range from a few bytes to many pieces of a stream, and share their parts.
TEST(TermDag, PrintsAndStreamsWhatItsPartsSpell) {
  std::size_t longest = 0;
  check_property(40, [&](Choices& choices) {
    TermDag dag;
    std::vector<std::string> texts;  // By id.
    while (texts.size() < 60 && (texts.empty() || texts.back().size() < 600'000)) {
      const std::string name(1 + choices.below(choices.one_in(9) ? 400 : 6),
                             static_cast<char>('a' + texts.size() % 26));
      if (texts.empty() || choices.one_in(5)) {
        dag.add_literal(texts.emplace_back(name));
        continue;
      }
      std::vector<TermDag::Id> children(choices.below(6));
      std::string text = "(" + name;
      for (TermDag::Id& child : children) {
        child = to_u32(texts.size()) - 1 - choices.below(std::min(to_u32(texts.size()), 5U));
        text += " " + texts[child];
      }
      ASSERT_EQ(dag.head(dag.add_call(name, children)), name);
      texts.push_back(text + ")");
    }
    for (TermDag::Id id = 0; id < texts.size(); ++id) {
      std::string streamed;
      dag.stream(id, [&](std::string_view piece) { streamed += piece; });
      ASSERT_TRUE(streamed == texts[id]) << "term " << id;
      ASSERT_TRUE(dag.to_string(id) == texts[id]) << "term " << id;
      longest = std::max(longest, streamed.size());
    }
  });
  EXPECT_GE(longest, 600'000);
}

}  // namespace
}  // namespace roe::test
