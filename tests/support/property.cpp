#include "support/property.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace roe::test {

void check_property(int cases, const std::function<void(Choices&)>& property) {
  using Tape = std::vector<std::uint16_t>;
  constexpr std::size_t kTapeLength = 1000;
  const auto tapes = rc::gen::container<Tape>(
      kTapeLength, rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint16_t>()));
  Tape failing;
  rc::detail::TestParams params;
  params.seed = 20240229;
  params.maxSuccess = cases;
  const auto holds = [&] {
    const Tape tape = *tapes;
    testing::TestPartResultArray failures;
    const testing::ScopedFakeTestPartResultReporter catcher(&failures);
    Choices choices(tape);
    EXPECT_NO_THROW(property(choices));
    failing = failures.size() != 0 ? tape : failing;
    return failures.size() == 0;
  };
  rc::detail::TestListenerAdapter quiet;
  const bool passed = rc::detail::checkTestable(holds, rc::detail::TestMetadata(), params, quiet)
                          .is<rc::detail::SuccessResult>();
  EXPECT_TRUE(passed);
  if (!passed) {
    Choices choices(failing);
    property(choices);
  }
}

}  // namespace roe::test
