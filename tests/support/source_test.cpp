#include "support/source.h"

#include <gtest/gtest.h>

#include "support/property.h"

namespace roe::test {
namespace {

TEST(Source, FindsEveryPlaceFromItsLandmarks) {
  check_property(20, [](Choices& choices) {
    const auto line_length = choices.pick<std::size_t>({2, 40, 3000});
    Source source{"a.egg", "", 7};
    std::vector<std::pair<std::uint32_t, std::string>> places;
    for (std::size_t line = 7, column = 1; source.text.size() < 5000;) {
      places.emplace_back(source.text.size(), place_text({"a.egg", line, column++}));
      if (choices.one_in(line_length)) {
        source.text += '\n';
        ++line;
        column = 1;
      } else {
        source.text += choices.pick<std::string>({"x", "\u00e9", "\u2192"});
      }
    }
    set_landmarks(source);
    for (const auto& [offset, expected] : places) {
      ASSERT_EQ(place_text(locate({&source, offset, 1})), expected);
    }
  });
}

}  // namespace
}  // namespace roe::test
