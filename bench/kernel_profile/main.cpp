// usage: roe_kernel_profile cuda|emulated FILE.egg
//
// Runs a rule file on a device, and lists the calls that took the most time. It waits after each
// call, so the whole is slower than a real run, and a small kernel's time is mostly that wait.

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/accelerators.h"
#include "gpu/device_source.h"
#include "lang/commands/interpreter.h"

namespace roe::gpu {
namespace {

struct Tally {
  std::uint64_t calls = 0;
  std::uint64_t size = 0;  // Threads, items or bytes.
  double seconds = 0;
};

struct Profile {
  std::map<std::string, Tally> calls;
  Tally kernels;
  std::uint64_t waits = 0;
};

std::string name_of(const Kernel& kernel) {
  const char* mangled = std::visit([](const auto& each) { return typeid(each).name(); }, kernel);
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  return std::strrchr(name.get(), ':') + 1;
}

class TimedDriver final : public Driver {
 public:
  TimedDriver(std::unique_ptr<Driver> inner, Profile& profile)
      : inner_(std::move(inner)), profile_(profile) {}

  void* allocate(std::size_t bytes) override {
    void* address = nullptr;
    time("allocate (bytes)", bytes, [&] { address = inner_->allocate(bytes); });
    return address;
  }
  void release(void* address, std::size_t bytes) noexcept override {
    inner_->release(address, bytes);
  }
  std::span<std::byte> staging() override { return inner_->staging(); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    time("copy (bytes)", bytes, [&] { inner_->copy(to, from, bytes); });
  }
  void fill(void* address, std::uint8_t byte, std::size_t bytes) override {
    time("fill (bytes)", bytes, [&] { inner_->fill(address, byte, bytes); });
  }
  void wait() override { ++profile_.waits; }
  void launch(std::size_t threads, const Kernel& kernel, MarksView marks) override {
    const Stopwatch stopwatch(profile_.kernels.seconds);
    ++profile_.kernels.calls;
    profile_.kernels.size += threads;
    time(name_of(kernel), threads, [&] { inner_->launch(threads, kernel, marks); });
  }
  void scan(Longs counts) override {
    time("scan (items)", counts.size(), [&] { inner_->scan(counts); });
  }
  void sort(Pairs from, Pairs to) override {
    time("sort (items)", from.keys.size(), [&] { inner_->sort(from, to); });
  }

 private:
  template <class Call>
  void time(const std::string& name, std::size_t size, const Call& call) {
    Tally& tally = profile_.calls[name];
    ++tally.calls;
    tally.size += size;
    const Stopwatch stopwatch(tally.seconds);
    call();
    inner_->wait();
  }

  std::unique_ptr<Driver> inner_;
  Profile& profile_;
};

class TimedCard final : public Card {
 public:
  TimedCard(std::unique_ptr<Card> inner, Profile& profile)
      : inner_(std::move(inner)), profile_(profile) {}

  std::unique_ptr<Driver> open(const DeviceOptions& options) override {
    return std::make_unique<TimedDriver>(inner_->open(options), profile_);
  }
  std::uint64_t pool_bytes() override { return inner_->pool_bytes(); }
  void trim() noexcept override { inner_->trim(); }

 private:
  std::unique_ptr<Card> inner_;
  Profile& profile_;
};

void print_row(std::string_view name, const Tally& tally) {
  fmt::print("{:20}{:7} calls{:10.1f} M{:10.2f} ms\n", name, tally.calls,
             static_cast<double>(tally.size) / 1e6, tally.seconds * 1e3);
}

void profile_file(std::string_view backend, const char* file) {
  constexpr std::size_t kListed = 14;
  Profile profile;
  const auto start = [&] {
    return std::make_unique<TimedCard>(
        backend == "cuda" ? start_cuda_card() : start_emulated_card(), profile);
  };
  const auto accelerator = make_accelerator(std::make_shared<DeviceSource>(backend, start));
  Interpreter({.runner = {.accelerator = accelerator.get(), .leaves_on_device = true}})
      .run_file(file);

  std::vector<std::pair<std::string, Tally>> rows(profile.calls.begin(), profile.calls.end());
  std::ranges::sort(rows, std::greater<>(), [](const auto& row) { return row.second.seconds; });
  for (const auto& [name, tally] : std::span(rows).first(std::min(kListed, rows.size()))) {
    print_row(name, tally);
  }
  print_row("all kernels", profile.kernels);
  fmt::print("{} waits, {} MB in the pool\n", profile.waits,
             accelerator->take_activity().pool_bytes / 1'000'000);
}

}  // namespace
}  // namespace roe::gpu

int main(int count, char** arguments) try {
  const std::string_view backend = count == 3 ? arguments[1] : "";
  if (backend != "cuda" && backend != "emulated") {
    std::fputs("usage: roe_kernel_profile cuda|emulated FILE.egg\n", stderr);
    return 2;
  }
  roe::gpu::profile_file(backend, arguments[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
