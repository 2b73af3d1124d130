// The layer between the kernels and the back ends: copies, marks, starting and sharing a card.

#include "gpu/driver/device.h"

#include <numeric>
#include <semaphore>

#include "support/on_device.h"

namespace roe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Passes over one wait, as if the device code lacked it.
class HastyDriver final : public gpu::Driver {
 public:
  HastyDriver(std::unique_ptr<Driver> inner, int skipped)
      : inner_(std::move(inner)), skipped_(skipped) {}

  void wait() override {
    if (skipped_-- != 0) {
      inner_->wait();
    }
  }
  void* allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  void release(void* at, std::size_t bytes) noexcept override { inner_->release(at, bytes); }
  std::span<std::byte> staging() override { return inner_->staging(); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    inner_->copy(to, from, bytes);
  }
  void fill(void* at, std::uint8_t byte, std::size_t bytes) override {
    inner_->fill(at, byte, bytes);
  }
  void launch(std::size_t threads, const gpu::Kernel& kernel, gpu::MarksView marks) override {
    inner_->launch(threads, kernel, marks);
  }
  void scan(gpu::Longs counts) override { inner_->scan(counts); }
  void sort(gpu::Pairs from, gpu::Pairs to) override { inner_->sort(from, to); }

 private:
  std::unique_ptr<Driver> inner_;
  int skipped_;
};

TEST(Emulation, ShowsEachMissingWaitOfACopy) {
  std::vector<Word> words(1000);
  const DeviceOptions options{.staging_bytes = 1024};
  const std::unique_ptr<gpu::Card> card = gpu::start_emulated_card();
  DeviceActivity activity;
  const auto round_trip = [&](int skipped) {
    gpu::Device device(std::make_unique<HastyDriver>(card->open(options), skipped), options,
                       activity);
    std::iota(words.begin(), words.end(), words.back() + 1);  // No earlier trip's bytes can pass.
    return device.download(device.upload(words).view()) == words;
  };
  ASSERT_TRUE(round_trip(-1));
  const auto waits = static_cast<int>(activity.synchronisations);
  EXPECT_GT(waits, 8);
  for (int skipped = 0; skipped < waits; ++skipped) {
    EXPECT_FALSE(round_trip(skipped)) << skipped;
  }
}

using Cards = OnDevice;

TEST_P(Cards, KeepOnePoolForAllTheirGraphs) {
  const SharedDevice shared = card();
  const auto pool_after_a_run = [&] {
    run_on(make({}, {}, shared), sum_program(7));
    return shared->card().pool_bytes();
  };
  const std::uint64_t first = pool_after_a_run();
  EXPECT_GT(first, 0);
  EXPECT_EQ(pool_after_a_run(), first);
}

TEST_P(Cards, GiveTheirMemoryBackAfterAFailure) {
  const SharedDevice shared = card();
  std::uint64_t before = 0;
  const auto fail = [&, calls = 0](DeviceCall) mutable {
    if (++calls == 300) {
      before = shared->card().pool_bytes();
      throw DeviceFailure("it was told to fail");
    }
  };
  const auto device = make({.on_call = fail}, {.falls_back = true}, shared);
  EXPECT_EQ(run_on(device, sum_program(7) + "(print-size Add)"), "1932\n");
  EXPECT_GT(before, 0);
  EXPECT_EQ(shared->card().pool_bytes(), 0);
}

// The start cannot end before the host has finished an iteration beside it.
TEST_P(Cards, StartWhileTheHostGoesOn) {
  std::binary_semaphore may_start(0);
  const auto slow = std::make_shared<gpu::DeviceSource>("slow", [&] {
    may_start.acquire();
    return GetParam() == "cuda" ? gpu::start_cuda_card() : gpu::start_emulated_card();
  });
  const auto device = make({}, {.start_work = 8000, .least_work = 200, .falls_back = true}, slow);
  std::vector<std::string> reasons;
  const auto note = [&](const IterationReport& report) {
    if (reasons.empty() || reasons.back() != report.placement_reason) {
      if (reasons.emplace_back(report.placement_reason) == "the device is starting") {
        may_start.release();
      }
    }
  };
  EXPECT_EQ(run(sum_program(8) + "(print-size Add)",
                {.runner = {.accelerator = device.get(), .on_iteration = note}}),
            "6050\n");
  EXPECT_THAT(reasons, ElementsAre(HasSubstr("too little"), "the device is starting",
                                   HasSubstr("only build terms")));
}

TEST_P(Cards, ThatCannotBeUsedGiveOneWarningAndThoseThatAreAbsentNone) {
  std::vector<std::string> warnings;
  const auto run_twice = [&](const auto& failure) {
    const auto broken = std::make_shared<gpu::DeviceSource>(
        "broken", [&]() -> std::unique_ptr<gpu::Card> { throw failure; });
    const auto warn = [&](const std::string& text) { warnings.push_back(text); };
    for (int graph = 0; graph < 2; ++graph) {
      EXPECT_EQ(run_on(make({}, {.falls_back = true, .on_warning = warn}, broken),
                       sum_program(4) + "(print-size Add)"),
                "50\n");
    }
  };
  run_twice(NoDevice("there is none"));
  run_twice(DeviceFailure("it is too old"));
  EXPECT_THAT(warnings, ElementsAre("warning: it is too old; going on without the GPU"));
}

ROE_ON_EVERY_DEVICE(Cards);

}  // namespace
}  // namespace roe::test
